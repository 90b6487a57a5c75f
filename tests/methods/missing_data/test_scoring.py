import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import expit, log_ndtr, logsumexp
from scipy.stats import multivariate_t, norm

from harken.decode.viterbi import Decoder, align, segments
from harken.methods.missing_data import masks, polynomials, soft
from harken.methods.missing_data.frontend import BANDS, COSINES, NO_NOISE, Heard, Noise
from harken.methods.missing_data.mixtures import Mixture, Mixtures
from harken.methods.missing_data.scorers import SoftScorer
from harken.methods.missing_data.spectral import Gaussians, bounded_scores, masked_scores
from tests.methods.missing_data.voices import RATE, say

seeds = st.integers(0, 10_000)


def mixture(rng, count, values=2 * BANDS):
    parts = np.log(rng.dirichlet(np.ones(count))), rng.normal(size=(count, values))
    return Mixture(*(a.astype("f4") for a in (*parts, rng.uniform(0.5, 2, (count, values)))))


def soft_scores(mixtures, noise, frames):
    speech, states = soft.Speech.of(mixtures), np.arange(len(mixtures), dtype="i4")
    covered, scores = soft.Covered.room_for(speech), np.empty((len(frames), len(states)), "f4")
    soft.cover(speech, noise, states, covered)
    for frame, out in zip(frames, scores, strict=True):
        soft.score(speech.first, covered, frame, states, out)
    return scores


def test_the_polynomials_keep_their_stated_bounds():
    xs = np.linspace(-40, 40, 1601).astype("f4")
    logs = np.array([polynomials.log_cdf(x) for x in xs])
    np.testing.assert_allclose(logs[xs >= -8], log_ndtr(xs[xs >= -8]), atol=1e-4)
    np.testing.assert_allclose(logs[xs < -8], log_ndtr(xs[xs < -8]), rtol=0.006)
    np.testing.assert_allclose([polynomials.sigmoid(x) for x in xs], expit(xs), atol=4e-4)
    sums = [polynomials.log_add(x, np.float32(1)) for x in xs]
    np.testing.assert_allclose(sums, np.logaddexp(xs, 1), atol=4e-4)


@given(seeds)
def test_an_all_reliable_mask_gives_the_plain_gmm_score(seed):
    rng = np.random.default_rng(seed)
    states, frames = [mixture(rng, n) for n in (1, 3, 6)], rng.normal(size=(4, 46)).astype("f4")
    plain = [
        logsumexp(w + norm.logpdf(frames[:, None], m, v**0.5).sum(axis=2), axis=1)
        for w, m, v in states
    ]
    mixtures, bounds = Mixtures.of(states), masks.bounds_of(np.ones((4, BANDS), bool))
    scores = bounded_scores(Gaussians.of(mixtures), frames, bounds)
    np.testing.assert_allclose(scores.T, plain, atol=3e-3)
    np.testing.assert_allclose(mixtures.scores(frames).T, plain, atol=1e-3)


@given(seeds, st.integers(0, 45), st.sampled_from([masks.AT_MOST, masks.AT_LEAST, masks.UNKNOWN]))
def test_each_bounded_term_is_the_integral_of_the_density(seed, cell, bound):
    rng = np.random.default_rng(seed)
    state, frame = mixture(rng, 1), rng.uniform(-2, 2, (1, 46)).astype("f4")
    bounds = np.full((1, 46), masks.UNKNOWN, "i1")
    bounds[0, cell] = bound
    low = frame[0, cell] if bound == masks.AT_LEAST else -20
    high = frame[0, cell] if bound == masks.AT_MOST else 20
    shape = (state.means[0, cell], state.variances[0, cell] ** 0.5)
    area = quad(norm.pdf, low, high, args=shape, epsabs=1e-14)[0]
    score = bounded_scores(Gaussians.of(Mixtures.of([state])), frame, bounds)
    assert score[0, 0] == pytest.approx(np.log(area), abs=1e-3)


@given(seeds)
def test_the_masking_model_follows_its_formula(seed):
    rng = np.random.default_rng(seed)
    state, frame = mixture(rng, 2), rng.uniform(-2, 2, (1, 46)).astype("f4")
    noise = -rng.uniform(0, 5, (1, 46))
    densities = norm.logpdf(frame, state.means, state.variances**0.5)
    below = norm.logcdf(frame, state.means, state.variances**0.5)[:, :BANDS]
    speech_wins = densities[:, :BANDS] + densities[:, BANDS:] + noise[:, :BANDS]
    cells = np.logaddexp(speech_wins, below + noise[:, BANDS:])
    score = masked_scores(Gaussians.of(Mixtures.of([state])), frame, noise)
    assert score[0, 0] == pytest.approx(logsumexp(state.log_weights + cells.sum(axis=1)), abs=0.01)


@given(seeds)
def test_a_soft_mask_gives_a_true_density_of_speech_alone_or_of_noise_alone(seed):
    rng = np.random.default_rng(seed)
    state, frames = mixture(rng, 1, 39), rng.normal(size=(3, 39)).astype("f4")
    speech = multivariate_t(state.means[0], np.diag(state.variances[0]), df=soft.FREEDOM)
    scores = soft_scores(Mixtures.of([state]), NO_NOISE, frames)
    np.testing.assert_allclose(scores[:, 0], speech.logpdf(frames), atol=0.05)

    loud = Noise(np.full(BANDS, 30, "f4"), rng.uniform(0.5, 2, (3, 13)).astype("f4"))
    centre = np.pad(COSINES @ loud.mean, (0, 26))
    noise = multivariate_t(centre, np.diag(loud.variances.ravel()), df=soft.FREEDOM)
    scores = soft_scores(Mixtures.of([state]), loud, frames + centre)
    np.testing.assert_allclose(scores[:, 0], noise.logpdf(frames + centre), atol=0.05)


def test_an_unbounded_beam_gives_the_path_and_score_of_full_viterbi(model):
    recognizer, heard = model.recognizer, Heard.of(say("two", "one", snr=5), RATE)
    graph, scores = (
        recognizer.any_words,
        soft_scores(recognizer.models.mixtures, heard.noise, heard.cepstral),
    )
    full = align(graph, scores - scores[:, -soft.RIVALS :].max(axis=1, keepdims=True))
    work = []
    for beam in (np.inf, 100):
        decoder = Decoder(graph, history=len(scores), beam=beam)
        scorer = SoftScorer(recognizer.speech)
        scorer.advance(decoder, heard, slice(None))
        work.append(scorer.scored)
        for ours, theirs in zip(
            segments(graph, decoder.final_path(len(scores))), full, strict=True
        ):
            np.testing.assert_array_equal(ours.columns, theirs.columns)
            np.testing.assert_allclose(ours.gains, theirs.gains, atol=1e-3)
    assert work[1] < 0.8 * work[0]


def test_the_delta_mask_is_the_delta_of_the_mask():
    mask = np.array([[0, 0, 0, 0, 0, 1, 0, 0, 0, 0]], bool).T
    known, most, least, unknown = masks.RELIABLE, masks.AT_MOST, masks.AT_LEAST, masks.UNKNOWN
    assert masks.bounds_of(mask)[:, 0].tolist() == [most] * 5 + [known] + [most] * 4
    assert masks.bounds_of(mask)[2:9, 1].tolist() == [known, least, least, known, most, most, known]
    assert masks.bounds_of(mask, strict=True)[[2, 3, 5], 1].tolist() == [unknown, least, unknown]
    assert (masks.bounds_of(np.ones((6, 1), bool), strict=True) == known).all()


def test_isolated_cells_have_no_reliable_neighbour():
    mask = np.array([[1, 0, 1], [0, 0, 1], [0, 1, 0]], bool)
    assert np.argwhere(masks.isolated_cells(mask)).tolist() == [[0, 0], [2, 1]]


def test_the_oracle_has_a_threshold():
    speech, noise = np.array([[3.0, 1.0, 0.0]]), np.array([[2.0, 2.0, 0.0]])
    assert masks.oracle_mask(speech, noise).tolist() == [[True, False, True]]
    assert masks.oracle_mask(speech, noise, threshold_db=3).tolist() == [[False, False, True]]

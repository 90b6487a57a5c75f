"""Score states under soft masks of their own, with no oracle.

Each Gaussian compares its own spectrum with the noise's, and trusts each band by a share from 0
to 1. It then expects the smooth maximum of the two, with deltas and variances mixed by that share.
The result is a true density of the noisy frame, so states can be compared. Nothing is left out of
the frame, so it can be judged in cepstra, where a diagonal covariance fits.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices, Scores, StateGraph
from harken.decode.kernels import Paths, propose, settle
from harken.features.mel import Frames
from harken.jit import jit
from harken.methods.missing_data.frontend import BANDS, CEPSTRA, COSINES, Flags, Noise
from harken.methods.missing_data.hmm import SILENCE_STATES
from harken.methods.missing_data.mixtures import Mixtures
from harken.methods.missing_data.polynomials import ONE, ZERO, log_add, sigmoid
from harken.methods.missing_data.spectral import LANES, NOTHING, in_lanes

VALUES = 3 * CEPSTRA
RIVALS = SILENCE_STATES + 1
"""The last states, of silence and of the background. Scores are relative to the best of them."""
BLANK_SCORE = np.float32(-3)
"""A word may run a little way into digital silence, which may have cut it short."""

# 1 would add the powers of speech and noise. Less allows for their spread about their means.
_SHARPNESS, _SOFTNESS = np.float32(0.5), np.float32(2)
# Student's t in place of each Gaussian keeps one bang from deciding a word.
FREEDOM = 30
_POWER, _PER_FREEDOM = np.float32((FREEDOM + VALUES) / 2), np.float32(1 / FREEDOM)
_COSINES = in_lanes(COSINES)[:, 0]
_LOG_PEAK = (
    math.lgamma(_POWER) - math.lgamma(FREEDOM / 2) - VALUES / 2 * math.log(FREEDOM * math.pi)
)


class Speech(NamedTuple):
    """Mixtures with (gaussians, 3, LANES) log-mel means and (gaussians, VALUES) variances."""

    first: Indices
    log_weights: Scores
    spectra: Frames
    variances: Frames

    @classmethod
    def of(cls, mixtures: Mixtures) -> "Speech":
        """From mixtures over `Heard.cepstral`."""
        log_weights, means, variances = (values.astype(np.float32) for values in mixtures.pool)
        spectra = (means.reshape(-1, CEPSTRA) @ COSINES).reshape(len(means), -1)
        return cls(mixtures.first, log_weights, in_lanes(spectra), variances)


class Covered(NamedTuple):
    """Gaussians as they sound in one noise, and the (gaussians, LANES) trust of each in each band.

    `peaks` are the weighted log densities at the means.
    """

    peaks: Scores
    means: Frames
    precisions: Frames
    trust: Frames

    @classmethod
    def room_for(cls, speech: Speech) -> "Covered":
        """Rows for `cover` to fill."""
        shapes = ((), (VALUES,), (VALUES,), (LANES,))
        return cls(*(np.empty((len(speech.spectra), *shape), np.float32) for shape in shapes))


@jit
def cover(speech: Speech, noise: Noise, states: Indices, covered: Covered) -> None:
    """Fill in the rows of the Gaussians of these states."""
    first, log_weights, spectra, variances = speech
    peaks, means, precisions, trust = covered
    floor, spread = noise
    noisy = np.zeros((5, LANES), np.float32)
    for state in states:
        for g in range(np.uint32(first[state]), np.uint32(first[state + 1])):
            for b in range(BANDS):
                own, other = _SHARPNESS * spectra[g, 0, b], _SHARPNESS * floor[b]
                trust[g, b] = share = sigmoid(own - other)
                noisy[0, b] = _SOFTNESS * log_add(own, other)
                noisy[1, b], noisy[2, b] = share * spectra[g, 1, b], share * spectra[g, 2, b]
                noisy[3, b], noisy[4, b] = share * share, (ONE - share) * (ONE - share)
            volume = 1.0
            for c in range(CEPSTRA):
                static = slope = bend = kept = lost = ZERO
                for b in range(LANES):
                    cosine = _COSINES[c, b]
                    static += cosine * noisy[0, b]
                    slope += cosine * noisy[1, b]
                    bend += cosine * noisy[2, b]
                    kept += cosine * cosine * noisy[3, b]
                    lost += cosine * cosine * noisy[4, b]
                means[g, c], means[g, CEPSTRA + c], means[g, 2 * CEPSTRA + c] = static, slope, bend
                for k in range(3):
                    variance = kept * variances[g, k * CEPSTRA + c] + lost * spread[k, c]
                    precisions[g, k * CEPSTRA + c] = np.reciprocal(variance)
                    volume *= variance
            peaks[g] = log_weights[g] + _LOG_PEAK - 0.5 * math.log(volume)


@jit
def score(first: Indices, covered: Covered, frame: Frames, states: Indices, out: Scores) -> None:
    """Put the log density of one (VALUES,) frame in `out[states]`."""
    peaks, means, precisions, _ = covered
    for state in states:
        total = NOTHING
        for g in range(np.uint32(first[state]), np.uint32(first[state + 1])):
            distance = ZERO
            for i in range(VALUES):
                distance += (frame[i] - means[g, i]) * (frame[i] - means[g, i]) * precisions[g, i]
            total = log_add(total, peaks[g] - _POWER * np.log(ONE + distance * _PER_FREEDOM))
        out[state] = total


@jit
def advance(
    graph: StateGraph,
    paths: Paths,
    speech: Speech,
    noise: Noise,
    covered: Covered,
    frames: Frames,
    blank: Flags,
) -> int:
    """Decode (frames, VALUES) features. Returns how many states it scored, over all the frames."""
    size, column, reached, scored = len(speech.first) - 1, graph.column, paths.reached, 0
    scores, last_seen = np.empty(size, np.float32), np.full(size, -1, np.int32)
    live, new = np.empty(size, np.int32), np.empty(size, np.int32)
    for t in range(len(frames)):
        count, lives, news = propose(graph, paths), 0, 0
        for i in range(-RIVALS, count):
            state = size + i if i < 0 else column[reached[i]]
            if last_seen[state] < 0:
                new[news] = state
                news += 1
            if last_seen[state] < t:
                live[lives], last_seen[state] = state, t
                lives += 1
        cover(speech, noise, new[:news], covered)
        score(speech.first, covered, frames[t], live[:lives], scores)
        rival = NOTHING
        for i in range(RIVALS):
            rival = max(rival, scores[live[i]])
        for i in range(lives):
            if blank[t]:
                scores[live[i]] = ZERO if i < RIVALS else BLANK_SCORE
            else:
                scores[live[i]] -= rival
        settle(graph, paths, count, scores)
        scored += lives
    return scored


def likeliest(
    speech: Speech, noise: Noise, covered: Covered, frames: Frames, states: Indices
) -> NDArray[np.intp]:
    """The Gaussian of each frame's state that fits it best. Fills their rows of covered."""
    cover(speech, noise, np.unique(states), covered)
    firsts, ends = speech.first[states, None], speech.first[states + 1, None]
    choices = np.minimum(firsts + np.arange((ends - firsts).max()), ends - 1)
    errors = frames[:, None] - covered.means[choices]
    distances = np.einsum("tgv,tgv->tg", errors**2, covered.precisions[choices])
    best = (covered.peaks[choices] - 0.5 * distances).argmax(axis=1)
    chosen: NDArray[np.intp] = choices[np.arange(len(best)), best]
    return chosen

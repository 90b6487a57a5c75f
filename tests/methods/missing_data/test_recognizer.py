import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harken
from harken.errors import HarkenError
from harken.methods.base import Stored
from harken.methods.missing_data.recognizer import restore
from tests.methods.missing_data.voices import RATE, WORDS, say

GRAMMAR = "#JSGF V1.0; grammar g; public <a> = one (two {n=2} | three {n=3});"


def accuracy(model, change=lambda samples: samples, mask=None, **options):
    clips = [(word, change(say(word, seed=seed, **options))) for word in WORDS for seed in range(8)]
    return np.mean([model.classify(x, sample_rate=RATE, mask=mask).label == w for w, x in clips])


@pytest.mark.parametrize("mask", [None, "max", "floor"])
def test_masks_keep_words_that_noise_would_take(model, mask):
    assert accuracy(model, mask=mask) == accuracy(model, mask="none") == 1
    assert accuracy(model, mask=mask, snr=0) > 0.9 > accuracy(model, mask="none", snr=0)


def test_trimmed_padded_and_quiet_clips(model):
    assert accuracy(model, pause=0) == accuracy(model, lambda x: x * 1e-4, snr=10) == 1
    for samples in (say("two", pause=0), say("two", snr=10), say("two", pause=0.6, snr=0)):
        for padding in (0, 4 * RATE):
            padded = np.pad(samples, padding)
            assert model.recognize(padded, sample_rate=RATE, reject=False).text == "two"


@pytest.mark.parametrize("mask", [None, "none", "max", "floor"])
@pytest.mark.parametrize("samples", [np.zeros(1), np.zeros(9000), say()[:100], say(snr=0)])
def test_a_clip_with_no_word_has_probabilities_and_no_words(model, samples, mask):
    probabilities = model.classify(samples, sample_rate=RATE, mask=mask).probabilities
    assert sum(probabilities.values()) == pytest.approx(1)
    assert model.recognize(samples, sample_rate=RATE, mask=mask).text == ""


def test_a_researcher_can_bring_a_mask_estimator(model):
    assert accuracy(model, mask=lambda log_mel: log_mel > -3, snr=10) == 1
    assert accuracy(model, mask=lambda log_mel: log_mel > -99, snr=0) < 0.9
    for mask, cause in ((lambda log_mel: log_mel, "booleans"), ("oracle", "soft, max")):
        with pytest.raises(HarkenError, match=cause):
            model.classify(say("one"), sample_rate=RATE, mask=mask)


def test_trust_is_high_on_speech_and_low_on_noise(model):
    statics, trust = model.recognizer.trust(say("one", snr=5))
    assert trust[:20].mean() < 0.2 < 0.5 < trust[statics > -1.5].mean()


def test_words_come_once_with_their_times_and_before_the_flush(model):
    stream = model.stream(RATE)
    results = stream.feed(say("one", "one", "two", pause=2, between=0, snr=10))
    assert [result.text for result in results] == ["one", "one", "two"]
    assert results[0].words[0].start == pytest.approx(2, abs=0.06)
    assert results[2].words[0].end == pytest.approx(stream.seconds - 2, abs=0.06)
    assert stream.flush() == []


@settings(max_examples=8)
@given(st.lists(st.integers(0, 5 * RATE), max_size=30), st.sampled_from([None, "max"]))
def test_chunks_change_nothing(model, cuts, mask):
    samples, stream = say("three", "one", "two", pause=2, snr=5), model.stream(RATE, mask=mask)
    results = [r for chunk in np.split(samples, sorted(cuts)) for r in stream.feed(chunk)]
    words = tuple(word for result in results + stream.flush() for word in result.words)
    assert len(words) == 3
    assert words == model.recognize(samples, sample_rate=RATE, mask=mask).words


def test_the_stream_follows_changes_of_noise_and_level(model):
    parts = [say("one", pause=3), say("two", pause=3, snr=5), say("three", pause=3, snr=20) / 100]
    assert model.recognize(np.concatenate(parts), sample_rate=RATE).text == "one two three"


def test_other_sound_is_rejected_unless_asked_for(model):
    assert model.recognize(say("untaught"), sample_rate=RATE).text == ""
    assert model.recognize(say("untaught"), sample_rate=RATE, grammar=GRAMMAR).text == ""
    assert model.recognize(say("untaught"), sample_rate=RATE, reject=False).text != ""


def test_a_grammar_gives_whole_sentences_with_their_slots(model):
    sentences = [("one", "three"), ("one",), ("two",), ("one", "two")]
    samples = np.concatenate([say(*words, pause=1.2, between=0.3, snr=15) for words in sentences])
    results = list(model.results(samples, sample_rate=RATE, grammar=GRAMMAR))
    assert [(r.text, r.slots["n"]) for r in results] == [("one three", "3"), ("one two", "2")]


def test_memory_stays_flat(model):
    samples, stream, sizes = say("one", "two", pause=1, snr=10), model.stream(RATE), []
    tracemalloc.start()
    for _ in range(2):
        assert sum(len(stream.feed(samples)) for _ in range(12)) == 24
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 50_000


def test_a_saved_model_gives_the_same_results(model, tmp_path):
    model.save(tmp_path / "m.harken")
    loaded, samples = harken.load(tmp_path / "m.harken"), say("one", snr=0)
    for mask in (None, "max"):
        ours, theirs = (m.classify(samples, sample_rate=RATE, mask=mask) for m in (model, loaded))
        assert ours == theirs


@settings(max_examples=80)
@given(st.data())
def test_damaged_arrays_are_refused_or_harmless(model, data):
    stored = model.recognizer.store()
    name = data.draw(st.sampled_from(sorted(stored.arrays)))
    array = stored.arrays[name].copy()
    if data.draw(st.booleans()):
        array = array[: data.draw(st.integers(0, len(array) - 1))]
    else:
        value = data.draw(st.sampled_from([0, -1, 1, 9000, -9000, 2**31 - 1]))
        array[data.draw(st.integers(0, len(array) - 1))] = value
    try:
        damaged = restore(tuple(WORDS), Stored(stored.settings, {**stored.arrays, name: array}))
    except ValueError:
        return
    assert array.shape == stored.arrays[name].shape
    for mask in ("soft", "max"):
        assert damaged.with_mask(mask).probabilities(say("one")).sum() == pytest.approx(1)

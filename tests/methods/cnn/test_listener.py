import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

SAID = ["hum", "dip", "dip", "whistle"]
GRAMMAR = "#JSGF V1.0; grammar g; public <a> = hum dip {first} | whistle hum;"


@pytest.fixture(scope="module")
def audio(take):
    return np.concatenate([take(label, 50 + n, 1.3) for n, label in enumerate(SAID)])


def test_finds_each_sound_and_its_times(model, audio):
    words = model.recognize(audio, sample_rate=16_000).words
    assert [word.text for word in words] == SAID
    for place, word in enumerate(words):
        middle = 1.3 * place + 0.65
        assert (word.start, word.end) == pytest.approx((middle - 0.225, middle + 0.225), abs=0.07)


@settings(max_examples=6)
@given(st.integers(50, 40_000))
def test_chunking_does_not_matter(model, audio, size):
    stream = model.stream(16_000)
    results = [r for at in range(0, len(audio), size) for r in stream.feed(audio[at : at + size])]
    words = tuple(word for result in results + stream.flush() for word in result.words)
    assert words == model.recognize(audio, sample_rate=16_000).words


def test_a_word_is_final_within_a_second(model, take):
    assert [r.text for r in model.stream(16_000).feed(take("dip", 99, 2.45))] == ["dip"]


@pytest.mark.parametrize("level", [0, 1e-3, 0.1])
def test_silence_and_noise_are_not_words(model, level):
    noise = np.random.default_rng(0).normal(0, level, 160_000)
    assert model.recognize(noise, sample_rate=16_000).text == ""


def test_a_grammar_keeps_only_whole_sentences(model, audio):
    result = model.recognize(audio, sample_rate=16_000, grammar=GRAMMAR)
    assert (result.text, result.tags) == ("hum dip", ("first",))


def test_a_long_pause_breaks_a_sentence(model, take):
    audio = np.concatenate([take("hum", 98, 4), take("dip", 99, 4)])
    assert model.recognize(audio, sample_rate=16_000, grammar=GRAMMAR).text == ""


def test_a_long_steady_sound_is_one_event():
    from harken.methods.base import ListenOptions
    from harken.methods.cnn.listener import SlidingListener

    def score(window):
        share = np.mean(window.mean(axis=1) > -5)
        return np.array([share, 1 - share], np.float32)

    listener = SlidingListener(score, ("fan",), 42, ListenOptions())
    fan = np.pad(np.random.default_rng(0).normal(0, 0.1, 20 * 22_050), 44_100).astype(np.float32)
    ((word,),) = listener.feed(fan) + listener.flush()
    assert (word.start, word.end) == pytest.approx((2, 22), abs=0.2)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken import HarkenError, Word
from tests.tone_method import model, record
from tests.tones import say

MODEL = model("on", "off")


def words(results):
    return [word for result in results for word in result.words]


@given(st.sampled_from([8000, 16_000, 44_100]), st.lists(st.floats(0, 1), max_size=12))
def test_any_chunking_gives_the_same_words(rate, cuts):
    audio, stream = say("on", "off", rate=rate), MODEL.stream(rate)
    chunks = np.split(audio, sorted(int(cut * len(audio)) for cut in cuts))
    heard = words([result for chunk in chunks for result in stream.feed(chunk)] + stream.flush())
    assert heard == [Word("on", 0.5, 0.8, 0.8), Word("off", 1.3, 1.6, 0.8)]
    assert tuple(heard) == MODEL.recognize(audio, sample_rate=rate).words


def test_flush_keeps_the_last_word_and_time_goes_on():
    stream, audio = MODEL.stream(48_000), say("on", rate=48_000, pause=0)
    heard = [words(stream.feed(audio) + stream.flush()) for _ in range(2)]
    assert heard == [[Word("on", 0, 0.3, 0.8)], [Word("on", 0.3, 0.6, 0.8)]]


def test_after_reset_nothing_old_fires():
    stream = MODEL.stream()
    stream.feed(say("on", pause=0))
    stream.reset()
    assert words(stream.feed(say("off"))) == [Word("off", 0.5, 0.8, 0.8)]


def test_a_refused_chunk_does_not_spoil_the_stream():
    stream, audio = MODEL.stream(), say("on")
    stream.feed(audio[:10_000])
    for bad in (np.full(100, np.nan), b"\0\0", np.zeros((2, 2, 2))):
        with pytest.raises(HarkenError, match="the chunk"):
            stream.feed(bad)
    assert words(stream.feed(audio[10_000:])) == [Word("on", 0.5, 0.8, 0.8)]


@pytest.mark.parametrize("channels", [1, 2, 8])
def test_short_chunks_keep_their_layout(channels):
    for turn in (np.asarray, np.transpose):
        stream = MODEL.stream()
        for samples in (1000, 1, 2, 8, 0, 49):
            stream.feed(turn(np.zeros((samples, channels), np.int16)))
        assert stream.seconds == 1060 / 16_000


def test_a_file_gives_the_tags_and_slots_of_all_its_sentences(tmp_path):
    path = record(tmp_path / "a.wav", "on", "off", pause=5)
    result = MODEL.recognize(path, grammar="public <a> = on {x=1} | off {y};")
    assert (result.text, result.tags) == ("on off", ("x=1", "y"))
    assert (result.slots, result.words[1].start) == ({"x": "1", "y": "off"}, 10.3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MODEL.classify(np.ones(9)), "pass sample_rate="),
        (lambda: MODEL.recognize(np.ones(9)), "pass sample_rate="),
        (lambda: MODEL.classify(np.ones(0), sample_rate=16_000), "no samples"),
        (lambda: MODEL.stream(16), "4000 to 768000 Hz"),
        (lambda: MODEL.stream(sensitivity=np.nan), "from 0 to 1"),
        (lambda: MODEL.stream(mask="none"), "only for missing-data"),
    ],
)
def test_bad_calls_name_the_cause(call, message):
    with pytest.raises(HarkenError, match=message):
        call()

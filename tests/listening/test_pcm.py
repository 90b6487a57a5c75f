import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken import HarkenError
from harken.audio.write import wav_bytes
from harken.listening import sources
from harken.listening.pcm import PcmDecoder, PcmFormat

LEVELS = np.arange(-8, 8) / 8


def encode(width, channels):
    offset = 128 if width == 1 else 0
    values = (LEVELS * 2 ** (8 * width - 1)).astype(int).repeat(channels) + offset
    return b"".join(int(v).to_bytes(width, "little", signed=width > 1) for v in values)


def piped(data, pcm, warn=print):
    return sources.pipe_source(io.BufferedReader(io.BytesIO(data)), pcm, warn=warn)


@given(st.integers(1, 4), st.integers(1, 6), st.lists(st.integers(0, 100)))
def test_pieces_may_end_inside_a_sample(width, channels, cuts):
    data, decoder = encode(width, channels), PcmDecoder(PcmFormat(8000, width, channels))
    blocks = [decoder.feed(data[a:b]) for a, b in pairwise([0, *sorted(cuts), None])]
    np.testing.assert_array_equal(np.concatenate(blocks), LEVELS)


@pytest.mark.parametrize("bad", [(0, 2, 1), ("x", 2, 1), (8000, 5, 1), (8000, [], 1), (8000, 2, 0)])
def test_impossible_formats(bad):
    with pytest.raises(HarkenError):
        PcmFormat(*bad)


def test_a_nan_chunk_is_skipped_and_keeps_the_clock(monkeypatch):
    monkeypatch.setattr(sources, "_READ_BYTES", 10)
    values, warnings = np.ones(10, "<f4"), []
    values[3] = np.nan
    source = piped(values.tobytes(), PcmFormat(8000, 4, is_float=True), warnings.append)
    assert np.concatenate(list(source.blocks)).tolist() == [1, 1, 0, 0, 0, 1, 1, 1, 1, 1]
    assert ["NaN" in warning for warning in warnings] == [True]


def test_a_wav_header_sets_the_format():
    source = piped(wav_bytes(LEVELS, 44_100), PcmFormat(16_000, 4, 2))
    assert source.rate == 44_100
    np.testing.assert_array_equal(np.concatenate(list(source.blocks)), LEVELS)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "no audio"), (b"OggS....", "compressed"), (b"RIFF..", "WAV")]
)
def test_what_is_not_pcm_is_refused(data, cause):
    with pytest.raises(HarkenError, match=cause):
        piped(data, PcmFormat(16_000))

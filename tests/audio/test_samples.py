import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken import HarkenError
from harken.audio.clips import load_clip
from harken.audio.samples import Resampler, tidy, to_mono

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 20_000).astype(np.float32)


@pytest.mark.parametrize(
    "audio",
    [
        np.int16([16384, -32768]),
        np.array([16384, -32768], ">i2"),
        np.int32([1 << 30, -1 << 31]),
        np.uint8([192, 0]),
        np.float16([0.5, -1]),
        [0.5, -1.0],
        np.float32([[1, 0], [-1, -1]]),
    ],
)
def test_every_type_has_one_full_scale(audio):
    samples = to_mono(audio)
    assert (samples.dtype, samples.tolist()) == (np.float32, [0.5, -1])
    assert not np.shares_memory(samples, audio)


def test_channels_may_be_on_either_axis():
    stereo = np.stack([NOISE, np.zeros_like(NOISE)])
    for audio in (stereo, stereo.T):
        np.testing.assert_array_equal(to_mono(audio), NOISE / 2)


@pytest.mark.parametrize(
    "audio",
    [
        None,
        1.0,
        b"ab",
        bytearray(2),
        [1, 2],
        [[0.0], []],
        [1j],
        [np.inf],
        [1e30],
        np.ones((99, 99)),
    ],
    ids=range(10),
)
def test_what_is_not_audio_is_refused(audio):
    with pytest.raises(HarkenError, match="the audio"):
        to_mono(audio)


@given(st.integers(0, 3000), st.integers(0, 3000), st.sampled_from([0, 0.25]))
def test_padding_and_an_offset_change_nothing(before, after, offset):
    plain = load_clip(NOISE, 16_000, sample_rate=44_100)
    offset = np.float32(offset)
    for audio in (np.pad(NOISE + offset, (before, after)), np.pad(NOISE, 64 + before) + offset):
        np.testing.assert_allclose(load_clip(audio, 16_000, sample_rate=44_100), plain, atol=1e-6)


@pytest.mark.parametrize("samples", [[], [0.5], [0] * 9, [0.5] * 99])
def test_a_constant_clip_is_silence(samples):
    assert tidy(np.float32(samples)).tolist() == [0] * len(samples)


@given(st.sampled_from([8000, 11_025, 44_100, 48_000]), st.lists(st.integers(0, 20_000)))
def test_resampling_does_not_depend_on_the_chunks(rate, cuts):
    resampler = Resampler(rate, 16_000)
    pieces = [resampler.feed(chunk) for chunk in np.split(NOISE, sorted(cuts))]
    pieces.append(resampler.feed(NOISE[:0], last=True))
    whole = Resampler(rate, 16_000).feed(NOISE, last=True)
    np.testing.assert_array_equal(np.concatenate(pieces), whole)

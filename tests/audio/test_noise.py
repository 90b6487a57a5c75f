import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken.audio.noise import pick_noise, reverberate, scale_noise, synthetic_noise
from harken.audio.samples import rms

CLIP = np.sin(np.arange(4000, dtype=np.float32))


@given(st.floats(-20, 40), st.integers(0, 99))
def test_noise_is_added_at_the_snr(snr, seed):
    noise = synthetic_noise(len(CLIP), 16_000, np.random.default_rng(seed))
    added = scale_noise(noise, level=rms(CLIP), snr_db=snr)
    assert 20 * np.log10(rms(CLIP) / rms(added)) == pytest.approx(snr, abs=0.01)


@pytest.mark.parametrize("recordings", [[], [np.zeros(9, np.float32)]])
def test_silent_noise_does_no_harm(recordings):
    noise = pick_noise(recordings, len(CLIP), np.random.default_rng(0))
    np.testing.assert_array_equal(scale_noise(noise, level=rms(CLIP), snr_db=0), 0)


def test_short_noise_is_looped():
    assert pick_noise([np.float32([1, 2])], 5, np.random.default_rng(0)).tolist() == [1, 2, 1, 2, 1]


def test_a_room_keeps_the_times_and_the_level():
    echoed = reverberate(np.float32([0, 5, 0, 0, 0]), np.float32([0, 0, 0.4, 0, 0.3]))
    np.testing.assert_allclose(echoed, [0, 4, 0, 3, 0], atol=1e-5)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken.methods.cnn import frontend
from harken.methods.cnn.frontend import MEL, best_window, log_mel


def noise(seconds, level=0.1):
    return np.random.default_rng(0).normal(0, level, round(seconds * MEL.rate)).astype(np.float32)


def test_sizes_are_the_papers():
    assert (frontend.frames_in(1), frontend.frames_in(4), MEL.bands) == (42, 171, 64)


@given(st.integers(0, MEL.rate))
def test_a_short_clip_is_as_if_padded_with_zeros(length):
    clip = noise(1)[:length]
    padded = np.log(MEL.power(np.pad(clip, (0, MEL.rate - length))) + frontend.POWER_FLOOR)
    np.testing.assert_allclose(best_window(log_mel(clip), 42), padded, atol=1e-4)


def test_a_long_clip_is_cut_around_its_sound():
    clip = np.concatenate([noise(3, 1e-3), noise(0.4), noise(2, 1e-3)])
    loud = np.flatnonzero(frontend.loudness(best_window(log_mel(clip), 42)) > -3)
    assert loud.mean() == pytest.approx(20.5, abs=1)


@pytest.mark.parametrize(
    ("sound", "quiet", "at_least", "frames"),
    [
        (0.2, 0, 1, 42),
        (1, 0, 100, 42),
        (0.5, 3, 1, 42),
        (0.5, 3, 100, 100),
        (1.8, 0, 1, 85),
        (9, 0, 1, 171),
    ],
)
def test_the_window_fits_the_sound(sound, quiet, at_least, frames):
    clip = log_mel(np.concatenate([noise(sound), noise(quiet, 1e-4)]))
    assert frontend.fitting_frames([clip], at_least=at_least) == frames


def test_the_paper_divides_by_the_variance_and_the_default_by_its_root():
    windows = np.random.default_rng(0).normal(-5, 3, (200, 42, 64)).astype(np.float32)
    mean, variance = frontend.band_statistics(windows, by_variance=True)
    _, deviation = frontend.band_statistics(windows, by_variance=False)
    np.testing.assert_allclose(
        [mean, variance, deviation], np.tile([[-5], [9], [3]], 64), rtol=0.07
    )

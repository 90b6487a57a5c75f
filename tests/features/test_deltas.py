import numpy as np
import pytest

from harken.features.deltas import deltas


@pytest.mark.parametrize("reach", [1, 2, 3])
def test_a_delta_is_the_least_squares_slope(reach):
    frames = np.random.default_rng(0).normal(size=(20, 3)).astype("f4")
    slope = np.polyfit(np.arange(2 * reach + 1), frames[9 - reach : 10 + reach], 1)[0]
    np.testing.assert_allclose(deltas(frames, reach=reach)[9], slope, atol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 2, 9])
def test_steady_frames_have_no_slope_even_at_the_ends(count):
    np.testing.assert_array_equal(deltas(np.full((count, 2), 5, "f4")), np.zeros((count, 2)))

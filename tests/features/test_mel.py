import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import get_window

from harken.features.mel import Framer, MelSpec

NOISE = np.random.default_rng(0).standard_normal(48_000).astype(np.float32)
HTK = MelSpec(16_000, 400, 160, 512, 40, 64, 7600, taper="hamming")
SLANEY = MelSpec(16_000, 400, 160, 400, 80, 0, 8000, scale="slaney")
CROWDED = MelSpec(16_000, 64, 32, 64, 60, 0, 8000)


@pytest.mark.parametrize("spec", [HTK, SLANEY, CROWDED])
def test_power_is_the_plain_computation(spec):
    frames = np.lib.stride_tricks.sliding_window_view(NOISE, spec.window)[:: spec.hop]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * get_window(spec.taper, spec.window)
    expected = np.abs(np.fft.rfft(frames, spec.fft)) ** 2 @ spec.filters.T
    np.testing.assert_allclose(spec.power(NOISE), expected, rtol=1e-3, atol=1e-5)


def test_htk_filters_peak_at_equal_steps_in_mels():
    centres = 700 * np.expm1(np.linspace(np.log1p(64 / 700), np.log1p(7600 / 700), 42)[1:-1])
    np.testing.assert_allclose(HTK.filters.argmax(axis=1), centres / 16_000 * 512, atol=0.55)


def test_slaney_filters_have_unit_area_and_are_linear_below_1_khz():
    fine = MelSpec(16_000, 400, 160, 16_000, 80, 0, 8000, scale="slaney").filters
    np.testing.assert_allclose(fine.sum(axis=1), 1, atol=1e-3)
    step = (15 + 27 * np.log(8) / np.log(6.4)) / 81 * 200 / 3
    np.testing.assert_allclose(fine[:26].argmax(axis=1), step * np.arange(1, 27), atol=0.51)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (399, 0), (400, 1), (559, 1), (560, 2)])
def test_only_whole_frames_count(samples, frames):
    assert HTK.power(NOISE[:samples]).shape == (frames, 40)


@given(st.lists(st.integers(0, 5000), max_size=20))
def test_a_stream_gives_the_frames_of_the_whole(cuts):
    framer = Framer(HTK.window, HTK.hop)
    batches = [framer.feed(chunk) for chunk in np.split(NOISE[:5000], sorted(cuts))]
    power = np.concatenate([HTK.frame_power(np.array(batch)) for batch in batches if batch])
    np.testing.assert_array_equal(power, HTK.power(NOISE[:5000]))
    np.testing.assert_array_equal(framer.rest, NOISE[len(power) * HTK.hop : 5000])

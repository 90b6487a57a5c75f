"""The active speech level of ITU-T P.56, method B."""

import math

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.signal import lfilter

from harken.audio.samples import Samples, rms

_SMOOTHING_SECONDS = 0.03
_HANGOVER_SECONDS = 0.2
_MARGIN_DB = 15.9


def p56_level(samples: Samples, rate: int) -> float:
    """The RMS of (samples,) audio over the time in which it holds speech."""
    if not samples.any():
        return 0.0
    decay = math.exp(-1 / (rate * _SMOOTHING_SECONDS))
    envelope = lfilter([(1 - decay) ** 2], [1, -2 * decay, decay**2], np.abs(samples))
    half = round(_HANGOVER_SECONDS * rate / 2)
    held = maximum_filter1d(envelope, 2 * half + 1, mode="constant", origin=half)
    thresholds = held.max() * 2.0 ** np.arange(-15, 1)
    active = np.array([np.count_nonzero(held >= threshold) for threshold in thresholds])
    levels_db = 20 * np.log10(rms(samples)) + 10 * np.log10(len(samples) / active)
    excess = np.minimum.accumulate(levels_db - 20 * np.log10(thresholds))
    return float(10 ** (np.interp(-_MARGIN_DB, -excess, levels_db) / 20))

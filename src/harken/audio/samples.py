"""Arrays of any type, layout and rate as mono float samples."""

from numbers import Real
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from harken.errors import HarkenError

Samples = NDArray[np.float32]
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000
MAX_CHANNELS = 64
# Floats on the scale of 32-bit integers pass; the power of anything larger overflows.
LOUDEST = 1e10


def check_rate(rate: object, *, name: str = "sample_rate") -> int:
    """The rate in hertz, if audio can have it."""
    if not isinstance(rate, Real) or not LOWEST_RATE <= float(rate) <= HIGHEST_RATE:
        raise HarkenError(f"{name} must be {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate}")
    return round(float(rate))


def to_mono(audio: ArrayLike, *, name: str = "the audio") -> Samples:
    """A (samples,), (samples, channels) or (channels, samples) array as new (samples,) floats."""
    array = np.asarray(audio)
    if array.dtype.kind == "f":
        if array.size and not np.abs(array).max() <= np.float32(LOUDEST):
            raise HarkenError(f"{name} holds NaN, infinite or absurdly large samples")
        samples = array.astype(np.float32)
    elif array.dtype.kind in "iu":
        full_scale = 2.0 ** (8 * min(array.itemsize, 4) - 1)
        samples = array.astype(np.float32) * np.float32(1 / full_scale)
        if array.dtype.kind == "u":
            samples -= 1
    else:
        raise HarkenError(f"{name} must be an int16 or float array, not {type(audio).__name__}")
    return samples if samples.ndim == 1 else _mix_down(samples, name)


def _mix_down(samples: NDArray[Any], name: str) -> Samples:
    if samples.ndim != 2 or min(samples.shape) > MAX_CHANNELS:
        raise HarkenError(f"{name} has shape {samples.shape}; give (samples, channels)")
    if not samples.size:
        return np.zeros(0, np.float32)
    # A stream's chunk may hold fewer samples than channels, so only a long row counts as time.
    channel_axis = 0 if samples.shape[1] > MAX_CHANNELS else 1
    mono: Samples = samples.mean(axis=channel_axis, dtype=np.float32)
    return mono


def resample(samples: Samples, rate: int, new_rate: int) -> Samples:
    """The (samples,) audio at another rate."""
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)


class Resampler:
    """Changes the rate of a stream. The output does not depend on how the input is chunked."""

    def __init__(self, rate: int, new_rate: int) -> None:
        self._stream = None if rate == new_rate else soxr.ResampleStream(rate, new_rate, 1)

    def feed(self, samples: Samples, *, last: bool = False) -> Samples:
        """The new samples that are ready; with last, all that remain."""
        return samples if self._stream is None else self._stream.resample_chunk(samples, last)


def tidy(samples: Samples) -> Samples:
    """The clip without constant padding at its ends, and without a DC offset."""
    changes = samples[1:] != samples[:-1]
    if not changes.any():
        return np.zeros_like(samples)
    core = samples[int(changes.argmax()) + 1 : len(changes) - int(changes[::-1].argmax())]
    return core - core.mean(dtype=np.float32) if core.size else samples


def rms(samples: Samples) -> float:
    """Level of (samples,) audio, where full scale is 1; 0 if it is empty."""
    return float(np.sqrt(np.mean(np.square(samples)))) if samples.size else 0.0

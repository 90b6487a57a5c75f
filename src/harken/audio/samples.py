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
_SHORTEST_PADDING = 64


def check_rate(rate: object, *, name: str = "sample_rate") -> int:
    """The rate in hertz, if audio can have it."""
    if not isinstance(rate, Real) or not LOWEST_RATE <= float(rate) <= HIGHEST_RATE:
        raise HarkenError(f"{name} must be {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate!r}")
    return round(float(rate))


def as_array(audio: object, *, name: str = "the audio") -> NDArray[Any]:
    """The audio as an array of one or two axes, of a type that has a known full scale."""
    # NumPy would read a bytearray as 8-bit samples, which it hardly ever holds.
    if isinstance(audio, bytes | bytearray | memoryview):
        raise HarkenError(f'{name} is bytes; for 16-bit PCM pass numpy.frombuffer(data, "<i2")')
    try:
        array = np.asarray(audio)
    except (TypeError, ValueError, RuntimeError) as error:
        raise HarkenError(f"{name} is not an array of samples") from error
    if not (array.dtype.kind == "f" or (array.dtype.kind in "iu" and array.itemsize <= 4)):
        raise HarkenError(f"{name} must be an int16 or float array, not {array.dtype.name}")
    if array.ndim not in (1, 2):
        raise HarkenError(f"{name} has shape {array.shape}; give (samples, channels)")
    return array


def to_mono(
    audio: ArrayLike, *, name: str = "the audio", channel_axis: int | None = None
) -> Samples:
    """A (samples,), (samples, channels) or (channels, samples) array as new (samples,) floats."""
    array = as_array(audio, name=name)
    if not array.size:
        return np.zeros(0, np.float32)
    if array.dtype.kind == "f" and not np.abs(array).max() <= np.float32(LOUDEST):
        raise HarkenError(f"{name} holds NaN, infinite or absurdly large samples")
    samples = _mix_down(array, name, channel_axis) if array.ndim == 2 else array.astype(np.float32)
    if array.dtype.kind != "f":
        samples *= np.float32(2.0 ** (1 - 8 * array.itemsize))
    if array.dtype.kind == "u":
        samples -= 1
    return samples


def _mix_down(array: NDArray[Any], name: str, channel_axis: int | None) -> Samples:
    # A stream's chunk may hold fewer samples than channels, so only a long row counts as time.
    channels_first = array.shape[1] > MAX_CHANNELS if channel_axis is None else channel_axis == 0
    channels = array if channels_first else array.T
    if len(channels) > MAX_CHANNELS:
        raise HarkenError(f"{name} has more than the limit of {MAX_CHANNELS} channels")
    # NumPy's own mean is slow over a short axis, and its rounding depends on the layout.
    mono: Samples = channels[0].astype(np.float32)
    for channel in channels[1:]:
        mono += channel
    mono /= len(channels)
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
    start, end = _padding(samples), len(samples) - _padding(samples[::-1])
    core = samples[start:end]
    return core - np.float32(core.mean(dtype=np.float64)) if core.size else np.zeros_like(samples)


def _padding(samples: Samples) -> int:
    """How many samples at the start are zeros, or a long run of one value after those."""
    zeros = _run(samples, 0)
    level = _run(samples[zeros:], samples[zeros]) if zeros < len(samples) else 0
    return zeros + (level if level >= _SHORTEST_PADDING else 0)


def _run(samples: Samples, value: float) -> int:
    differs = samples != value
    return int(differs.argmax()) if differs.any() else len(samples)


def rms(samples: Samples) -> float:
    """Level of (samples,) audio, where full scale is 1; 0 if it is empty."""
    return float(np.sqrt(np.mean(np.square(samples)))) if samples.size else 0.0

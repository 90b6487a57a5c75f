"""Numba loops for batch norm with ReLU on (rows, channels) bfloat16 arrays, held as uint16."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Bits = NDArray[np.uint16]
Floats = NDArray[np.float32]

# No "nnan" or "ninf": a run that diverges must still show it in its loss.
_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
ZERO = np.float32(0)


@_kernel
def _load(bits: np.uint16) -> Any:
    return np.uint32(np.uint32(bits) << np.uint32(16)).view(np.float32)


@_kernel
def _store(value: np.float32) -> np.uint16:
    bits = np.float32(value).view(np.uint32)
    return np.uint16(np.uint32(bits + np.uint32(0x8000)) >> np.uint32(16))


@_kernel
def moments(x: Bits) -> tuple[Floats, Floats]:
    """Mean and biased variance of each channel."""
    rows, channels = x.shape
    # Sums are taken about a sample, so that a large mean does not cancel the variance away.
    pivot = np.array([_load(bits) for bits in x[rows // 2]], np.float32)
    first, second = np.zeros_like(pivot), np.zeros_like(pivot)
    for r in range(rows):
        for c in range(channels):
            value = _load(x[r, c]) - pivot[c]
            first[c] += value
            second[c] += value * value
    first /= np.float32(rows)
    return pivot + first, np.maximum(second / np.float32(rows) - first * first, ZERO)


@_kernel
def track(running: Floats, batch: Floats, gain: float, momentum: float) -> None:
    """Move a running statistic towards `gain` times the batch's."""
    for c in range(len(running)):
        running[c] += momentum * (gain * batch[c] - running[c])


@_kernel
def scale_relu(x: Bits, scale: Floats, shift: Floats, out: Bits) -> None:
    """Write relu(x * scale + shift) for as many leading channels as `out` has."""
    for r in range(out.shape[0]):
        for c in range(out.shape[1]):
            value = _load(x[r, c]) * scale[c] + shift[c]
            out[r, c] = _store(ZERO if value < ZERO else value)


@_kernel
def relu_sums(
    grad: Bits, x: Bits, scale: Floats, shift: Floats, mean: Floats, total: Floats | None
) -> tuple[Floats, Floats]:
    """Channel sums of g and g * (x - mean), for g the gradient behind the ReLU.

    g * scale is also added to `total`, if there is one.
    """
    plain, centred = np.zeros_like(scale), np.zeros_like(scale)
    for r in range(grad.shape[0]):
        for c in range(grad.shape[1]):
            value, g = _load(x[r, c]), _load(grad[r, c])
            g = g if value * scale[c] + shift[c] > ZERO else ZERO
            plain[c] += g
            centred[c] += g * (value - mean[c])
            if total is not None:
                total[r, c] += g * scale[c]
    return plain, centred


@_kernel
def input_grad(
    grad: Bits, x: Bits, scale: Floats, shift: Floats, slope: Floats, offset: Floats, out: Bits
) -> None:
    """Write the gradient of x: the direct part, less the part through the mean and variance."""
    for r in range(out.shape[0]):
        for c in range(out.shape[1]):
            value, g = _load(x[r, c]), _load(grad[r, c])
            g = g if value * scale[c] + shift[c] > ZERO else ZERO
            out[r, c] = _store(g * scale[c] - value * slope[c] - offset[c])


@_kernel
def stacked_grad(
    total: Floats, x: Bits, slope: Floats, offset: Floats, first: int, out: Bits
) -> None:
    """As `input_grad`, for the channels from `first` on, whose direct part is in `total`."""
    slope, offset = slope[first:], offset[first:]
    for r in range(out.shape[0]):
        direct, values = total[r, first:], x[r, first:]
        for c in range(out.shape[1]):
            out[r, c] = _store(direct[c] - _load(values[c]) * slope[c] - offset[c])

"""Mel spectrograms, of whole clips or of streams."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from harken.audio.samples import Samples

Frames = NDArray[np.float32]
"""(frames, values) features."""

_BLOCK_FRAMES = 256
_SLANEY_STEP = np.log(6.4) / 27


@dataclass(frozen=True)
class MelSpec:
    """A mel analysis. Sizes are in samples, and frame i starts at sample i * hop.

    The slaney scale has filters of equal area, and the htk scale has filters of equal height.
    """

    rate: int
    window: int
    hop: int
    fft: int
    bands: int
    low_hz: float
    high_hz: float
    scale: Literal["htk", "slaney"] = "htk"
    taper: Literal["hann", "hamming"] = "hann"

    @cached_property
    def weights(self) -> Samples:
        """The (window,) periodic taper."""
        shape = np.hanning if self.taper == "hann" else np.hamming
        return shape(self.window + 1)[:-1].astype(np.float32)

    @cached_property
    def filters(self) -> NDArray[np.float32]:
        """The (bands, fft // 2 + 1) triangular filters."""
        hertz = np.linspace(self.low_hz, self.high_hz, 100_001)
        if self.scale == "htk":
            mels = np.log1p(hertz / 700)
        else:
            above = np.log(np.maximum(hertz, 1000) / 1000) / _SLANEY_STEP
            mels = np.minimum(hertz, 1000) * 0.015 + above
        edges = np.interp(np.linspace(mels[0], mels[-1], self.bands + 2), mels, hertz)
        bins = np.fft.rfftfreq(self.fft, 1 / self.rate)
        filters = np.array(
            [np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(self.bands)]
        )
        if self.scale == "slaney":
            filters *= 2 / (edges[2:] - edges[:-2])[:, None]
        return filters.astype(np.float32)

    @cached_property
    def _sparse_filters(self) -> tuple[NDArray[np.intp], NDArray[np.float32], NDArray[np.intp]]:
        # A dense product is 40 times the work, and wakes BLAS threads that then spin.
        used = self.filters > 0
        used[~used.any(axis=1), 0] = True
        band, bins = np.nonzero(used)
        return bins, self.filters[band, bins], np.searchsorted(band, np.arange(self.bands))

    def frame_count(self, samples: int) -> int:
        """How many whole frames fit in so many samples."""
        return max(0, (samples - self.window) // self.hop + 1)

    def frames(self, samples: Samples) -> Frames:
        """A read-only (frames, window) view of (samples,) audio."""
        shape, step = (self.frame_count(len(samples)), self.window), samples.strides[0]
        return as_strided(samples, shape, (self.hop * step, step), writeable=False)

    def frame_power(self, frames: Frames) -> Frames:
        """(frames, bands) power of (frames, window) samples, each less its own mean."""
        bins, gains, starts = self._sparse_filters
        power = np.empty((len(frames), self.bands), np.float32)
        for first in range(0, len(frames), _BLOCK_FRAMES):
            block = frames[first : first + _BLOCK_FRAMES]
            block = block - block.sum(axis=1, keepdims=True) / np.float32(self.window)
            block *= self.weights
            spectrum = np.fft.rfft(block, self.fft)
            energy = spectrum.real**2 + spectrum.imag**2
            power[first : first + _BLOCK_FRAMES] = np.add.reduceat(
                energy[:, bins] * gains, starts, 1
            )
        return power

    def power(self, samples: Samples) -> Frames:
        """(frames, bands) power of (samples,) audio, with no padding at its edges."""
        return self.frame_power(self.frames(samples))


class Framer:
    """Cuts a stream into overlapping windows, whatever the chunks that it arrives in."""

    def __init__(self, window: int, hop: int) -> None:
        self._window, self._hop = window, hop
        self._pending: list[Samples] = []
        self._count = 0

    def feed(self, samples: Samples) -> list[Samples]:
        """The (window,) stretches that these samples complete."""
        self._pending.append(samples)
        self._count += len(samples)
        if self._count < self._window:
            return []
        held = np.concatenate(self._pending)
        starts = range(0, len(held) - self._window + 1, self._hop)
        self._pending = [held[len(starts) * self._hop :].copy()]
        self._count = len(self._pending[0])
        return [held[start : start + self._window] for start in starts]

    @property
    def rest(self) -> Samples:
        """The samples from the start of the next window on."""
        return np.concatenate([np.zeros(0, np.float32), *self._pending])

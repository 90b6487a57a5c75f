"""The 23-band front end, and what it can tell of the speech's level and of the noise."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.audio.pauses import loud_frames
from harken.audio.samples import Samples
from harken.features.deltas import deltas
from harken.features.mel import Frames, MelSpec

BANDS, CEPSTRA = 23, 13
RATES = (8_000, 16_000)
FRAMES_PER_SECOND = 100
Flags = NDArray[np.bool_]

COSINES = np.cos(np.pi / BANDS * np.outer(np.arange(CEPSTRA), np.arange(BANDS) + 0.5))
COSINES = (COSINES / np.linalg.norm(COSINES, axis=1, keepdims=True)).astype(np.float32)
"""The (CEPSTRA, BANDS) orthonormal cosine transform."""

MARGIN = 10
"""Blank frames around a recording, into which a word that was cut short can run."""

FLOOR = np.float32(1e-7)
_LOUDEST_FRAMES = 10
_LEAST_SNR = 4.0
# Taking noise for speech costs far more than the reverse, so most frames count as noise: all of
# the quietest share that are within a range of the very quietest.
_NOISE_SHARE = 0.7
_NOISE_RANGE = 50.0
_PAUSE_FRAMES = 30
_LEAST_NOISE_VARIANCE = np.array([[0.2], [0.02], [0.003]], np.float32)


@cache
def mel_spec(rate: int) -> MelSpec:
    """25 ms Hamming frames every 10 ms. At 8 kHz this is Aurora-2's front end."""
    hop = rate // FRAMES_PER_SECOND
    return MelSpec(rate, hop * 5 // 2, hop, rate * 32 // 1000, BANDS, 64, rate / 2, taper="hamming")


def band_power(samples: Samples, rate: int) -> Frames:
    """(frames, BANDS) power of (samples,) audio. A frame that runs into padding is all zeros."""
    spec = mel_spec(rate)
    frames, edge = spec.frames(samples), spec.hop // 2
    power = spec.frame_power(frames)
    for end in (frames[:, :edge], frames[:, -edge:]):
        power[(end == end[:, :1]).all(axis=1)] = 0
    return power


class Noise(NamedTuple):
    """The (BANDS,) log-mel mean, and the (3, CEPSTRA) variances of cepstra and their deltas."""

    mean: Frames
    variances: Frames


NO_NOISE = Noise(np.full(BANDS, -60, np.float32), np.zeros((3, CEPSTRA), np.float32))


@dataclass(frozen=True, eq=False)
class Heard:
    """A stretch of (frames, BANDS) power, at least one frame long, and its features.

    A frame of digital silence is `blank`. It says nothing of the speech or of the noise.
    """

    power: Frames

    @classmethod
    def of(cls, samples: Samples, rate: int, *, margin: int = 0) -> "Heard":
        """A whole clip, with margin blank frames on each side."""
        power = band_power(samples, rate)
        return cls(np.pad(power, ((margin, max(margin, not len(power))), (0, 0))))

    @cached_property
    def energy(self) -> Frames:
        """The (frames,) power in all bands."""
        return self.power @ np.ones(BANDS, np.float32)

    @cached_property
    def blank(self) -> Flags:
        """Which (frames,) are digital silence."""
        return self.energy < np.float32(1e-30)

    @property
    def loud(self) -> Flags:
        """Which (frames,) stand out from the rest."""
        return loud_frames(10 * np.log10(self.energy + np.float32(1e-30)))

    @cached_property
    def _rising(self) -> NDArray[np.intp]:
        """The frames that are not blank, from the quietest."""
        return self.energy.argsort()[np.count_nonzero(self.blank) :]

    @cached_property
    def pause(self) -> NDArray[np.intp]:
        """The frames that are taken to be noise alone. A clip with no pause has none."""
        energies = self.energy[self._rising[: int(_NOISE_SHARE * len(self._rising))]]
        if len(energies) < _PAUSE_FRAMES:
            return self._rising[:0]
        count = energies.searchsorted(_NOISE_RANGE * energies[len(energies) // 14])
        return self._rising[: count if count >= _PAUSE_FRAMES else 0]

    @cached_property
    def level(self) -> float:
        """The energy of the loudest frames. Noise alone is not raised to the level of speech."""
        loudest = self.energy[self._rising[-_LOUDEST_FRAMES:]]
        noise = float(self.energy[self.pause[len(self.pause) // 2]]) if len(self.pause) else 0.0
        return max(float(loudest.sum()) / len(loudest), _LEAST_SNR * noise) if len(loudest) else 1.0

    def log_mel(self, power: Frames) -> Frames:
        """(frames, BANDS) power as natural logs, relative to the level."""
        return np.log(power / np.float32(self.level) + FLOOR)

    @cached_property
    def statics(self) -> Frames:
        """The (frames, BANDS) log-mel. Blank frames repeat the nearest sound, to spare deltas."""
        statics = self.log_mel(self.power)
        if 0 < len(self._rising) < len(statics):
            return statics[_nearest(np.flatnonzero(~self.blank), len(statics))]
        return statics

    @cached_property
    def spectral(self) -> Frames:
        """The (frames, 2 * BANDS) statics and their deltas."""
        return np.hstack([self.statics, deltas(self.statics)])

    @cached_property
    def cepstral(self) -> Frames:
        """The (frames, 3 * CEPSTRA) cepstra, their deltas and the deltas of those."""
        cepstra = self.statics @ COSINES.T
        slopes = deltas(cepstra, reach=3)
        return np.concatenate([cepstra, slopes, deltas(slopes)], axis=1)

    @cached_property
    def noise(self) -> Noise:
        """The noise of the pause or, with none, a guess from the troughs of each band."""
        if not len(self._rising):
            return NO_NOISE
        if not len(self.pause):
            troughs = np.sort(self.statics[self._rising], axis=0)[len(self._rising) // 10]
            return Noise(troughs, np.tile(3 * _LEAST_NOISE_VARIANCE, CEPSTRA))
        share = np.full(len(self.pause), 1 / len(self.pause), np.float32)
        mean, quiet = share @ self.statics[self.pause], self.cepstral[self.pause]
        quiet[:, :CEPSTRA] -= COSINES @ mean
        variances = (share @ quiet**2).reshape(3, CEPSTRA)
        return Noise(mean, np.maximum(variances, _LEAST_NOISE_VARIANCE))


def _nearest(places: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """For each number below count, the nearest of the rising places."""
    return places[np.searchsorted((places[1:] + places[:-1]) // 2, np.arange(count))]

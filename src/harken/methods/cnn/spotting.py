"""From the scores of overlapping windows to sounds with a start and an end."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from harken.features.mel import Frames
from harken.methods.cnn.frontend import SILENCE, centring_weights

# A label's confidence is the mean of its best few windows, so one stray window stays low.
AGREEING_WINDOWS = 3
_GAP_FRAMES = 7
_DECIBEL = np.log(10) / 10
_STEADY_DB, _QUIET_DB = 6, 30


@dataclass(frozen=True)
class Sound:
    """Frames start to end, and each label's (AGREEING_WINDOWS, labels) best probabilities."""

    start: int
    end: int
    best: NDArray[np.float32]

    @property
    def confidences(self) -> NDArray[np.float32]:
        """(labels,) values from 0 to 1."""
        confidences: NDArray[np.float32] = self.best.mean(axis=0)
        return confidences

    @property
    def label(self) -> int:
        """The most confident label."""
        return int(self.confidences.argmax())

    def covered_by(self, other: "Sound") -> float:
        """The share of this sound's frames that the other has too."""
        common = min(self.end, other.end) - max(self.start, other.start)
        return max(common, 0) / (self.end - self.start)

    def joined(self, other: "Sound") -> "Sound":
        """One sound with the frames and the evidence of both."""
        best = np.sort(np.concatenate([self.best, other.best]), axis=0)[-AGREEING_WINDOWS:]
        return Sound(min(self.start, other.start), max(self.end, other.end), best)


def is_silent(window: Frames) -> bool:
    """Whether no band rises 10 dB above the rounding noise of 16-bit audio."""
    return bool(window.max() < SILENCE + 10 * _DECIBEL)


def sound_in(window: Frames, first_frame: int, probabilities: NDArray[np.float32]) -> Sound:
    """The loud stretch nearest the middle of a (frames, bands) window; all of a steady one."""
    level = np.log(np.exp(window).sum(axis=1))
    low, peak = np.quantile(level, 0.2), level.max()
    threshold = max(low + (peak - low) / 3, peak - _QUIET_DB * _DECIBEL)
    loud = np.flatnonzero((level >= threshold) | (peak - low < _STEADY_DB * _DECIBEL))
    stretches = np.split(loud, np.flatnonzero(np.diff(loud) > _GAP_FRAMES) + 1)
    weights = centring_weights(len(window)) * (level - level.min())
    chosen = max(stretches, key=lambda stretch: weights[stretch].sum())
    best = np.zeros((AGREEING_WINDOWS, len(probabilities)), np.float32)
    best[-1] = probabilities
    return Sound(first_frame + int(chosen[0]), first_frame + int(chosen[-1]) + 1, best)


class Spotter:
    """Joins the windows that heard one sound, and keeps the surer of two labels for it."""

    def __init__(self, frames: int, least_confidence: float) -> None:
        self._frames, self._least_confidence = frames, least_confidence
        self._open: list[Sound] = []
        self._last: Sound | None = None

    @property
    def is_busy(self) -> bool:
        """Whether a sound is still being heard."""
        return bool(self._open)

    def add(self, heard: Sound) -> None:
        """Take what one window heard."""
        for place, sound in enumerate(self._open):
            if sound.label == heard.label and heard.covered_by(sound):
                self._open[place] = sound.joined(heard)
                return
        self._open.append(heard)

    def finished(self, first_frame: float) -> list[Sound]:
        """The sounds that windows from this frame on can add little to, with no overlap."""
        done = []
        self._open.sort(key=lambda sound: sound.end)
        while self._open and self._is_past(self._open[0], first_frame):
            sound = self._open.pop(0)
            if self._stands(sound):
                start = max(sound.start, self._last.end if self._last else 0)
                self._last = replace(sound, start=start)
                done.append(self._last)
        return done

    def _is_past(self, sound: Sound, first_frame: float) -> bool:
        return first_frame > sound.end - min(sound.end - sound.start, self._frames) / 2

    def _stands(self, sound: Sound) -> bool:
        confidence, last = sound.confidences.max(), self._last
        rivals = [other for other in self._open if other.confidences.max() > confidence]
        if last and (sound.end <= last.end or sound.covered_by(last) > 0.5):
            return False
        is_beaten = any(sound.covered_by(rival) > 0.5 for rival in rivals)
        return bool(confidence >= self._least_confidence and not is_beaten and sound.end > 0)

"""Read the training clips, and make noisy copies of them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harken.audio.noise import pick_noise, scale_noise, synthetic_noise
from harken.audio.read import read_native
from harken.audio.samples import Samples, resample, tidy
from harken.data.clip import Clip
from harken.errors import HarkenError
from harken.methods.missing_data.frontend import RATES, mel_spec
from harken.methods.missing_data.level import p56_level
from harken.results import Progress, TakeProblem

MAX_TAKE_SECONDS = 60
_LEAST_FRAMES_A_WORD = 5
_SNR_DB = (-3.0, 18.0)
_SYNTHETIC_SHARE = 0.3
_SYNTHETIC_COUNT, _SYNTHETIC_SECONDS = 60, 4


class Take(NamedTuple):
    """The (samples,) audio of a clip, and the numbers of the labels said in it."""

    samples: Samples
    labels: tuple[int, ...]


class Takes(NamedTuple):
    """The usable takes at one rate, and what was wrong with the others."""

    labels: tuple[str, ...]
    rate: int
    usable: list[Take]
    problems: tuple[TakeProblem, ...]

    def counts(self) -> dict[str, int]:
        """How often each label is said."""
        said = Counter(label for take in self.usable for label in take.labels)
        return {name: said[label] for label, name in enumerate(self.labels)}


def read_takes(clips: Sequence[Clip], progress: Progress) -> Takes:
    """The clips at 16 kHz or, if any lacks the upper bands, at 8 kHz."""
    numbers = {label: n for n, label in enumerate(sorted({w for c in clips for w in c.words}))}
    if not numbers:
        raise HarkenError(
            f"{clips[0].path}: has no words in its transcript, nor has any other clip"
        )
    kept, problems = [], []
    for done, clip in enumerate(clips):
        progress("Reading", done, len(clips))
        samples, rate = read_native(clip.path)
        samples = tidy(samples)
        if problem := _problem(clip, samples, rate):
            problems.append(problem)
        else:
            own_rate = RATES[rate >= RATES[1]]
            kept.append((resample(samples, rate, own_rate), own_rate, clip.words))
    rate = min((own_rate for _, own_rate, _ in kept), default=RATES[1])
    usable = [
        Take(resample(s, own, rate), tuple(numbers[w] for w in words)) for s, own, words in kept
    ]
    takes = Takes(tuple(numbers), rate, usable, tuple(problems))
    for label, count in takes.counts().items():
        if not count:
            path = next(clip.path for clip in clips if label in clip.words)
            raise HarkenError(f'{path}: is silent or too short, and "{label}" has no usable take')
    return takes


def _problem(clip: Clip, samples: Samples, rate: int) -> TakeProblem | None:
    if len(samples) > MAX_TAKE_SECONDS * rate:
        raise HarkenError(
            f"{clip.path}: is longer than this method's limit of {MAX_TAKE_SECONDS} s; cut it"
        )
    if not samples.any():
        return TakeProblem(str(clip.path), "silent", "is silent, so it was left out")
    if len(samples) / rate < 0.03 + 0.01 * _LEAST_FRAMES_A_WORD * len(clip.words):
        return TakeProblem(str(clip.path), "odd", "is too short for its words, so it was left out")
    return None


class Noises:
    """Draws noise from the user's recordings, and from synthetic ones for variety."""

    def __init__(self, recordings: Sequence[Samples], rate: int, rng: np.random.Generator) -> None:
        self._recordings, self._rate, self._rng = recordings, rate, rng
        length = _SYNTHETIC_SECONDS * rate
        self._synthetic = [synthetic_noise(length, rate, rng) for _ in range(_SYNTHETIC_COUNT)]

    def copies(self, samples: Samples, count: int, *, margin: int = 0) -> list[Samples]:
        """Noisy copies of (samples,) audio, with margin frames of noise alone on each side."""
        level = p56_level(samples, self._rate)
        padded = np.pad(samples, margin * mel_spec(self._rate).hop)
        return [padded + self._noise(len(padded), level) for _ in range(count)]

    def _noise(self, length: int, level: float) -> Samples:
        is_own = self._recordings and self._rng.random() >= _SYNTHETIC_SHARE
        noise = pick_noise(self._recordings if is_own else self._synthetic, length, self._rng)
        return scale_noise(noise, level=level, snr_db=self._rng.uniform(*_SNR_DB))

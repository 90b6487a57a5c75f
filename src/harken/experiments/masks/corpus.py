"""Speech and noise, kept apart for the oracle: Aurora-2, or a stand-in mixed from other data."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from harken.audio.clips import load_clip
from harken.audio.noise import pick_noise, scale_noise
from harken.audio.pauses import FRAME_SECONDS, frame_levels, loud_frames
from harken.audio.read import read_audio
from harken.audio.samples import Samples
from harken.data import aurora
from harken.data.clip import Clip, clean_label, for_training, split_named
from harken.data.folders import read_noise, recordings_at
from harken.data.layouts import read_data
from harken.errors import HarkenError
from harken.methods.missing_data.level import p56_level

Snr = int | None
"""Decibels, or None for clean speech."""

SNRS: tuple[Snr, ...] = (None, 20, 15, 10, 5, 0, -5)
PAPER_RATE = 8_000
_TRAINING_SNRS, _TRAINING_COPIES = (20, 15, 10, 5, 0), 2
_MOST_SPLICED, _WORD_MARGIN_FRAMES, _EDGE_SECONDS = 7, 2, 0.25
_TEST_SHARE = 0.25


class Utterance(NamedTuple):
    """What is said, and the (samples,) speech and noise whose sum is heard."""

    words: tuple[str, ...]
    speech: Samples
    noise: Samples

    @property
    def noisy(self) -> Samples:
        """The (samples,) sum."""
        return self.speech + self.noise


@dataclass(frozen=True)
class Corpus:
    """Clean and noisy training speech, the noise in the latter, and the test set at any SNR."""

    source: str
    rate: int
    clean: list[Utterance]
    multi: list[Utterance]
    noises: list[Samples]
    test: Callable[[Snr], list[Utterance]]

    @property
    def labels(self) -> list[str]:
        """The words of the training set."""
        return sorted({word for utterance in self.clean for word in utterance.words})


def read_aurora(root: Path) -> Corpus:
    """Aurora-2's training sets and test set A. Noise is a noisy file less its clean twin."""
    clips, multi = aurora.read_aurora(root), aurora.read_multi_condition(root)
    clean, tests = for_training(clips), [clip for clip in clips if clip.split == "test"]
    if not (clean and multi and tests):
        raise HarkenError(f"{root}: needs Aurora-2's train/clean, train/multi and testa folders")

    def at(snr: Snr) -> list[Clip]:
        return [clip for clip in tests if aurora.condition(clip)[1] == snr]

    noisy = _parted(multi, clean)
    noises = [utterance.noise for utterance in noisy if utterance.noise.any()]
    return Corpus(
        "Aurora-2, test set A",
        PAPER_RATE,
        _parted(clean, clean),
        noisy,
        noises[:: 1 + len(noises) // 500],
        lambda snr: _parted(at(snr), at(None)),
    )


def _parted(noisy: Sequence[Clip], clean: Sequence[Clip]) -> list[Utterance]:
    utterances = []
    for clip, twin in zip(noisy, aurora.clean_twins(noisy, clean), strict=True):
        heard, speech = read_audio(clip.path, PAPER_RATE), read_audio(twin.path, PAPER_RATE)
        if len(heard) != len(speech):
            raise HarkenError(f"{clip.path}: is not as long as {twin.path}")
        utterances.append(Utterance(clip.words, speech, heard - speech))
    return utterances


@dataclass(frozen=True)
class StandIn:
    """How to mix a corpus from any data folder and a folder of noise.

    Only clips of `words` are used, if any are named. `takes` bounds the training clips of each
    speaker and label. Each test utterance is mixed `draws` times. `splice` joins single words.
    """

    data: Path
    noise: Path
    words: tuple[str, ...] = ()
    takes: int | None = None
    draws: int = 1
    splice: bool = True
    rate: int = PAPER_RATE
    seed: int = 0

    def build(self) -> Corpus:
        """The corpus. No speaker and no noise recording is in both training and test."""
        rng = np.random.default_rng(self.seed)
        training, testing = self._split_clips()
        clean, tests = self._utterances(training, rng), self._utterances(testing, rng)
        noises, test_noises = self._split_noise()
        multi = [
            mixed(utterance, noises, int(rng.choice(_TRAINING_SNRS)), self.rate, rng)
            for utterance in clean * _TRAINING_COPIES
        ]

        def test(snr: Snr) -> list[Utterance]:
            if snr is None:
                return tests
            own = np.random.default_rng([self.seed, snr + 100])
            return [mixed(each, test_noises, snr, self.rate, own) for each in tests * self.draws]

        return Corpus("a stand-in for Aurora-2", self.rate, clean, multi, noises, test)

    def _split_clips(self) -> tuple[list[Clip], list[Clip]]:
        wanted = {clean_label(word) for word in self.words}
        clips = [
            c for c in read_data(self.data) if c.words and (not wanted or {*c.words} <= wanted)
        ]
        if missing := wanted - {word for clip in clips for word in clip.words}:
            raise HarkenError(f'{self.data}: has no clip of "{min(missing)}" and the other words')
        if phrase := next((c for c in clips if " " in (c.label or "")), None):
            raise HarkenError(f"{phrase.path}: its label is several words; choose with --words")
        training, testing = for_training(clips), [c for c in clips if c.split == "test"]
        if not testing:
            speakers = sorted({clip.speaker for clip in training if clip.speaker})
            held_out = set(speakers[int(len(speakers) * (1 - _TEST_SHARE)) :])
            testing = [clip for clip in training if clip.speaker in held_out]
        tested = {clip.speaker for clip in testing} - {None}
        groups = _grouped(
            [clip for clip in training if clip.speaker not in tested],
            lambda c: (c.speaker, c.label),
        )
        training = [clip for group in groups for clip in group[: self.takes]]
        if not training or not testing:
            raise HarkenError(f"{self.data}: needs a test split, or at least two named speakers")
        if new := {w for c in testing for w in c.words} - {w for c in training for w in c.words}:
            raise HarkenError(f'{self.data}: no training speaker says "{min(new)}"')
        return training, testing

    def _split_noise(self) -> tuple[list[Samples], list[Samples]]:
        """By a test folder or, with none, by holding out the last recordings."""
        files = recordings_at(self.noise)
        held_out = [
            f for f in files if f.parent != self.noise and split_named(f.parent.name) == "test"
        ]
        held_out = held_out or files[int(len(files) * (1 - _TEST_SHARE)) :]
        training, testing = (
            [recording for file in chosen for recording in read_noise(file, self.rate)]
            for chosen in ([file for file in files if file not in held_out], held_out)
        )
        if not training or not testing:
            raise HarkenError(f"{self.noise}: needs some noise to train on and other noise to test")
        return training, testing

    def _utterances(self, clips: list[Clip], rng: np.random.Generator) -> list[Utterance]:
        spoken = []
        for group in _grouped(clips, lambda clip: clip.speaker):
            singles = [clip for clip in group if self.splice and clip.label is not None]
            whole = [clip for clip in group if not self.splice or clip.label is None]
            spoken += [(clip.words, load_clip(clip.path, self.rate)) for clip in whole]
            order = rng.permutation(len(singles))
            ends = rng.integers(1, _MOST_SPLICED + 1, len(singles)).cumsum()
            strings = np.split(order, ends[ends < len(singles)]) if singles else []
            spoken += [self._spliced([singles[i] for i in string]) for string in strings]
        return [Utterance(words, speech, np.zeros_like(speech)) for words, speech in spoken]

    def _spliced(self, clips: list[Clip]) -> tuple[tuple[str, ...], Samples]:
        """The words with next to no pause, and faint hiss around them as in a real recording."""
        parts = [
            trimmed(load_clip(c.path, self.rate), self.rate, _WORD_MARGIN_FRAMES) for c in clips
        ]
        speech = np.pad(np.concatenate(parts), round(_EDGE_SECONDS * self.rate))
        hiss = np.random.default_rng(len(speech)).standard_normal(len(speech), np.float32)
        speech += scale_noise(hiss, level=p56_level(speech, self.rate), snr_db=55)
        return tuple(word for clip in clips for word in clip.words), speech


def _grouped(clips: Sequence[Clip], key: Callable[[Clip], object]) -> list[list[Clip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[key(clip)].append(clip)
    return list(groups.values())


def trimmed(samples: Samples, rate: int, margin: int = 0) -> Samples:
    """The loud part of (samples,) audio, with so many frames of 20 ms on each side."""
    loud, size = (
        np.flatnonzero(loud_frames(frame_levels(samples, rate))),
        round(rate * FRAME_SECONDS),
    )
    if not len(loud):
        return samples
    return samples[max(0, loud[0] - margin) * size : (loud[-1] + 1 + margin) * size]


def mixed(
    clean: Utterance, noises: Sequence[Samples], snr: int, rate: int, rng: np.random.Generator
) -> Utterance:
    """The utterance with a stretch of noise snr decibels below its active speech level."""
    noise = pick_noise(noises, len(clean.speech), rng)
    return clean._replace(noise=scale_noise(noise, level=p56_level(clean.speech, rate), snr_db=snr))

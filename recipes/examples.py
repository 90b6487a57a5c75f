"""Short stretches of aligned speech, spoiled as rooms, microphones and noise would spoil them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from harken.audio.noise import pick_noise, reverberate, scale_noise, synthetic_noise
from harken.audio.pauses import active_level
from harken.audio.read import read_audio
from harken.audio.samples import Samples, resample, rms
from harken.data.folders import audio_files, read_noise
from harken.features.mel import Frames, MelSpec
from harken.methods.fewshot.frontend import MEL, RATE
from recipes.alignments import SILENCE, Aligned


@cache
def speech(path: Path) -> Samples:
    return read_audio(path, RATE)


@cache
def stretched(hop: int) -> MelSpec:
    """A shorter hop slows speech down, and leaves its pitch."""
    return replace(MEL, hop=hop)


def synthetic_music(length: int, rng: np.random.Generator) -> Samples:
    """Plucked and held notes with random overtones, and drum hits."""
    music = np.zeros(length, np.float32)
    for _ in range(1 + int(rng.uniform(2, 10) * length / RATE)):
        start = rng.integers(length)
        time = (
            np.arange(min(length - start, int(RATE * rng.uniform(0.1, 1.5))), dtype=np.float32)
            / RATE
        )
        pitch, slope = 65 * 2 ** (rng.integers(60) / 12), rng.uniform(0.3, 2)
        phase = 2 * np.pi * pitch * (time + rng.uniform(0, 4e-4) * np.sin(35 * time))
        overtones = range(1, min(12, int(7500 / pitch)) + 1)
        note = sum(
            np.float32(rng.random() / k**slope) * np.sin(np.float32(k) * phase.astype(np.float32))
            for k in overtones
        )
        decay = rng.uniform(0, 8)
        if rng.random() < 0.2:
            note, decay = synthetic_noise(len(time), RATE, rng), rng.uniform(10, 60)
        music[start : start + len(time)] += (
            note / (rms(note) + 1e-9) * np.exp(-decay * time) * rng.random()
        )
    return music


class Spoiler:
    """Adds the rooms and noise of the training splits, babble, and synthetic noise and music."""

    def __init__(
        self, data: Path, talk: list[Aligned], rng: np.random.Generator, *, half: int = 1
    ) -> None:
        self.rng = rng
        self.noise = read_noise(data / "noise/train", RATE)[half::2]
        self.rooms = [read_audio(path, RATE) for path in audio_files(data / "rooms/train")[half::2]]
        read = [speech(a.clip.path) for a in talk[::7] if len(a.states) > 400]
        self.talk = [samples / rms(samples) for samples in read]
        self.music = [synthetic_music(5 * RATE, rng) for _ in range(60)]

    def background(self, length: int) -> Samples:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.3:
            return self.colour(pick_noise(self.noise, length, rng))
        if kind < 0.55:
            return self.colour(
                sum(pick_noise(self.talk, length, rng) for _ in range(rng.integers(3, 12)))
            )
        if kind < 0.7:
            return pick_noise(self.music, length, rng)
        return synthetic_noise(length, RATE, rng)

    def colour(self, samples: Samples) -> Samples:
        """The audio through a random microphone."""
        size = 1 << len(samples).bit_length()
        octaves = np.log2(np.maximum(np.fft.rfftfreq(size, 1 / RATE), 60) / 60)
        decibels = (
            np.interp(octaves, np.arange(9), self.rng.normal(0, 3, 9))
            + self.rng.normal(0, 1.5) * octaves
        )
        gains = (10 ** (decibels / 20)).astype(np.float32)
        return np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)]

    def spoil(self, samples: Samples, *, snr_db: float) -> Samples:
        rng = self.rng
        if rng.random() < 0.3:
            samples = reverberate(samples, self.rooms[rng.integers(len(self.rooms))])
        samples = self.colour(samples)
        noise = scale_noise(
            self.background(len(samples)), level=active_level(samples, RATE), snr_db=snr_db
        )
        samples = samples + noise
        if rng.random() < 0.12:
            samples = resample(resample(samples, RATE, 8000), 8000, RATE)
        return samples


def examples(
    aligned: list[Aligned], spoiler: Spoiler
) -> Iterator[tuple[Frames, NDArray[np.int16]]]:
    """For ever: (2 * steps, 80) mel power, and the (steps,) phone state at each step."""
    rng = spoiler.rng
    chances = np.array([len(a.words) + 2.0 for a in aligned])
    while True:
        for choice in rng.choice(len(aligned), 1000, p=chances / chances.sum()):
            samples, states = _stretch_of(aligned[choice], rng)
            speed = float(np.exp(rng.uniform(-0.15, 0.2)))
            samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
            snr_db = rng.uniform(20, 60) if rng.random() < 0.25 else rng.uniform(-4, 18)
            hop = int(rng.uniform(105, 175) / speed)
            mel = stretched(hop).power(spoiler.spoil(samples, snr_db=snr_db))[:400]
            centres = (np.arange(len(mel) // 2) * 2 * hop + hop // 2) * speed / MEL.hop
            if len(centres) >= 10:
                yield (
                    mel[: 2 * len(centres)],
                    states[np.minimum(centres.round().astype(int), len(states) - 1)],
                )


def _stretch_of(aligned: Aligned, rng: np.random.Generator) -> tuple[Samples, NDArray[np.int16]]:
    """A few words, each side of which is either the speech that was there or silence."""
    audio, words = speech(aligned.clip.path), aligned.words
    first = rng.integers(len(words))
    start, wanted = words[first][1], rng.uniform(30, 130)
    end = next((end for _, _, end in words[first:] if end - start >= wanted), words[-1][2])
    before, after = rng.integers(3, 35, 2)
    keep_before = before if rng.random() < 0.3 or first == 0 else 0
    keep_after = after if rng.random() < 0.3 or end == words[-1][2] else 0
    low, high = max(start - keep_before, 0), min(end + keep_after, len(audio) // MEL.hop)
    padding = np.array([before - (start - low), after - (high - end)])
    samples = audio[low * MEL.hop : high * MEL.hop].copy()
    fade = np.linspace(0, 1, MEL.hop, dtype=np.float32)
    samples[: MEL.hop] *= fade
    samples[-MEL.hop :] *= fade[::-1]
    states = np.pad(aligned.states[low:high], padding, constant_values=SILENCE)
    return np.pad(samples, padding * MEL.hop), states

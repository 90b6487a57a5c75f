import shutil

import numpy as np
import pytest

import harken
from harken.audio.clips import load_clip
from harken.audio.pauses import bursts
from harken.audio.write import write_wav
from harken.cli.demo import RECORDINGS

RATE = 16_000
COMMANDS = RECORDINGS / "commands"


@pytest.fixture(scope="session")
def model():
    return harken.train(COMMANDS, encoder="tiny")


@pytest.fixture(scope="session")
def say():
    """A synthetic command with no silence around it, by a voice that the model has not heard."""

    def say(label, take=1, split="test"):
        samples = load_clip(COMMANDS / split / label / f"synthetic-{take}.opus", RATE)
        spans = bursts(samples, RATE, pause_seconds=1)
        return samples[spans[0][0] : spans[-1][1]]

    return say


@pytest.fixture(scope="session")
def room():
    """Joins audio and seconds of pause, over faint hiss."""

    def room(*parts):
        pieces = [np.zeros(round(p * RATE)) if isinstance(p, int | float) else p for p in parts]
        samples = np.concatenate(pieces)
        return (samples + np.random.default_rng(0).normal(0, 1e-3, len(samples))).astype(np.float32)

    return room


@pytest.fixture
def takes(tmp_path):
    """A copy of the training folder, to spoil."""
    return shutil.copytree(COMMANDS / "train", tmp_path / "takes")


def siren(seconds, rng):
    time = np.arange(round(seconds * RATE)) / RATE
    pitch = rng.uniform(800, 1000) + 300 * np.sin(rng.uniform(9, 14) * time + rng.uniform(0, 6))
    return (
        0.2 * np.sin(2 * np.pi * np.cumsum(pitch) / RATE) + rng.normal(0, 2e-3, len(time))
    ).astype(np.float32)


def rattle(seconds, rng):
    clicks = (rng.random(round(seconds * RATE)) < 0.002) * rng.normal(0, 0.3, round(seconds * RATE))
    ring = np.exp(-np.arange(200) / 30) * np.sin(np.arange(200) * rng.uniform(1.1, 1.3))
    return (np.convolve(clicks, ring, "same") + rng.normal(0, 2e-3, len(clicks))).astype(np.float32)


@pytest.fixture(scope="session")
def sounds():
    return {"siren": siren, "rattle": rattle}


@pytest.fixture(scope="session")
def mixed_model(tmp_path_factory, sounds):
    """The commands, and two synthetic sounds with no order in time."""
    folder = shutil.copytree(COMMANDS / "train", tmp_path_factory.mktemp("mixed") / "takes")
    for label, make in sounds.items():
        for take in range(5):
            write_wav(folder / label / f"{take}.wav", make(3.5, np.random.default_rng(take)), RATE)
    return harken.train(folder, encoder="tiny")

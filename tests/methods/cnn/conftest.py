import numpy as np
import pytest

import harken
from harken.audio.write import write_wav

RATE = 16_000
PITCHES = {
    "dip": [1500, 600, 1000],
    "hum": [400, 400, 400],
    "whistle": [2500, 3000, 4500],
}


def _take(label, seed, seconds=1.0, length=0.45):
    rng = np.random.default_rng(seed)
    count = round(length * rng.uniform(0.9, 1.1) * RATE)
    hertz = np.interp(np.linspace(0, 2, count), [0, 1, 2], PITCHES[label]) * rng.uniform(0.95, 1.05)
    sound = 0.2 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE) * np.linspace(1, 0.2, count)
    audio = rng.normal(0, 3e-4, round(seconds * RATE))
    start = (len(audio) - count) // 2
    audio[start : start + count] += sound
    return audio.astype(np.float32)


def _write_takes(root, count, labels=tuple(PITCHES), **shape):
    for label in labels:
        for seed in range(count):
            write_wav(root / label / f"{seed}.wav", _take(label, seed, **shape), RATE)
    return root


@pytest.fixture(scope="session")
def take():
    """A synthetic 16 kHz recording with one sound in its middle."""
    return _take


@pytest.fixture(scope="session")
def write_takes():
    return _write_takes


@pytest.fixture(scope="session")
def takes(tmp_path_factory):
    return _write_takes(tmp_path_factory.mktemp("takes"), 16)


@pytest.fixture(scope="session")
def model(takes):
    pytest.importorskip("torch")
    return harken.train(takes, method="cnn", epochs=60)

"""Synthetic words: a buzz whose two resonances glide, with a little room hiss around it."""

import numpy as np

from harken.audio.write import write_wav

RATE = 8000
GLIDES = {
    "one": ((300, 800), (2300, 1200)),
    "two": ((800, 300), (1100, 2400)),
    "three": ((500, 500), (3000, 1600)),
    "untaught": ((1500, 250), (3500, 3400)),
}
WORDS = ["one", "three", "two"]


def word(name, rng, rate=RATE):
    count = round(rng.uniform(0.33, 0.42) * rate)
    pitches = rng.uniform(95, 130) * np.arange(1, 30)[:, None]
    tracks = [np.linspace(*ends, count) * rng.uniform(0.96, 1.04) for ends in GLIDES[name]]
    gains = sum(1 / (1 + ((pitches - track) / 120) ** 2) for track in tracks)
    phases = 2 * np.pi * (pitches * np.arange(count) / rate + rng.random(pitches.shape))
    return 0.05 * (gains * np.sin(phases)).sum(axis=0) * np.hanning(count) ** 0.3


def say(*names, seed=0, pause=0.3, between=0.05, snr=50, rate=RATE):
    rng = np.random.default_rng(seed)
    parts = [part for n in names for part in (np.zeros(round(between * rate)), word(n, rng, rate))]
    samples = np.pad(np.concatenate([np.zeros(0), *parts[1:]]), round(pause * rate))
    return (samples + 0.05 * 10 ** (-snr / 20) * rng.standard_normal(len(samples))).astype("f4")


def write_takes(root, takes=6, **options):
    for name in WORDS:
        for take in range(takes):
            samples = say(name, seed=1000 + take, **options)
            write_wav(root / name / f"{take}.wav", samples, options.get("rate", RATE))
    return root


def write_aurora(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(np.round(samples * 32767).astype(">i2").tobytes())

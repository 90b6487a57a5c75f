"""A stand-in model that hears tones, for testing what is built on streams.

Run as a script, it is the `harken` command, with a model named `a,b` having the labels a and b.
"""

import subprocess
import sys

import numpy as np

import harken.model
from harken.features.mel import Framer
from harken.methods.base import Recognizer
from harken.results import Word

RATE, FRAME = 16_000, 320
PITCHES = {"on": 500, "off": 1000, "sleep": 1500, "wake up": 2000, "قف/../x": 2500}
COMMAND = [sys.executable, __file__]


def say(*labels, rate=RATE, pause=0.5):
    """Each label as 0.3 s of its tone, with a pause before it and after the last."""
    quiet, times = np.zeros(round(pause * rate)), np.arange(round(0.3 * rate)) / rate
    tones = [0.3 * np.sin(2 * np.pi * PITCHES[label] * times) for label in labels]
    return np.concatenate([*(p for tone in tones for p in (quiet, tone)), quiet]).astype("f4")


def pcm(samples):
    return np.round(samples * 32767).astype("<i2").tobytes()


def tone_model(*labels, language=None):
    return harken.model.Model("tones", Tones(labels or tuple(PITCHES)), language=language)


def harken_command(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=60, **options)


class Tones(Recognizer):
    sample_rate = RATE

    def __init__(self, labels):
        self.labels = labels

    def listener(self, options):
        return ToneListener(self.labels, options)

    probabilities = store = describe = None


class ToneListener:
    CONFIDENCE = 0.8

    def __init__(self, labels, options):
        self.by_pitch = {PITCHES[label]: label for label in labels}
        self.passes = not options.reject or 1 - options.sensitivity <= self.CONFIDENCE
        self.framer, self.frames, self.pitches = Framer(FRAME, FRAME), 0, []

    def feed(self, samples):
        heard = []
        for frame in self.framer.feed(samples):
            if frame.std() > 0.05:
                self.pitches.append(np.abs(np.fft.rfft(frame)).argmax() * RATE // FRAME)
            else:
                heard += self.flush()
            self.frames += 1
        return heard

    def flush(self):
        pitches, self.pitches = self.pitches, []
        label = self.by_pitch.get(np.median(pitches)) if pitches and self.passes else None
        start, end = (self.frames - len(pitches)) * FRAME / RATE, self.frames * FRAME / RATE
        return [(Word(label, start, end, self.CONFIDENCE),)] if label else []


if __name__ == "__main__":
    from harken.cli.main import main

    harken.model.load = lambda path: tone_model(
        *(() if path.name == "all" else path.name.split(","))
    )
    main()

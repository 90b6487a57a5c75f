"""A whole stand-in method that tells tones apart, in the place of fewshot, with no encoder.

The nth label is the nth of `tones.PITCHES`. A word's confidence is 0.8.
"""

import sys
from collections import Counter

import numpy as np

from harken.audio.write import write_wav
from harken.data.clip import for_training
from harken.methods.base import Stored
from harken.model import METHODS, Model
from harken.results import Estimate, TakeProblem, TrainingReport
from tests.tones import PITCHES, RATE, ToneListener, Tones, say


class StorableTones(Tones):
    def __init__(self, labels, pitches):
        self.labels, self.pitches = labels, pitches

    def probabilities(self, samples):
        power = np.abs(np.fft.rfft(samples, RATE))[self.pitches] ** 2 + 1e-9
        return (power / power.sum()).astype(np.float32)

    def listener(self, options):
        listener = ToneListener((), options)
        listener.by_pitch = dict(zip(self.pitches.tolist(), self.labels, strict=True))
        return listener

    def store(self):
        return Stored({"rate": RATE}, {"pitches": self.pitches})

    def describe(self):
        return {"tones": len(self.labels)}


def restore(labels, stored):
    return StorableTones(labels, stored.array("pitches", np.int64, len(labels)))


def train(clips, options):
    takes = Counter(clip.label for clip in for_training(clips))
    problem = TakeProblem(str(clips[0].path), "clipped", "it is clipped")
    notes = (f"background: {[path.name for path in options.background]}",)
    report = TrainingReport(takes, (Estimate(3, 4, "by take"),), (problem,), (), notes)
    return StorableTones(tuple(takes), np.array([PITCHES[label] for label in takes])), report


def model(*labels):
    pitches = np.array(list(PITCHES.values())[: len(labels)], np.int64)
    return Model("fewshot", StorableTones(labels, pitches))


def record(path, *labels, pause=0.2):
    write_wav(path, say(*labels, pause=pause), RATE)
    return path


def install(setitem=dict.__setitem__):
    setitem(METHODS, "fewshot", __name__)
    for entry in ("train", "recognizer"):
        setitem(sys.modules, f"{__name__}.{entry}", sys.modules[__name__])

"""Test accuracy of cnn models that `harken.train` makes, run as ONNX.

    python benchmarks/cnn_accuracy.py words SPEECH_COMMANDS --labels left right
    python benchmarks/cnn_accuracy.py folds URBANSOUND8K --recipe paper
    python benchmarks/cnn_accuracy.py takes ARABIC_COMMANDS --epochs 30 --init city.harken

Each run prints one line of JSON.
"""

import argparse
import json
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import harken
from harken.data.clip import Clip
from harken.data.layouts import read_data

TAKES = 20
Trial = tuple[str, list[Clip]]


def words(clips: list[Clip], seed: int) -> Iterator[Trial]:
    """The data's own splits."""
    yield "test", clips


def folds(clips: list[Clip], seed: int) -> Iterator[Trial]:
    """Test on each fold, validate on the next, and train on the rest."""
    present = sorted({clip.fold for clip in clips})
    for fold, after in zip(present, [*present[1:], present[0]], strict=True):
        splits = {fold: "test", after: "validation"}
        yield f"fold{fold}", [replace(clip, split=splits.get(clip.fold, "train")) for clip in clips]


def takes(clips: list[Clip], seed: int) -> Iterator[Trial]:
    """TAKES random clips of each label, and a random third of the speakers held out to test."""
    rng, speakers = np.random.default_rng(seed), sorted({clip.speaker for clip in clips})
    unseen = set(rng.choice(speakers, len(speakers) // 3, replace=False))
    chosen = [replace(clip, split="test") for clip in clips if clip.speaker in unseen]
    for label in sorted({clip.label for clip in clips}):
        own = [clip for clip in clips if clip.label == label and clip.speaker not in unseen]
        chosen += [replace(own[n], split="train") for n in rng.choice(len(own), TAKES, False)]
    yield "test", chosen


def main() -> None:
    protocols = {protocol.__name__: protocol for protocol in (words, folds, takes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("protocol", choices=protocols)
    parser.add_argument("data", type=Path)
    parser.add_argument("--labels", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--only", help="run just this trial, such as fold10")
    parser.add_argument("--save", type=Path, help="a folder for the models")
    for name, kind in {"arch": str, "recipe": str, "epochs": int, "init": Path}.items():
        parser.add_argument(f"--{name}", type=kind)
    given = parser.parse_args()
    options = {name: getattr(given, name) for name in ("arch", "recipe", "epochs", "init")}
    clips = [c for c in read_data(given.data) if not given.labels or c.label in given.labels]
    for seed in given.seeds:
        for name, trial in protocols[given.protocol](clips, seed):
            if given.only not in (None, name):
                continue
            started = time.process_time()
            model = harken.train(trial, method="cnn", seed=seed, **options)
            seconds = time.process_time() - started
            if given.save:
                model.save(given.save / f"{name}-seed{seed}.harken")
            test = [clip for clip in trial if clip.split == "test"]
            errors = sum(model.classify(clip.path).label != clip.label for clip in test)
            facts = {key: model.info()[key] for key in ("arch", "recipe", "epochs")}
            score = {
                "errors": errors,
                "clips": len(test),
                "accuracy": 100 * (1 - errors / len(test)),
            }
            held = [(estimate.correct, estimate.total) for estimate in model.report.estimates]
            line = {"trial": name, "seed": seed, **facts, **score, "validation": held}
            print(json.dumps(line | {"cpu_seconds": round(seconds)}), flush=True)


if __name__ == "__main__":
    main()

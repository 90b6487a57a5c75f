"""CPU time of decoding with no oracle, and of the SVM bank beside separate LIBSVM models.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/missing_data_speed.py CORPORA

CORPORA holds arabic_commands and noise.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from sklearn.svm import SVC

from harken.experiments.masks.corpus import StandIn
from harken.experiments.masks.systems import Systems
from harken.methods.missing_data.svm import MOST_FRAMES, Machines

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
RATE, CHUNK, STATES_TIMED, FRAMES_PREDICTED = 16_000, 1280, 10, 500
Value = TypeVar("Value")


def timed(work: Callable[..., Value], *arguments: object) -> tuple[Value, float]:
    """The result, and the CPU seconds that it took."""
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def decoding(corpora: Path, words: tuple[str, ...]) -> None:
    """Print times real time from samples to words, on spliced words at 5 dB."""
    corpus = StandIn(corpora / "arabic_commands", corpora / "noise", words, 2, rate=RATE).build()
    model, seconds = timed(lambda: Systems(corpus).missing_data)
    clips = [utterance.noisy for utterance in corpus.test(5)[::6]]
    audio = np.concatenate(clips)

    def live() -> None:
        stream = model.stream(RATE)
        for start in range(0, len(audio), CHUNK):
            stream.feed(audio[start : start + CHUNK])

    ways = {
        "recognize": lambda: model.recognize(audio, sample_rate=RATE),
        "stream in 80 ms chunks": live,
        "classify": lambda: [model.classify(clip, sample_rate=RATE) for clip in clips],
    }
    print(f"{len(model.labels)} words, {model.info()['states']} states, trained in {seconds:.0f} s")
    for name, way in ways.items():
        median = np.median([timed(way)[1] for _ in range(3)])
        print(f"  {name}: {len(audio) / RATE / median:.0f}x real time")


def separate_fit(frames: np.ndarray, mask: np.ndarray) -> dict[int, SVC]:
    """One LIBSVM model for each band that has both classes."""
    mixed = np.flatnonzero(mask.any(axis=0) & ~mask.all(axis=0))
    return {band: SVC(gamma=1 / frames.shape[1]).fit(frames, mask[:, band]) for band in mixed}


def separate_predict(models: dict[int, SVC], frames: np.ndarray) -> np.ndarray:
    """The (frames, models) decisions."""
    return np.array([model.predict(frames) for model in models.values()]).T


def svms(corpora: Path) -> None:
    """Print both sides' times on evenly spaced states, and how often their decisions agree."""
    systems = Systems(StandIn(corpora / "arabic_commands", corpora / "noise", DIGITS, 5).build())
    cues, mask, states = systems.svm_frames
    cues = (cues - cues.mean(axis=0)) / cues.std(axis=0)
    Machines.fit(cues[:100], mask[:100])
    seconds, agreed = np.zeros(4), []
    for state in np.linspace(0, states.max() - 3, STATES_TIMED).astype(int):
        own = np.flatnonzero(states == state)
        learned, others = own[:MOST_FRAMES], cues[:: len(cues) // FRAMES_PREDICTED]
        ours, our_fit = timed(Machines.fit, cues[learned], mask[learned])
        theirs, their_fit = timed(separate_fit, cues[learned], mask[learned])
        margins, our_use = timed(ours.margins, others)
        decisions, their_use = timed(separate_predict, theirs, others)
        seconds += our_fit, their_fit, our_use, their_use
        agreed.append(np.mean((margins[:, list(theirs)] > 0) == decisions))
    for name, (ours, theirs) in zip(("train", "predict"), seconds.reshape(2, 2), strict=True):
        print(f"SVMs {name}: {ours:.3f} s, LIBSVM {theirs:.2f} s, {theirs / ours:.0f}x")
    print(f"Decisions agree: {np.mean(agreed):.3%}")


if __name__ == "__main__":
    for vocabulary in (DIGITS, ()):
        decoding(Path(sys.argv[1]), vocabulary)
    svms(Path(sys.argv[1]))

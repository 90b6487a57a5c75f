"""A corpus as one array of features, kept on disk for the next experiment."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harken.data.clip import Clip
from harken.errors import naming
from harken.files import replacing
from harken.methods.cnn.frontend import MEL, Windows, best_window, fitting_frames, seconds_of
from harken.methods.cnn.job import Examples
from harken.methods.cnn.reading import label_of, read_features
from harken.results import Progress

Rows = NDArray[np.intp]
"""Places of clips in a corpus."""


@dataclass(frozen=True)
class Corpus:
    """(clips, frames, bands) features, the (clips,) labels, and the length of all the audio."""

    windows: Windows
    labels: NDArray[np.str_]
    hours: float

    @cached_property
    def digest(self) -> str:
        """A hash that changes with any clip or label."""
        return (
            hashlib.sha256(self.windows.data).hexdigest()
            + hashlib.sha256(self.labels.data).hexdigest()
        )

    def classes(self, rows: Rows) -> list[str]:
        """The labels among the rows, in order."""
        return sorted(set(self.labels[rows].tolist()))

    def examples(self, rows: Rows, classes: Sequence[str]) -> Examples:
        """The rows, with each label as its place among the classes, or -1."""
        places = {label: place for place, label in enumerate(classes)}
        targets = [places.get(label, -1) for label in self.labels[rows].tolist()]
        return Examples(self.windows[rows], np.array(targets, np.int64))


def load_corpus(clips: Sequence[Clip], cache: Path, *, at_least: int, progress: Progress) -> Corpus:
    """The clips' features, from the cache folder if the files have not changed."""
    labels = np.array([label_of(clip) for clip in clips])
    stamp = hashlib.sha256(repr(MEL).encode())
    for clip in clips:
        with naming(clip.path):
            stat = clip.path.stat()
        stamp.update(repr((clip.path.name, stat.st_size, stat.st_mtime_ns)).encode())
    path = cache / f"{stamp.hexdigest()[:16]}.npz"
    if path.is_file():
        with np.load(path) as saved:
            windows = saved["windows"]
            if windows.shape[1] == max(saved["natural"], at_least):
                return Corpus(windows, labels, float(saved["hours"]))
    features = read_features(clips, progress)
    frames = fitting_frames(features, at_least=at_least)
    windows = np.stack([best_window(clip, frames) for clip in features])
    hours = sum(seconds_of(len(clip)) - MEL.window / MEL.rate for clip in features) / 3600
    with replacing(path) as file:
        np.savez(file, windows=windows, natural=fitting_frames(features, at_least=1), hours=hours)
    return Corpus(windows, labels, hours)


def rows_where(chosen: Sequence[bool]) -> Rows:
    """The places that are true."""
    return np.flatnonzero(chosen)


def subset(corpus: Corpus, rows: Rows, *, percent: int, seed: int) -> Rows:
    """A random share of each label's rows, with at least one of each."""
    rng, chosen = np.random.default_rng([seed, percent]), []
    for label in corpus.classes(rows):
        own = rows[corpus.labels[rows] == label]
        chosen.append(rng.choice(own, max(round(len(own) * percent / 100), 1), replace=False))
    return np.sort(np.concatenate(chosen))

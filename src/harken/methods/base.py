"""What a method gives to `Model`.

A method is a package with two entry points:

    train.train(clips: Sequence[Clip], options: TrainOptions) -> tuple[Recognizer, TrainingReport]
    recognizer.restore(labels: tuple[str, ...], stored: Stored) -> Recognizer

`train` gets the clips of every split, and learns only from `for_training(clips)`. `restore` gets
untrusted data: it raises KeyError, TypeError or ValueError if that does not fit together.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.decode.grammar import Grammar
from harken.errors import HarkenError
from harken.results import Progress, Word, no_progress

DEFAULT_SENSITIVITY = 0.5


@dataclass(frozen=True)
class Stored:
    """A recognizer as plain data: JSON settings and arrays. An ONNX graph is a uint8 array."""

    settings: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def array(self, name: str, dtype: type[np.generic], *shape: int | None) -> NDArray[Any]:
        """The named array, which must be finite and of this type and shape. None is any size."""
        array = self.arrays[name]
        sizes_fit = all(want in (None, size) for want, size in zip(shape, array.shape, strict=True))
        is_finite = array.dtype.kind != "f" or np.isfinite(array).all()
        if array.dtype != dtype or not sizes_fit or not is_finite:
            raise ValueError(f"array {name} has the wrong type, shape or values")
        return array


@dataclass(frozen=True)
class ListenOptions:
    """What a stream listens for.

    With reject, a word is given out only if its confidence is at least 1 - sensitivity.
    With no grammar, any label may come at any time.
    """

    grammar: Grammar | None = None
    reject: bool = True
    sensitivity: float = DEFAULT_SENSITIVITY


class Listener(Protocol):
    """One stream at the model's rate. Its words and times do not depend on the chunking.

    It gives out utterances: sentences of the grammar or, with none, runs of words.
    """

    def feed(self, samples: Samples) -> list[tuple[Word, ...]]:
        """The utterances that these (samples,) make final."""

    def flush(self) -> list[tuple[Word, ...]]:
        """The remaining utterances. Nothing is fed after this."""


class Recognizer(ABC):
    """A trained method. It holds no state of a stream, so threads can share it."""

    labels: tuple[str, ...]
    sample_rate: int

    @abstractmethod
    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """(labels,) probabilities for one (samples,) clip of any length, even none."""

    @abstractmethod
    def listener(self, options: ListenOptions) -> Listener:
        """A new stream."""

    @abstractmethod
    def store(self) -> Stored:
        """All that `restore` needs, apart from the labels."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """A few JSON facts for `harken info`."""

    def export(self) -> bytes:
        """An ONNX graph from `audio` [1, samples] to `probabilities` [1, labels]."""
        raise HarkenError("only fewshot and cnn models can be exported")

    def with_mask(self, mask: Any) -> "Recognizer":
        """The same recognizer, trusting the spectrogram cells that mask chooses."""
        raise HarkenError("mask= is only for missing-data models")


@dataclass(frozen=True)
class TrainOptions:
    """The options of `harken.train`. None leaves the choice to the method."""

    noise: Path | None = None
    background: tuple[Path, ...] = ()
    seed: int = 0
    encoder: str | None = None
    arch: str | None = None
    multiscale: bool = False
    recipe: str | None = None
    epochs: int | None = None
    init: Recognizer | None = None
    checkpoint: Path | None = None
    progress: Progress = no_progress

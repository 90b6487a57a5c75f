"""What a training run is given, and what it gives back. Nothing here imports torch."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.errors import HarkenError
from harken.methods.cnn.architectures import Architecture
from harken.methods.cnn.frontend import Windows
from harken.methods.cnn.recipes import Recipe

Weights = Mapping[str, NDArray[Any]]


def require_torch() -> None:
    """Say how to get PyTorch, if it is missing."""
    if find_spec("torch") is None:
        raise HarkenError(
            "training a cnn model needs PyTorch, which comes with harken[train]: "
            "in harken's folder, pip install '.[train]'"
        )


@dataclass(frozen=True)
class Examples:
    """(clips, frames, bands) features, and the (clips,) index of each one's label."""

    windows: Windows
    targets: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.targets)


@dataclass(frozen=True)
class Job:
    """All that decides a run's result. A target equal to `labels` marks background sound."""

    architecture: Architecture
    recipe: Recipe
    labels: int
    train: Examples
    validation: Examples | None = None
    noise: Sequence[Samples] = ()
    init: Weights | None = None
    seed: int = 0

    def fingerprint(self) -> str:
        """Equal for runs that can share a checkpoint. At a constant rate, length does not count."""
        recipe = self.recipe if self.recipe.anneal else replace(self.recipe, epochs=0)
        digest = hashlib.sha256(repr((self.architecture, recipe, self.labels, self.seed)).encode())
        arrays: list[NDArray[Any]] = [self.train.windows, self.train.targets, *self.noise]
        if self.validation:
            arrays += [self.validation.windows, self.validation.targets]
        for array in [*arrays, *(weight for _, weight in sorted((self.init or {}).items()))]:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


@dataclass(frozen=True)
class Epoch:
    """Mean training loss, validation accuracy if that was measured, and the time taken."""

    loss: float
    validation: float | None
    seconds: float
    cpu_seconds: float

"""How to train: the paper's two procedures, and the default."""

import math
from dataclasses import dataclass
from typing import Literal

from harken.errors import HarkenError
from harken.methods.cnn.frontend import LONGEST_WORD_FRAMES, seconds_of

# Each recipe, and the network that it trains unless told otherwise.
RECIPES = {"default": "compact", "paper": "densenet121"}
PAPER_EPOCHS = 100
WARM_UP = 0.1


@dataclass(frozen=True)
class Recipe:
    """All the choices of a training run, but for the network and the seed.

    `head_rate` and `head_decay` are for the last layer. With `patience`, training stops after so
    many epochs with no gain on validation, and keeps the best epoch. With `background`, the
    network gets one more output, for sound that is none of the labels.
    """

    optimiser: Literal["sgd", "muon"]
    epochs: int
    batch: int
    rate: float
    decay: float
    head_rate: float
    head_decay: float
    anneal: bool = False
    patience: int | None = None
    divide_by_variance: bool = False
    augment: bool = False
    background: bool = False
    smoothing: float = 0.0
    mixup: float = 0.0

    def rate_factor(self, done: float) -> float:
        """The share of the full learning rate to use when `done` of the run, 0 to 1, is over."""
        if not self.anneal:
            return 1.0
        return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))


def paper_words(epochs: int | None = None) -> Recipe:
    """The paper's transfer procedure, which its fresh networks follow too."""
    return Recipe("sgd", epochs or PAPER_EPOCHS, 64, 0.001, 0, 0.005, 1e-4, divide_by_variance=True)


def paper_sounds(epochs: int | None = None) -> Recipe:
    """The paper's procedure for city sounds, which stops early."""
    return Recipe(
        "sgd", epochs or 1000, 64, 0.01, 1e-4, 0.01, 1e-4, patience=10, divide_by_variance=True
    )


def default(clips: int, *, frames: int, epochs: int | None = None) -> Recipe:
    """The recipe for this much audio. Little audio gets more epochs and smaller batches."""
    return Recipe(
        "muon",
        epochs or min(max(round(4000 / math.sqrt(clips * seconds_of(frames))), 20), 200),
        16 if clips < 1500 else 32 if clips < 6000 else 64,
        rate=0.005,
        decay=0.1,
        head_rate=0.005,
        head_decay=0.1,
        anneal=True,
        augment=True,
        background=True,
        smoothing=0.05,
        mixup=0.2 if frames > LONGEST_WORD_FRAMES else 0.0,
    )


def recipe_named(name: str | None) -> str:
    """The usual spelling of a recipe's name."""
    plain = (name or "default").strip().lower()
    if plain not in RECIPES:
        raise HarkenError(f"recipe must be {' or '.join(RECIPES)}, not {name!r}")
    return plain

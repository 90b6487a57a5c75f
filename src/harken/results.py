"""The records that harken returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Progress = Callable[[str, int, int], None]
"""Told the name of a stage, the steps done in it and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    """Show nothing."""


@dataclass(frozen=True)
class Word:
    """One label that was heard. Times are seconds from the start; confidence is 0 to 1."""

    text: str
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Result:
    """Words in order, with the tags and slots of the grammar that they matched."""

    words: tuple[Word, ...] = ()
    tags: tuple[str, ...] = ()
    slots: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        """The words with spaces between; empty if nothing was heard."""
        return " ".join(word.text for word in self.words)


@dataclass(frozen=True)
class Classification:
    """The best label for a clip, its probability, and the probability of every label."""

    label: str
    confidence: float
    probabilities: Mapping[str, float]


@dataclass(frozen=True)
class TakeProblem:
    """A recording that the user should look at. Kind is silent, clipped, odd or duplicate."""

    file: str
    kind: str
    message: str


@dataclass(frozen=True)
class Estimate:
    """How many held-out clips were labelled rightly, and what was held out, in words."""

    correct: int
    total: int
    method: str


@dataclass(frozen=True)
class TrainingReport:
    """What training found: takes used for each label, and what the user should know."""

    takes: Mapping[str, int] = field(default_factory=dict)
    estimates: tuple[Estimate, ...] = ()
    problems: tuple[TakeProblem, ...] = ()
    alike: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()

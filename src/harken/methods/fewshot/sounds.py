"""Labels with no left-to-right order, told apart by their statistics over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harken.methods.fewshot.encoder import Floats
from harken.methods.fewshot.linear import project

SHARPNESS = 1.0
_RIDGE = 0.08


def summarise(moments: Floats) -> Floats:
    """The mean and deviation of the sound layers, from the encoder's moments."""
    mean, square = (moments[1:] / moments[0]).reshape(2, -1)
    return np.concatenate([mean, np.sqrt(np.maximum(square - mean * mean, 1e-6))])


@dataclass(frozen=True, eq=False)
class Sounds:
    """Kernel ridge regression from a summary to every label, words too.

    `exemplars` are (examples, size) unit vectors about `centre`; `shares` are (labels, examples).
    `levels` are the (labels,) log energies of the takes.
    """

    centre: Floats
    exemplars: Floats
    shares: Floats
    levels: Floats

    def scores(self, summary: Floats) -> Floats:
        """(labels,) scores: near 1 for what a take of the label would give, and near 0 if not."""
        likeness = _kernel(_direction(summary[None], self.centre), self.exemplars)
        return project(likeness, self.shares, np.zeros(len(self.shares), np.float32)).ravel()


def fit_sounds(
    summaries: Sequence[Floats], targets: Sequence[int], others: Floats, levels: Floats
) -> Sounds:
    """Learn each summary's label, and that the (others, size) summaries have none."""
    centre = (np.mean(summaries, axis=0) + others.mean(axis=0)) / 2
    # They are stored in half precision, so the saved model must learn from the same values.
    exemplars = (
        _direction(np.concatenate([summaries, others]), centre)
        .astype(np.float16)
        .astype(np.float32)
    )
    wanted = np.zeros((len(exemplars), len(levels)))
    wanted[np.arange(len(targets)), targets] = 1
    gram = np.exp(SHARPNESS * (exemplars @ exemplars.T - 1)) + _RIDGE * np.eye(len(exemplars))
    return Sounds(
        centre, exemplars, np.ascontiguousarray(np.linalg.solve(gram, wanted).T, np.float32), levels
    )


def _direction(summaries: Floats, centre: Floats) -> Floats:
    offsets = summaries - centre
    directions: Floats = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-9)
    return directions


def _kernel(directions: Floats, exemplars: Floats) -> Floats:
    distance = project(directions, exemplars, np.full(len(exemplars), -1, np.float32))
    likeness: Floats = np.exp(SHARPNESS * distance)
    return likeness

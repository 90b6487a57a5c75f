"""One mixture of diagonal Gaussians for each state, and how to fit one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from harken.decode.graph import Indices, Scores
from harken.features.mel import Frames

_SPLIT_DEVIATIONS = 0.3
_EM_STEPS = 3


class Mixture(NamedTuple):
    """(gaussians,) log weights, and (gaussians, values) means and variances."""

    log_weights: Scores
    means: Frames
    variances: Frames

    def log_densities(self, frames: Frames) -> Scores:
        """The (frames, gaussians) weighted log density of (frames, values) features."""
        precision = 1 / self.variances
        constant = np.log(2 * math.pi * self.variances) + self.means**2 * precision
        varying = frames @ (self.means * precision).T - 0.5 * frames**2 @ precision.T
        densities: Scores = varying + (self.log_weights - 0.5 * constant.sum(axis=1))
        return densities

    def split(self, count: int) -> "Mixture":
        """The mixture with its heaviest Gaussians each cut in two, up to count in all."""
        chosen = np.argsort(-self.log_weights)[: max(0, count - len(self.means))]
        log_weights, means = self.log_weights.copy(), self.means.copy()
        step = _SPLIT_DEVIATIONS * np.sqrt(self.variances[chosen])
        log_weights[chosen] -= math.log(2)
        means[chosen] -= step
        return Mixture(
            np.concatenate([log_weights, log_weights[chosen]]),
            np.concatenate([means, self.means[chosen] + step]),
            np.concatenate([self.variances, self.variances[chosen]]),
        )

    def refitted(self, frames: Frames, prior: "VariancePrior") -> "Mixture":
        """One step of EM on (frames, values) features."""
        densities = self.log_densities(frames)
        shares = np.exp(np.maximum(densities - densities.max(axis=1, keepdims=True), -30))
        return _fit(frames, shares / shares.sum(axis=1, keepdims=True), prior)

    def grown(self, frames: Frames, count: int, prior: "VariancePrior") -> "Mixture":
        """The mixture split until it has count Gaussians, and refitted after each split."""
        mixture = self.split(count)
        for _ in range(_EM_STEPS):
            mixture = mixture.refitted(frames, prior)
        return mixture if len(mixture.means) >= count else mixture.grown(frames, count, prior)

    def blended(self, other: "Mixture", share: float) -> "Mixture":
        """Both mixtures as one, in which other has this share of the weight."""
        own = self._replace(log_weights=self.log_weights + math.log1p(-share))
        return Mixtures.of(
            [own, other._replace(log_weights=other.log_weights + math.log(share))]
        ).pool


class VariancePrior(NamedTuple):
    """Variances start as so many frames of the (values,) typical, and never go below floor."""

    typical: Frames
    frames: float
    floor: Frames


def fit_gaussian(frames: Frames, prior: VariancePrior) -> Mixture:
    """The mixture of one Gaussian for (frames, values) features."""
    return _fit(frames, np.ones((len(frames), 1), np.float32), prior)


def fit_mixture(frames: Frames, count: int) -> Mixture:
    """A mixture of count Gaussians for (frames, values) features."""
    variance = frames.var(axis=0) + np.float32(1e-2)
    prior = VariancePrior(variance / 2, 5.0, variance / 50)
    return fit_gaussian(frames, prior).grown(frames, count, prior)


def _fit(frames: Frames, shares: Scores, prior: VariancePrior) -> Mixture:
    """The mixture whose Gaussians own these (frames, gaussians) shares of the frames."""
    counts = shares.sum(axis=0)[:, None]
    means = shares.T @ frames / counts
    scatter = shares.T @ frames**2 - counts * means**2
    variances = (scatter + prior.frames * prior.typical) / (counts + prior.frames)
    log_weights = np.log((counts[:, 0] + 1) / (counts + 1).sum())
    return Mixture(log_weights, means, np.maximum(variances, prior.floor))


@dataclass(frozen=True, eq=False)
class Mixtures:
    """State s owns the Gaussians `first[s]` to `first[s + 1]` of `pool`."""

    first: Indices
    pool: Mixture

    @classmethod
    def of(cls, mixtures: Sequence[Mixture]) -> "Mixtures":
        """One state for each mixture."""
        first = np.cumsum([0, *(len(mixture.means) for mixture in mixtures)], dtype=np.int32)
        return cls(first, Mixture(*map(np.concatenate, zip(*mixtures, strict=True))))

    def __len__(self) -> int:
        return len(self.first) - 1

    def __getitem__(self, state: int) -> Mixture:
        return Mixture(*(values[self.first[state] : self.first[state + 1]] for values in self.pool))

    def scores(self, frames: Frames) -> Scores:
        """The (frames, states) log density of (frames, values) features, all of them trusted."""
        densities = self.pool.log_densities(frames)
        top = np.maximum.reduceat(densities, self.first[:-1], axis=1)
        shares = np.exp(np.maximum(densities - top[:, self.owners], -30))
        scores: Scores = top + np.log(np.add.reduceat(shares, self.first[:-1], axis=1))
        return scores

    @cached_property
    def owners(self) -> Indices:
        """The (gaussians,) state of each Gaussian."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.first))

    def __iter__(self) -> Iterator[Mixture]:
        return (self[state] for state in range(len(self)))

    def subset(self, states: Indices) -> "Mixtures":
        """Only these states, which are in rising order."""
        kept = np.zeros(len(self), bool)
        kept[states] = True
        first = np.cumsum([0, *np.diff(self.first)[states].tolist()], dtype=np.int32)
        return Mixtures(first, Mixture(*(values[kept[self.owners]] for values in self.pool)))

"""Learn the word HMMs: cut the takes into states, average, align, and repeat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harken.decode.grammar import transcript
from harken.decode.graph import Chain, Indices, StateGraph, build_graph
from harken.decode.viterbi import align
from harken.methods.fewshot.encoder import Floats, Heard
from harken.methods.fewshot.linear import half_squares, project
from harken.methods.fewshot.words import SILENCE, STEPS_A_STATE, Words, chain

FEWEST_STATES, MOST_STATES = 5, 78
_ROUNDS, _FLAT_START_ROUNDS, _FLAT_START_STATES = 3, 6, 4
_LEAST_SHRINKAGE = 0.25
Spans = list[NDArray[np.intp]]
"""The steps of each word of a take."""


@dataclass(frozen=True, eq=False)
class Example:
    """A take's labels, its loud steps, and its copies: the clean one first, all in step."""

    labels: tuple[int, ...]
    loud: NDArray[np.intp]
    copies: Sequence[Heard]

    @cached_property
    def average(self) -> NDArray[np.float16]:
        """The (steps, dimensions) mean of the copies."""
        return np.asarray(np.mean([copy.vectors for copy in self.copies], axis=0), np.float16)


def scatter(examples: Sequence[Example], size: int) -> NDArray[np.float64]:
    """The sum of the vectors' outer products, in which each take's copies count as one."""
    total = np.zeros((size, size))
    for start in range(0, len(examples), 64):
        rows = np.concatenate(
            [
                copy.vectors / np.float32(len(e.copies) ** 0.5)
                for e in examples[start : start + 64]
                for copy in e.copies
            ]
        )
        total += rows.T @ rows
    return total


def estimate(
    examples: Sequence[Example],
    paths: Sequence[Indices],
    first: Indices,
    spread: NDArray[np.float64],
) -> Words:
    """The HMMs, given the column of each step of each take, and their `scatter`."""
    sums, counts = np.zeros((first[-1], len(spread)), np.float32), np.zeros(first[-1], np.float32)
    background, takes = np.zeros(first[-1]), np.zeros(len(first) - 1, np.float32)
    for example, path in zip(examples, paths, strict=True):
        runs = np.flatnonzero(np.diff(path, prepend=-1))
        np.add.at(sums, path[runs], np.add.reduceat(example.average.astype(np.float32), runs))
        np.add.at(counts, path, 1)
        np.add.at(
            background, path, np.mean([c.background for c in example.copies], axis=0, dtype=float)
        )
        np.add.at(takes, list(example.labels), 1)
    # A state that every take skipped borrows from the states beside it.
    for column in np.flatnonzero(counts == 0):
        near = slice(max(column - 1, SILENCE + 1), column + 2 if column else 0)
        sums[column] = sums[near].sum(axis=0) / max(counts[near].sum(), 1)
    means = (sums / np.maximum(counts, 1)[:, None]).astype(np.float32)
    weights = _discount_spread(means, counts, spread)
    own = np.cumsum(counts * half_squares(means) - background)
    own_match = np.diff(own[first - 1]) / np.maximum(np.diff(np.cumsum(counts)[first - 1]), 1)
    return Words(
        first,
        means,
        weights,
        -0.5 * (weights * means).sum(axis=1),
        takes,
        own_match.astype(np.float32),
    )


def _discount_spread(means: Floats, counts: Floats, spread: NDArray[np.float64]) -> Floats:
    """The means times the inverse of the covariance that all states share."""
    size = len(spread)
    within = spread - (means.T * counts) @ means
    shrinkage = max(_LEAST_SHRINKAGE, size / (size + float(counts.sum())))
    within *= (1 - shrinkage) * size / max(np.trace(within), 1e-3 * (counts.sum() + 1))
    within[np.diag_indices(size)] += shrinkage
    return (means @ np.linalg.inv(within).astype(np.float32)).astype(np.float32)


def learn(
    examples: Sequence[Example], labels: int, spread: NDArray[np.float64]
) -> tuple[Indices, list[Indices]]:
    """Where each label's columns begin, and the column of each step of each take."""
    spans = [np.array_split(example.loud, len(example.labels)) for example in examples]
    if any(len(example.labels) > 1 for example in examples):
        # Transcripts have no times, so coarse models first find where each word is.
        coarse = np.where(_median_lengths(examples, spans, labels) > 0, _FLAT_START_STATES, 0)
        _, _, spans = _refine(examples, spans, coarse, spread, _FLAT_START_ROUNDS)
    lengths = _median_lengths(examples, spans, labels)
    states = np.where(
        lengths > 0, np.clip(np.round(lengths / STEPS_A_STATE), FEWEST_STATES, MOST_STATES), 0
    )
    return _refine(examples, spans, states.astype(int), spread, _ROUNDS)[:2]


def _median_lengths(
    examples: Sequence[Example], spans: Sequence[Spans], labels: int
) -> NDArray[np.float64]:
    lengths: list[list[int]] = [[] for _ in range(labels)]
    for example, words in zip(examples, spans, strict=True):
        for label, steps in zip(example.labels, words, strict=True):
            lengths[label].append(max(len(steps), 1))
    return np.array([np.median(values) if values else 0 for values in lengths])


def _refine(
    examples: Sequence[Example],
    spans: list[Spans],
    states: NDArray[np.int_],
    spread: NDArray[np.float64],
    rounds: int,
) -> tuple[Indices, list[Indices], list[Spans]]:
    first = np.cumsum([SILENCE + 1, *states], dtype=np.int32)
    paths = [_equal_slices(e, words, first) for e, words in zip(examples, spans, strict=True)]
    graphs = {
        labels: _own_graph(labels, first) for labels in {example.labels for example in examples}
    }
    for _ in range(rounds):
        words = estimate(examples, paths, first, spread)
        for number, example in enumerate(examples):
            graph, columns = graphs[example.labels]
            vectors = example.average.astype(np.float32)
            if found := align(graph, project(vectors, words.weights[columns], words.bias[columns])):
                paths[number] = columns[np.concatenate([segment.columns for segment in found])]
                spans[number] = [s.start + np.flatnonzero(s.columns) for s in found if s.label >= 0]
    return first, paths, spans


def _equal_slices(example: Example, spans: Spans, first: Indices) -> Indices:
    path = np.full(len(example.average), SILENCE, np.int32)
    for label, steps in zip(example.labels, spans, strict=True):
        states = first[label + 1] - first[label]
        path[steps] = first[label] + (2 * np.arange(len(steps)) + 1) * states // max(
            2 * len(steps), 1
        )
    return path


def _own_graph(labels: tuple[int, ...], first: Indices) -> tuple[StateGraph, Indices]:
    """The graph of one transcript over only the columns that it reads, and those columns."""
    distinct, columns, chains = sorted(set(labels)), [SILENCE], []
    for label in distinct:
        own = range(first[label], first[label + 1])
        place = range(len(columns), len(columns) + len(own))
        chains.append(
            Chain(place) if len(own) < FEWEST_STATES else chain(place, pauses=len(labels) == 1)
        )
        columns += own
    said = transcript([distinct.index(label) for label in labels])
    return build_graph(said, chains, [Chain([SILENCE])]), np.array(columns, np.int32)

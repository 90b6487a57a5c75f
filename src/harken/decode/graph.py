"""Turn a graph of words into a graph of HMM states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode.grammar import WordGraph
from harken.errors import HarkenError

Indices = NDArray[np.int32]
Scores = NDArray[np.float32]
GAP = -1
"""The label of frames between the words of a sentence, or around a lone sentence."""
OUTSIDE = -2
"""The label of frames between the sentences of a stream."""
MAX_STATES = 5_000_000


@dataclass(frozen=True)
class Chain:
    """A left-to-right HMM. Each state reads one column of the scores; weights are log chances.

    `stay` and `leave` are one weight for all states, or one for each. `skip` jumps over a state.
    With `pause`, a state on the column `pause_column` may come between any two.
    """

    columns: Sequence[int]
    stay: float | Sequence[float] = 0.0
    leave: float | Sequence[float] = 0.0
    skip: float | None = None
    pause: float | None = None
    pause_column: int = 0
    pause_stay: float = 0.0


@dataclass(frozen=True)
class Endless:
    """How a stream passes between sentences, through one of the `outside` chains.

    A sentence costs `entry` to begin, and `abandon` to leave unfinished. Each frame of a gap inside
    it costs `gap_frame`, so a gap longer than entry / gap_frame ends a sentence that may end.
    """

    outside: Sequence[Chain]
    entry: float = 0.0
    gap_frame: float = 0.0
    abandon: float = -math.inf


class StateGraph(NamedTuple):
    """Nodes are the states, which each take one frame, and then the junctions, which take none.

    The arcs of node n are `first[n]` to `first[n + 1]`. A junction leads only to states, and each
    word or gap begins at one. `final` is each junction's weight as the end of the audio.
    """

    first: Indices
    target: Indices
    weight: Scores
    column: Indices
    label: Indices
    final: Scores
    start: int


class _Part(NamedTuple):
    """One chain with its states numbered from 0. A target of -1 leaves the chain."""

    columns: Indices
    source: Indices
    target: Indices
    weight: Scores


def _part(chain: Chain, frame_weight: float = 0.0) -> _Part:
    count = len(chain.columns)
    stay, leave = (np.broadcast_to(w, count) + frame_weight for w in (chain.stay, chain.leave))
    columns = list(chain.columns)
    arcs = [(i, i, stay[i]) for i in range(count)]
    arcs += [(i, i + 1 if i + 1 < count else -1, leave[i]) for i in range(count)]
    if chain.skip is not None:
        arcs += [(i, i + 2, chain.skip) for i in range(count - 2)]
    if chain.pause is not None:
        columns += [chain.pause_column] * (count - 1)
        for i, pause in enumerate(range(count, len(columns))):
            arcs += [(i, pause, chain.pause), (pause, pause, chain.pause_stay), (pause, i + 1, 0.0)]
    source, target, weight = np.array([arc for arc in arcs if arc[2] > -math.inf]).T
    ends = source.astype(np.int32), target.astype(np.int32)
    return _Part(np.array(columns, np.int32), *ends, weight.astype(np.float32))


class _Builder:
    """Collects copies of chains. Until the end, junction j is the node -2 - j."""

    def __init__(self) -> None:
        self.states = 0
        self.columns: list[Indices] = []
        self.labels: list[Indices] = []
        self.arcs: list[tuple[Indices, Indices, Scores]] = []

    def add(self, part: _Part, label: int, exits: Sequence[int]) -> Indices:
        """One copy for each junction in exits; returns their first states."""
        size, copies = len(part.columns), len(exits)
        if self.states + size * copies > MAX_STATES:
            raise HarkenError(f"the grammar needs more than the limit of {MAX_STATES:,} states")
        firsts = self.states + size * np.arange(copies, dtype=np.int32)
        self.states += size * copies
        self.columns.append(np.tile(part.columns, copies))
        self.labels.append(np.full(size * copies, label, np.int32))
        junctions = -2 - np.array(exits, np.int32)[:, None]
        target = np.where(part.target < 0, junctions, firsts[:, None] + part.target)
        source = firsts[:, None] + part.source
        self.arcs.append((source.ravel(), target.ravel(), np.tile(part.weight, copies)))
        return firsts

    def enter(
        self, junctions: Sequence[int], states: Indices, weights: float | Sequence[float]
    ) -> None:
        """Lead from each junction to the state beside it."""
        source = -2 - np.array(junctions, np.int32)
        weight = np.broadcast_to(np.array(weights, np.float32), len(source))
        kept = weight > -math.inf
        self.arcs.append((source[kept], np.broadcast_to(states, len(source))[kept], weight[kept]))

    def finish(self, final: Scores, start: int) -> StateGraph:
        """The graph, with its arcs in order of their source."""
        source, target, weight = (np.concatenate(values) for values in zip(*self.arcs, strict=True))
        source, target = (np.where(n < 0, self.states - 2 - n, n) for n in (source, target))
        order = np.argsort(source, kind="stable")
        first = np.searchsorted(source[order], np.arange(self.states + len(final) + 1))
        return StateGraph(
            first.astype(np.int32),
            target[order].astype(np.int32),
            weight[order],
            np.concatenate(self.columns),
            np.concatenate(self.labels),
            final,
            self.states + start,
        )


def build_graph(
    words: WordGraph,
    chains: Sequence[Chain],
    gaps: Sequence[Chain],
    *,
    word_weight: float = 0.0,
    grammar_scale: float = 1.0,
    endless: Endless | None = None,
) -> StateGraph:
    """States for one sentence or, with endless, for any number. Junction n is node n of words.

    Label i is said by `chains[i]`, and any run of the gaps may come before or after any word.
    """
    builder, nodes, outside = _Builder(), range(words.nodes), words.nodes
    by_label: dict[int, list[int]] = {}
    for number, arc in enumerate(words.arcs):
        by_label.setdefault(arc.label, []).append(number)
    for label, numbers in by_label.items():
        arcs = [words.arcs[number] for number in numbers]
        # Arcs that say one word and end at one node have one future, so they share their states.
        exits, copy = np.unique([arc.target for arc in arcs], return_inverse=True)
        firsts = builder.add(_part(chains[label]), label, exits.tolist())[copy]
        weights = [word_weight + grammar_scale * arc.weight for arc in arcs]
        builder.enter([arc.source for arc in arcs], firsts, weights)
        if endless:
            opening = [i for i, arc in enumerate(arcs) if arc.source == 0]
            entries = [weights[i] + endless.entry for i in opening]
            builder.enter([outside] * len(opening), firsts[opening], entries)
    for gap in gaps:
        part = _part(gap, endless.gap_frame if endless else 0.0)
        builder.enter(nodes, builder.add(part, GAP, nodes), 0.0)
    unfinished = endless.abandon if endless else -math.inf
    final = [0.0 if node in words.finals else unfinished for node in nodes]
    if endless:
        final.append(0.0)
        for chain in endless.outside:
            builder.enter(range(len(final)), builder.add(_part(chain), OUTSIDE, [outside]), final)
    return builder.finish(np.array(final, np.float32), outside if endless else 0)

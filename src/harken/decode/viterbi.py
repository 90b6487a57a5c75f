"""Viterbi search with a beam and a bounded history, over any state graph."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harken.decode import kernels
from harken.decode.graph import Indices, Scores, StateGraph

MAX_LIVE = 8192


class Path(NamedTuple):
    """For each frame: its state, 1 if a word or gap begins there, and the state's score."""

    states: Indices
    begins: Indices
    gains: Scores


@dataclass(frozen=True)
class Segment:
    """One word or gap on a path, with the score column and the score of each of its frames."""

    label: int
    start: int
    columns: Indices
    gains: Scores

    @property
    def end(self) -> int:
        """The frame after its last."""
        return self.start + len(self.columns)


def segments(graph: StateGraph, path: Path, *, start: int = 0) -> list[Segment]:
    """The words and gaps of a path whose first frame is start."""
    columns, frames = graph.column[path.states], len(path.states)
    edges = [0, *(path.begins[1:].nonzero()[0] + 1).tolist(), frames] if frames else []
    return [
        Segment(int(graph.label[path.states[a]]), start + a, columns[a:b], path.gains[a:b])
        for a, b in pairwise(edges)
    ]


class Decoder:
    """Takes scores a block at a time, and can trace back its last `history` frames."""

    def __init__(
        self, graph: StateGraph, *, history: int, beam: float = math.inf, max_live: int = MAX_LIVE
    ) -> None:
        self.graph = graph
        self._columns = int(graph.column.max()) + 1
        nodes, ring = len(graph.first) - 1, (max(history, 2), min(len(graph.column), max_live))
        self.paths = kernels.Paths(
            states=np.empty(ring, np.int32),
            origins=np.empty(ring, np.int32),
            gains=np.empty(ring, np.float32),
            counts=np.zeros(ring[0], np.int32),
            totals=np.empty(ring[1], np.float32),
            clock=np.zeros(2),
            beam=float(beam),
            best=np.full(nodes, -np.inf, np.float32),
            parent=np.empty(nodes, np.int32),
            reached=np.empty(nodes, np.int32),
        )

    @property
    def frames(self) -> int:
        """How many frames it has taken."""
        return int(self.paths.clock[0])

    @property
    def _totals(self) -> Scores:
        return self.paths.totals[: self.paths.counts[(self.frames - 1) % len(self.paths.counts)]]

    def feed(self, scores: Scores) -> None:
        """Take (frames, columns) finite log scores."""
        if scores.shape[1] < self._columns:
            raise ValueError(f"the graph reads {self._columns} columns, not {scores.shape[1]}")
        kernels.advance(self.graph, self.paths, np.ascontiguousarray(scores, np.float32))

    def junction_scores(self) -> NDArray[np.float64]:
        """The (junctions,) score of the best path that ends at each now; -inf if none does."""
        scores = self._exits()[0].astype(np.float64)
        return np.where(scores > -np.inf, scores + self.paths.clock[1], -np.inf)

    def best_path(self, frames: int) -> Path:
        """The last frames of the best path so far, wherever it stands."""
        return self._trace(int(self._totals.argmax()), frames)

    def final_path(self, frames: int) -> Path | None:
        """The last frames of the best path that may end here, if there is one."""
        scores, tokens = self._exits()
        scores += self.graph.final
        best = int(scores.argmax())
        return self._trace(int(tokens[best]), frames) if scores[best] > -np.inf else None

    def undecided(self, frames: int) -> int:
        """On how many of the last frames the live paths differ."""
        live = (self._totals > -np.inf).nonzero()[0].astype(np.int32)
        return kernels.step_back(self.paths, live, frames)

    def decide(self, undecided: int) -> None:
        """Drop the paths that differ from the best before the last undecided frames."""
        totals = self._totals
        ancestors = np.arange(len(totals), dtype=np.int32)
        kernels.step_back(self.paths, ancestors, undecided)
        totals[ancestors != ancestors[totals.argmax()]] = -np.inf

    def _exits(self) -> tuple[Scores, Indices]:
        scores = np.full(len(self.graph.final), -np.inf, np.float32)
        tokens = np.zeros(len(scores), np.int32)
        kernels.exits(self.graph, self.paths, scores, tokens)
        return scores, tokens

    def _trace(self, token: int, frames: int) -> Path:
        if frames > min(self.frames, len(self.paths.counts)):
            raise ValueError(f"the history does not hold {frames} frames")
        path = Path(
            np.empty(frames, np.int32), np.empty(frames, np.int32), np.empty(frames, np.float32)
        )
        kernels.trace(self.paths, token, *path)
        return path


def align(graph: StateGraph, scores: Scores, *, beam: float = math.inf) -> list[Segment] | None:
    """The best whole path for (frames, columns) scores; None if there are too few frames."""
    decoder = Decoder(graph, history=len(scores), beam=beam)
    decoder.feed(scores)
    path = decoder.final_path(len(scores))
    return None if path is None else segments(graph, path)

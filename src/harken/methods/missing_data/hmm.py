"""Left-to-right HMMs of whole words, and of silence."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from harken.decode.grammar import transcript
from harken.decode.graph import Chain, Indices, Scores, StateGraph, build_graph
from harken.decode.viterbi import Segment, align
from harken.features.mel import Frames
from harken.methods.missing_data.mixtures import Mixtures

SILENCE_STATES = 3


@dataclass(frozen=True, eq=False)
class WordModels:
    """Label i owns the states `starts[i]` to `starts[i + 1]`, and silence owns the last three.

    `stays` is each state's chance of keeping the next frame. `skip` is the log chance of jumping
    over a state, if that may happen.
    """

    starts: Indices
    mixtures: Mixtures
    stays: Scores
    skip: float | None = None

    @property
    def labels(self) -> int:
        """How many words there are."""
        return len(self.starts) - 1

    @property
    def states(self) -> int:
        """How many states there are, with those of silence."""
        return len(self.stays)

    @cached_property
    def words(self) -> list[Chain]:
        """The chain of each label."""
        return [self._chain(a, b, self.skip) for a, b in pairwise(self.starts.tolist())]

    @cached_property
    def gaps(self) -> list[Chain]:
        """Silence, and a short pause that shares its middle state."""
        first = int(self.starts[-1])
        return [self._chain(first, self.states, None), self._chain(first + 1, first + 2, None)]

    def _chain(self, first: int, end: int, skip: float | None) -> Chain:
        stays = self.stays[first:end]
        return Chain(range(first, end), np.log(stays).tolist(), np.log1p(-stays).tolist(), skip)

    def transcript_graph(self, labels: Sequence[int]) -> StateGraph:
        """The states of one sentence, with optional silence around each word."""
        return build_graph(transcript(labels), self.words, self.gaps)

    def force(self, frames: Frames, labels: Sequence[int]) -> list[Segment] | None:
        """Align clean (frames, values) features with their labels; None if they are too few."""
        graph = self.transcript_graph(labels)
        used = np.unique(graph.column)
        scores = np.zeros((len(frames), self.states), np.float32)
        scores[:, used] = self.mixtures.subset(used).scores(frames)
        return align(graph, scores)


def state_sequence(path: Sequence[Segment]) -> Indices:
    """The (frames,) score column of each frame on a whole path."""
    return np.concatenate([segment.columns for segment in path])

"""Whole-word HMMs whose states are points among the encoder's vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harken.decode.grammar import Arc, WordGraph
from harken.decode.graph import Chain, Indices, Scores, StateGraph, build_graph
from harken.decode.viterbi import Decoder
from harken.methods.fewshot.encoder import Floats, Heard
from harken.methods.fewshot.linear import half_squares, project

SILENCE = 0
"""The score column of the silence around the takes."""
STEPS_A_STATE = 2
# These are on the scale of the scores, where a step's own state leads others by a few tenths.
_SKIP, _PAUSE, _PAUSE_STEP = -0.1, -0.6, -0.01
# The states at a word's ends are much like silence, and would otherwise stretch far into it.
_STAY_AT_EDGES = (-0.12, -0.06, -0.03)


def chain(columns: range, *, pauses: bool = True) -> Chain:
    """The HMM over these score columns. It can be said much faster, or with a pause in it."""
    from_edge = (min(place, len(columns) - 1 - place) for place in range(len(columns)))
    stay = [_STAY_AT_EDGES[min(place, len(_STAY_AT_EDGES) - 1)] for place in from_edge]
    return Chain(
        columns,
        stay=stay,
        skip=_SKIP,
        pause=_PAUSE if pauses else None,
        pause_column=SILENCE,
        pause_stay=_PAUSE_STEP,
    )


@dataclass(frozen=True, eq=False)
class Words:
    """The states of all labels. Label i has columns `first[i]` to `first[i + 1]`; a sound, none.

    `means` are matched by plain distance, whose scale is the same in every model, so confidence
    rests on it. `weights` and `bias` also discount how the takes vary, so they choose the label.
    `takes` and `own_match` are each label's number of takes, and how well those match it.
    """

    first: Indices
    means: Floats
    weights: Floats
    bias: Floats
    takes: Floats
    own_match: Floats

    @cached_property
    def labels(self) -> list[int]:
        """The labels that are words."""
        return np.flatnonzero(np.diff(self.first)).tolist()

    @cached_property
    def chains(self) -> list[Chain]:
        """Each label's HMM."""
        return [chain(self.columns(label)) for label in range(len(self.first) - 1)]

    @cached_property
    def half_squares(self) -> Floats:
        """Half the squared length of each of the means."""
        return half_squares(self.means)

    @cached_property
    def one_word(self) -> StateGraph:
        """Any one word in silence. Label i ends at junction i + 1."""
        arcs = tuple(Arc(0, label + 1, label) for label in self.labels)
        words = WordGraph(len(self.first), arcs, frozenset(arc.target for arc in arcs))
        return build_graph(words, self.chains, [Chain([SILENCE])])

    @cached_property
    def loop(self) -> WordGraph:
        """Any words in any order."""
        return WordGraph(1, tuple(Arc(0, 0, label) for label in self.labels), frozenset({0}))

    def columns(self, label: int) -> range:
        """The score columns of a label's states."""
        return range(self.first[label], self.first[label + 1])

    def matches(self, heard: Heard) -> Scores:
        """(steps, columns): how much nearer each step is to each state than to any background."""
        return project(heard.vectors, self.means, -self.half_squares) - heard.background[:, None]

    def scores(self, heard: Heard) -> Scores:
        """(steps, columns) scores for choosing among the labels."""
        return project(heard.vectors, self.weights, self.bias)

    def totals(self, heard: Heard) -> Floats:
        """The (labels,) score of the clip as each word; -inf for sounds and words too long."""
        decoder = Decoder(self.one_word, history=2, max_live=len(self.one_word.column))
        for start in range(0, len(heard), 500):
            decoder.feed(self.scores(heard[start : start + 500]))
        return decoder.junction_scores()[1:].astype(np.float32)

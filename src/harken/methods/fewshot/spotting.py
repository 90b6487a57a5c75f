"""The graphs and scores with which words compete against all other sound in a stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from harken.decode.grammar import WordGraph
from harken.decode.graph import Chain, Endless, Indices, Scores, StateGraph, build_graph
from harken.methods.fewshot.encoder import Floats, Heard
from harken.methods.fewshot.linear import half_squares, project
from harken.methods.fewshot.words import SILENCE, Words, chain

BEAM = 10.0
PAUSE_STEPS = 25
"""A pause this long ends a sentence that could have gone on."""
# These are lenient on purpose: the search only finds candidates, and their confidence judges them.
_TALK, _QUIET, _DOUBTED_SILENCE = -0.22, -0.1, -0.05
_LONE_WORD, _WORD, _SENTENCE = -0.3, -0.6, -0.5
_GRAMMAR_SCALE, _CHOICE_SCALE = 0.3, 0.7


@dataclass(frozen=True, eq=False)
class Decoys:
    """False alarms that the user recorded, as HMMs that compete with the words and say nothing."""

    first: Indices
    means: Floats

    @cached_property
    def bias(self) -> Floats:
        """Less half the squared length of each of the means."""
        return -half_squares(self.means)


def no_decoys(words: Words) -> Decoys:
    """None, in the shape that suits these words."""
    return Decoys(np.zeros(1, np.int32), words.means[:0])


def stream_graph(
    words: Words, decoys: Decoys, sentences: WordGraph | None, *, reject: bool = True
) -> StateGraph:
    """Any number of sentences, or with none of single words, amid other sound."""
    other = len(words.means)
    outside: Sequence[Chain] = [
        Chain([other]),
        *(chain(range(a, b), pauses=False) for a, b in pairwise(other + 1 + decoys.first)),
    ]
    if sentences is None:
        return build_graph(
            words.loop,
            words.chains,
            [],
            word_weight=_LONE_WORD if reject else _WORD,
            endless=Endless(outside),
        )
    endless = Endless(outside, entry=_SENTENCE, gap_frame=_SENTENCE / PAUSE_STEPS)
    gaps = [Chain([SILENCE])]
    return build_graph(
        sentences,
        words.chains,
        gaps,
        word_weight=_WORD,
        grammar_scale=_GRAMMAR_SCALE,
        endless=endless,
    )


def stream_scores(matches: Scores, heard: Heard, *, reject: bool) -> Scores:
    """The matches, then a column for other sound: silence and noise and, with reject, talk too."""
    scores = np.empty((len(matches), matches.shape[1] + 1), np.float32)
    scores[:, :-1] = matches
    silence = np.maximum(matches[:, SILENCE], heard.quiet - heard.background + _QUIET)
    # A word in a room's echo is barely nearer to its states than to silence.
    scores[:, SILENCE] = silence + _DOUBTED_SILENCE
    scores[:, -1] = np.maximum(scores[:, SILENCE], _TALK) if reject else scores[:, SILENCE]
    return scores


def choosing_scores(
    words: Words, decoys: Decoys, matches: Scores, heard: Heard, *, reject: bool
) -> Scores:
    """Like `stream_scores`, with the words ranked as `classify` ranks them, and then the decoys."""
    ranks = words.scores(heard)
    ranked = matches.max(axis=1, keepdims=True) + _CHOICE_SCALE * (
        ranks - ranks.max(axis=1, keepdims=True)
    )
    lures = project(heard.vectors, decoys.means, decoys.bias) - heard.background[:, None]
    return np.concatenate([stream_scores(ranked, heard, reject=reject), lures], axis=1)

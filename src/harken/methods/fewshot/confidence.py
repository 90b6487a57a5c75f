"""How sure a word is: one logistic rule for all labels and models, learned in advance."""

import math

import numpy as np

from harken.decode.graph import Indices, Scores
from harken.decode.viterbi import Segment
from harken.methods.fewshot.encoder import Floats, Heard
from harken.methods.fewshot.words import SILENCE, Words

EVIDENCE = (
    "constant",
    "mean match of the steps",
    "mean match of the states",
    "match of the worst states",
    "match of the worse half",
    "match of the background",
    "mean match of its states in any order",
    "best match of its states in any order",
    "match of the takes' silence",
    "share of states visited",
    "log speed",
    "log speed squared",
    "share of pause",
    "log states",
    "match of the label's own takes",
    "squared length of its means",
    "one over its takes",
    "other speech just before",
    "other speech just after",
)
_MEAN, _WORST, _STATES = map(
    EVIDENCE.index, ("mean match of the states", "match of the worst states", "log states")
)
_LENGTH_CREDIT, _SHORT_AND_LONG, _EVEN_AND_UNEVEN = 2.0, np.log([12, 19]), (0.03, 0.06)
_SOFT_MINIMUM = 12.0
_CAUTION, _FEW_LABELS, _MANY_LABELS, _LOOSE_AND_CLOSE_TAKES = 1.35, 4, 25, (0.015, 0.06)
_BEFORE_STEPS, _AFTER_STEPS, _EDGE_STEPS = 12, 6, 2


def evidence(words: Words, word: Segment, heard: Heard, matches: Scores, free: range) -> Floats:
    """The EVIDENCE for a word found in heard. The steps outside free belong to other words."""
    spoken = np.flatnonzero(word.columns != SILENCE)
    steps, columns, own = word.start + spoken, word.columns[spoken], words.columns(word.label)
    gains, unordered = matches[steps, columns], matches[steps, own.start : own.stop]
    states = _state_means(columns - own.start, gains)
    half, speed = len(states) // 2, math.log(2 * len(own) / len(steps))
    peak = heard.level[steps].max()
    return np.array(
        [
            1,
            gains.sum() / len(gains),
            states.sum() / len(states),
            -math.log(np.exp(-_SOFT_MINIMUM * states).sum() / len(states)) / _SOFT_MINIMUM,
            min(states[: len(states) - half].sum(), states[half:].sum()) / (len(states) - half),
            heard.background[steps].sum() / len(steps),
            unordered.sum() / unordered.size,
            unordered.max(axis=1).sum() / len(steps),
            matches[steps, SILENCE].sum() / len(steps),
            len(states) / len(own),
            speed,
            speed * speed,
            1 - len(steps) / len(word.columns),
            math.log(min(len(own), 36)),
            words.own_match[word.label],
            words.half_squares[own.start : own.stop].sum() / len(own),
            1 / max(words.takes[word.label], 1),
            _talk(
                heard, max(word.start - _BEFORE_STEPS, free.start), word.start - _EDGE_STEPS, peak
            ),
            _talk(heard, word.end + _EDGE_STEPS, min(word.end + _AFTER_STEPS, free.stop), peak),
        ],
        np.float32,
    )


def _state_means(states: Indices, gains: Scores) -> Floats:
    counts = np.bincount(states)
    return np.asarray(np.bincount(states, gains)[counts > 0] / counts[counts > 0], np.float32)


def _talk(heard: Heard, start: int, end: int, peak: float) -> float:
    """0 to 1: how much these steps are like speech, and as loud as the word."""
    near = heard[start : max(start, end)]
    if not len(near):
        return 0.0
    speech = np.minimum((near.background - near.quiet) * 10, 1)
    loud = np.clip((near.level - peak + 6) / 4, 0, 1)
    return float((speech * loud).sum()) / len(near)


def length_credit(found: Floats) -> float:
    """The log odds to add for this evidence, since talk seldom matches a long word throughout.

    A near miss matches only in part, so a word with some poor states gets none.
    """
    length = np.interp(found[_STATES], _SHORT_AND_LONG, (0, 1))
    evenness = np.interp(found[_MEAN] - found[_WORST], _EVEN_AND_UNEVEN, (1, 0))
    return float(_LENGTH_CREDIT * length * evenness)


def caution(words: Words) -> Floats:
    """The (labels,) log odds to take off, since every label adds false alarms.

    Labels whose takes agree are heard far above the threshold, so they bear this and others do not.
    """
    crowd = math.log(min(max(len(words.labels), _FEW_LABELS), _MANY_LABELS) / _FEW_LABELS)
    agreement = np.interp(words.own_match, _LOOSE_AND_CLOSE_TAKES, (0, 1))
    return np.asarray(_CAUTION * crowd * agreement, np.float32)

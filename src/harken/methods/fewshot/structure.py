"""Judge from the takes whether they are words, and whether a recording repeats one."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harken.audio.pauses import Span, bursts, with_margins
from harken.audio.samples import Samples
from harken.methods.fewshot.encoder import Encoder, Heard
from harken.methods.fewshot.frontend import RATE, STEP, clip_mel

_POINTS = 8
_SPEECH_LIKE, _VOICE_LIKE = 0.062, 0.025
_HINT_OF_ORDER, _ORDERED, _REPEATED, _STRICTLY_ORDERED = 0.1, 0.2, 0.3, 0.45
_SHORT_STEPS, _LONGEST_WORD_STEPS = 90, 400
_SHORTEST_PAUSE_SECONDS, _FEWEST_REPEATS = 0.14, 3
Said = tuple[Heard, NDArray[np.intp]]
"""An encoded recording, and the steps of it that are loud."""


def speech_likeness(takes: Sequence[Said]) -> float:
    """How much nearer the loud steps are to speech than to other sound: about 0.1 for words."""
    return float(
        np.median([(heard.background - heard.quiet)[loud].mean() for heard, loud in takes])
    )


def shared_order(takes: Sequence[Said]) -> NDArray[np.float32]:
    """For each of two or more takes, -1 to 1: how well its course in time follows the others'."""
    courses = []
    for heard, loud in takes:
        vectors = (
            heard.vectors[np.repeat(loud, _POINTS)].reshape(_POINTS, len(loud), -1).mean(axis=1)
        )
        course = (vectors - vectors.mean(axis=0)).ravel()
        courses.append(course / max(np.linalg.norm(course), 1e-9))
    rows = np.array(courses)
    agreement: NDArray[np.float32] = (rows @ rows.sum(axis=0) - np.square(rows).sum(axis=1)) / (
        len(rows) - 1
    )
    return agreement


def sounds_among(takes: Mapping[str, Sequence[Said]]) -> set[str]:
    """The labels whose takes do not suit a left-to-right HMM. A doubtful one goes with the most."""
    verdicts = {label: _is_word(own) for label, own in takes.items()}
    votes = list(verdicts.values())
    doubtful_is_word = votes.count(True) >= votes.count(False)
    return {
        label
        for label, verdict in verdicts.items()
        if not (doubtful_is_word if verdict is None else verdict)
    }


def _is_word(takes: Sequence[Said]) -> bool | None:
    """Whether the takes are speech or share an order; None if they could be speech in noise."""
    length, speech = np.median([len(loud) for _, loud in takes]), speech_likeness(takes)
    order = float(np.median(shared_order(takes))) if len(takes) > 1 else _ORDERED
    if length > _SHORT_STEPS:
        # The encoder's own sense of position gives any long, steady sound some order.
        return bool(
            length <= _LONGEST_WORD_STEPS and speech >= _SPEECH_LIKE * 0.8 and order >= _ORDERED
        )
    if speech >= _SPEECH_LIKE or order >= _STRICTLY_ORDERED:
        return True
    return None if speech >= _VOICE_LIKE and order >= _HINT_OF_ORDER else False


def repeats(samples: Samples, encoder: Encoder, *, any_sound: bool) -> list[Span]:
    """The takes in a recording that says one thing three times or more; none if it does not.

    Pauses inside a phrase are shorter than those between repeats, or else the pieces are unalike,
    so it joins across ever longer pauses until they agree. Only speech is cut, unless any_sound.
    """
    pieces = bursts(samples, RATE, pause_seconds=_SHORTEST_PAUSE_SECONDS)
    if len(pieces) < _FEWEST_REPEATS:
        return []
    heard, _ = encoder.encode(clip_mel(samples))
    pauses = sorted({(b[0] - a[1]) / RATE for a, b in pairwise(pieces)})
    best: tuple[float, list[Span]] = (_REPEATED, [])
    for pause in pauses[:: 1 + len(pauses) // 40]:
        pieces = bursts(samples, RATE, pause_seconds=pause - 1e-6)
        usual = np.median([end - start for start, end in pieces])
        # A breath or the click of the stop button is no take.
        kept = [(a, b) for a, b in pieces if b - a >= 0.4 * usual]
        said = [(heard[a // STEP : b // STEP], np.arange((b - a) // STEP)) for a, b in kept]
        if len(kept) >= _FEWEST_REPEATS and (any_sound or speech_likeness(said) >= _SPEECH_LIKE):
            agreement = float(shared_order(said).mean())
            if agreement > best[0] + (0.05 if best[1] else 0):
                best = agreement, kept
    return with_margins(best[1], len(samples), RATE)

"""An encoder with what was learned on it. A model has a cheap stage and a main one."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Scores
from harken.decode.viterbi import Segment
from harken.methods.base import Stored
from harken.methods.fewshot.confidence import EVIDENCE, caution, evidence, length_credit
from harken.methods.fewshot.encoder import Encoder, Floats, Heard
from harken.methods.fewshot.estimate import MOST_STATES
from harken.methods.fewshot.sounds import Sounds, summarise
from harken.methods.fewshot.words import SILENCE, Words
from harken.methods.odds import softmax

WORD_SHARPNESS, SOUND_SHARPNESS = 2.0, 10.0
IMPOSSIBLE = -1e30


@dataclass(frozen=True, eq=False)
class Stage:
    """`rule` weighs the EVIDENCE for a word. `sounds` is None if every label is a word."""

    encoder: Encoder
    rule: Floats
    words: Words
    sounds: Sounds | None

    @cached_property
    def caution(self) -> Floats:
        """The (labels,) log odds to take off each word's `odds`."""
        return caution(self.words)

    def odds(self, word: Segment, heard: Heard, matches: Scores, free: range) -> float:
        """The log odds that a word found in heard was said; see `evidence`."""
        found = evidence(self.words, word, heard, matches, free)
        return float(found @ self.rule) + length_credit(found)

    def probabilities(self, heard: Heard, moments: Floats) -> Floats:
        """The (labels,) probabilities of an encoded clip."""
        logits = np.zeros(len(self.words.takes))
        if spoken := self.words.labels:
            totals = np.maximum(self.words.totals(heard), IMPOSSIBLE)
            logits = WORD_SHARPNESS * (totals - totals.max()).astype(float)
        if self.sounds:
            # The summary says whether it is a word at all, and the HMMs say which.
            by_summary = SOUND_SHARPNESS * self.sounds.scores(summarise(moments))
            by_summary[spoken] = logits[spoken] + by_summary[spoken].max(initial=IMPOSSIBLE)
            logits = by_summary.astype(float)
        return softmax(logits)

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """All but the encoder, for `restore_stage`."""
        parts: list[Words | Sounds] = [self.words, self.sounds] if self.sounds else [self.words]
        arrays = {prefix + f.name: getattr(part, f.name) for part in parts for f in fields(part)}
        if self.sounds:
            arrays[prefix + "exemplars"] = self.sounds.exemplars.astype(np.float16)
        return {prefix + "rule": self.rule, **arrays}


def restore_stage(stored: Stored, prefix: str, encoder: Encoder, labels: int) -> Stage:
    """The stage that `Stage.arrays` gave. Raises ValueError if its parts do not fit together."""

    def floats(name: str, *shape: int | None) -> Floats:
        array = stored.array(prefix + name, np.float32, *shape)
        if np.abs(array).max(initial=0) > 1e6:
            raise ValueError(f"array {prefix}{name} holds absurd values")
        return array

    heard, moments = encoder.window(np.ones((4, 80), np.float32), 0, 2)
    first, size = stored.array(prefix + "first", np.int32, labels + 1), heard.vectors.shape[1]
    states = np.diff(first.astype(np.int64))
    if first[0] != SILENCE + 1 or states.min() < 0 or states.max() > MOST_STATES or len(heard) != 2:
        raise ValueError("its words' states are out of order")
    words = Words(
        first,
        floats("means", first[-1], size),
        floats("weights", first[-1], size),
        floats("bias", first[-1]),
        floats("takes", labels),
        floats("own_match", labels),
    )
    sounds = None
    if not states.all():
        exemplars = stored.array(prefix + "exemplars", np.float16, None, len(moments) - 1)
        centre, shares = (
            floats("centre", len(moments) - 1),
            floats("shares", labels, len(exemplars)),
        )
        sounds = Sounds(centre, exemplars.astype(np.float32), shares, floats("levels", labels))
    return Stage(encoder, floats("rule", len(EVIDENCE)), words, sounds)

"""The cheap pass: it hears everything, and proposes where a word may be."""

from collections import deque
from dataclasses import replace

import numpy as np

from harken.decode.graph import Scores, StateGraph
from harken.decode.search import Search
from harken.decode.viterbi import Segment
from harken.methods.fewshot.encoder import STREAMED, Floats, Heard
from harken.methods.fewshot.spotting import stream_scores
from harken.methods.fewshot.stage import Stage

_BEAM = 4.0
_DELAY_STEPS, _QUIET_STEPS = 24, 1
_RECENT_BLOCKS, _RESTS_SEARCHED = 28, 3
Proposal = tuple[range, float]
"""The steps of what may be a word, and its log odds."""


class Proposer:
    """Searches the cheap encoder's steps for the words."""

    def __init__(self, stage: Stage, graph: StateGraph, caution: Floats, *, reject: bool) -> None:
        self._stage, self._caution, self._reject = stage, caution, reject
        self._search = Search(
            graph,
            beam=_BEAM,
            delay=_DELAY_STEPS,
            quiet=_QUIET_STEPS,
            step=STREAMED.kept,
            by_word=True,
            max_live=1024,
        )
        self._rest = Heard(np.zeros((STREAMED.kept, stage.words.means.shape[1] + 3), np.float32))
        self._rest.level[:] = -50
        self._rest_matches = np.full((STREAMED.kept, len(stage.words.means)), -1, np.float32)
        self._recent: deque[tuple[Heard, Scores]] = deque(maxlen=_RECENT_BLOCKS)
        self._resting = 0
        # The search does not see long rests, so its frames fall behind the tape's steps.
        self._behind = -STREAMED.after

    @property
    def is_in_word(self) -> bool:
        """Whether another proposal seems to be on its way."""
        return self._resting <= _RESTS_SEARCHED and self._search.is_in_word

    def step(self, heard: Heard | None) -> list[Proposal]:
        """Take a block's steps, or None if it was quiet, and return the proposals that it ends."""
        self._resting = 0 if heard else self._resting + 1
        if self._resting > _RESTS_SEARCHED:
            self._behind += STREAMED.kept
            return []
        matches = self._stage.words.matches(heard) if heard else self._rest_matches
        heard = heard or self._rest
        self._recent.append((heard, matches))
        sentences = self._search.feed(stream_scores(matches, heard, reject=self._reject))
        return [self._proposal(word) for (word,) in sentences]

    def flush(self) -> list[Proposal]:
        """The rest, as if the audio ended here."""
        return [self._proposal(word) for (word,) in self._search.flush()]

    def _proposal(self, word: Segment) -> Proposal:
        steps = range(word.start + self._behind, word.end + self._behind)
        blocks = (self._search.decoder.frames - word.start) // STREAMED.kept + 2
        recent = list(self._recent)[-blocks:]
        heard = Heard(np.concatenate([block.values[:, -3:] for block, _ in recent]))
        start = word.start - (self._search.decoder.frames - len(heard))
        if start < 0:
            return steps, -np.inf
        matches = np.concatenate([block for _, block in recent])
        odds = self._stage.odds(replace(word, start=start), heard, matches, range(len(heard)))
        return steps, odds - float(self._caution[word.label])

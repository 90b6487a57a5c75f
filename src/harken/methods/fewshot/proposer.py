"""The cheap pass: it hears everything, and proposes where a word may be."""

import numpy as np

from harken.decode.graph import StateGraph
from harken.decode.search import Search
from harken.decode.viterbi import Segment
from harken.methods.fewshot.confidence import evidence
from harken.methods.fewshot.encoder import STREAMED, Heard
from harken.methods.fewshot.spotting import stream_scores
from harken.methods.fewshot.stage import Stage
from harken.methods.fewshot.tape import Tape

_BEAM = 4.0
_DELAY_STEPS, _QUIET_STEPS = 24, 2
_RECENT_STEPS = 448
Proposal = tuple[range, float]
"""The steps of what may be a word, and its log odds."""


class Proposer:
    """Encodes one window for each block of the tape, and searches it for the words."""

    def __init__(self, stage: Stage, graph: StateGraph, *, reject: bool) -> None:
        self._stage, self._reject = stage, reject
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
        self._recent: list[Heard] = []
        self._resting = 0
        # The search does not see long rests, so its frames run behind the tape's steps by this much.
        self._behind = -STREAMED.after

    def step(self, tape: Tape, *, is_active: bool) -> list[Proposal]:
        """Take the newest block of the tape, and return the proposals that it completes."""
        self._resting = 0 if is_active else self._resting + 1
        if self._resting > 4:
            self._behind += STREAMED.kept
            return []
        # The window's kept steps lag its newest ones, so the block after a sound still holds some of it.
        if self._resting > 1:
            heard, matches = self._rest, self._rest_matches
        else:
            mel = tape.since(tape.end - sum(STREAMED))
            heard, _ = self._stage.encoder.window(
                mel, STREAMED.before, STREAMED.before + STREAMED.kept
            )
            matches = self._stage.words.matches(heard)
        self._recent = [*self._recent[1 - _RECENT_STEPS // STREAMED.kept :], heard]
        sentences = self._search.feed(stream_scores(matches, heard, reject=self._reject))
        return [self._proposal(word) for (word,) in sentences]

    def flush(self) -> list[Proposal]:
        """The rest, as if the audio ended here."""
        return [self._proposal(word) for (word,) in self._search.flush()]

    def _proposal(self, word: Segment) -> Proposal:
        steps = range(word.start + self._behind, word.end + self._behind)
        blocks = (self._search.decoder.frames - word.start) // STREAMED.kept + 2
        heard = Heard(np.concatenate([block.values[:, -3:] for block in self._recent[-blocks:]]))
        start = word.start - (self._search.decoder.frames - len(heard))
        if start < 0:
            return steps, -np.inf
        placed = Segment(word.label, start, word.columns, word.gains)
        found = evidence(self._stage.words, placed, heard, range(len(heard)))
        return steps, float(found @ self._stage.rule)

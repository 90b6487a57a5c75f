"""Find words in a stream in two passes: gather the cheap pass's proposals, and have them judged."""

from collections.abc import Sequence

from harken.methods.fewshot.ear import Block
from harken.methods.fewshot.encoder import STREAMED
from harken.methods.fewshot.frontend import STEP_SECONDS
from harken.methods.fewshot.judge import COMPANY, Found, Judge
from harken.methods.fewshot.proposer import Proposal, Proposer
from harken.methods.fewshot.spotting import PAUSE_STEPS
from harken.methods.fewshot.tape import KEPT_STEPS, Tape
from harken.methods.odds import logistic
from harken.results import Word

PROPOSAL_MARGIN = 3.5
"""How far below the threshold, in log odds, the cheap pass still proposes."""
WORK_SHARE = 2
"""The second pass encodes so many steps for each step of the stream, and then waits."""
_SAVED_WORK = 1500
_LEAD_STEPS, _GRAMMAR_LEAD_STEPS, _CONTEXT_STEPS = 16, 50, 8
_OVERDUE_STEPS, _LONG_STEPS, _LONGEST_STEPS = 100, 1200, 1450
"""A sentence ends after so long a pause, at a word's end once it is long, and at its longest."""


class WordListener:
    """Gives out the sentences whose log odds reach the threshold."""

    def __init__(
        self, labels: Sequence[str], proposer: Proposer, judge: Judge, *, threshold: float
    ) -> None:
        self._labels, self._proposer, self._judge, self._threshold = (
            labels,
            proposer,
            judge,
            threshold,
        )
        self._lead = _GRAMMAR_LEAD_STEPS if judge.sentences else _LEAD_STEPS
        self._open: range | None = None
        self._said_until: int | None = None
        self._looked_at: int | None = None
        self._work = _SAVED_WORK

    def step(self, tape: Tape, block: Block) -> list[tuple[Word, ...]]:
        """Take the newest block of the tape, and return the sentences that it makes final."""
        self._work = min(self._work + WORK_SHARE * STREAMED.kept, _SAVED_WORK)
        self._gather(self._proposer.step(block.heard))
        if self._open is None:
            return []
        waited, length = tape.end - self._open.stop, tape.end - self._open.start
        if length >= _LONGEST_STEPS:
            return self._decide(tape, self._open, is_final=True)
        # Each look encodes the whole sentence, so a growing one is left until a word ends.
        may_grow = self._judge.patience >= PAUSE_STEPS or (
            self._judge.sentences and self._looked_at
        )
        if may_grow and self._proposer.is_in_word and waited < _OVERDUE_STEPS:
            return []
        if length >= _LONG_STEPS:
            return self._decide(tape, self._open, is_final=True)
        since = min(waited, tape.end - self._looked_at) if self._looked_at else waited
        if since < self._judge.patience or self._work <= 0:
            return []
        return self._decide(tape, self._open, is_final=waited >= _OVERDUE_STEPS)

    def flush(self, tape: Tape) -> list[tuple[Word, ...]]:
        """The rest, as if the audio ended here."""
        self._gather(self._proposer.flush())
        return self._decide(tape, self._open, is_final=True) if self._open else []

    def _gather(self, proposals: list[Proposal]) -> None:
        for steps, odds in proposals:
            if self._said_until is not None and (steps.start + steps.stop) / 2 <= self._said_until:
                continue
            last = self._open.stop if self._open else self._said_until
            has_company = last is not None and steps.start - last < self._lead
            if odds + COMPANY * has_company >= self._threshold - PROPOSAL_MARGIN:
                self._open = range(
                    min(self._open.start, steps.start) if self._open else steps.start, steps.stop
                )

    def _decide(self, tape: Tape, proposed: range, *, is_final: bool) -> list[tuple[Word, ...]]:
        start = max(proposed.start - self._lead, tape.end - KEPT_STEPS, tape.start)
        if self._said_until is not None:
            start = max(start, self._said_until)
        after_word = start == self._said_until
        seen = max(start - _CONTEXT_STEPS * after_word, tape.start)
        heard, _ = self._judge.stage.encoder.encode(tape.since(seen))
        self._work -= len(heard)
        verdict = self._judge(heard[start - seen :], is_final=is_final, after_word=after_word)
        accepted = [
            sentence for sentence in verdict.sentences if sentence[0].odds >= self._threshold
        ]
        if accepted:
            self._said_until = start + accepted[-1][-1].end
        self._open = self._looked_at = None
        if (
            verdict.unfinished is not None
            and not is_final
            and start + verdict.unfinished < proposed.stop
        ):
            self._open = range(start + verdict.unfinished, proposed.stop)
            self._looked_at = tape.end
        return [tuple(self._word(found, start) for found in sentence) for sentence in accepted]

    def _word(self, found: Found, start: int) -> Word:
        times = ((start + step) * STEP_SECONDS for step in (found.start, found.end))
        return Word(self._labels[found.label], next(times), next(times), logistic(found.odds))

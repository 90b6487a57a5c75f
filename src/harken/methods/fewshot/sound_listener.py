"""Find sounds in a stream. However long one lasts, it is one event, given out when it ends."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harken.audio.pauses import loud_frames
from harken.features.mel import Frames
from harken.methods.fewshot.ear import Block
from harken.methods.fewshot.frontend import STEP_SECONDS
from harken.methods.fewshot.sounds import summarise
from harken.methods.fewshot.stage import Stage
from harken.methods.fewshot.tape import Tape
from harken.methods.odds import logistic
from harken.results import Word

WINDOW_STEPS = 96
_HOP_STEPS = 48
_EVEN_SCORE, _ODDS_A_SCORE = 0.45, 12.0
_PROPOSAL_MARGIN, _HOLD_MARGIN = 2.0, 2.0
_ENDING_STEPS = 100
_FAINT_DB, _STANDS_OUT_DB, _REMEMBERED_FLOORS = 15, 8, 300
# A steady sound can creep in without ever opening the gate.
_LONGEST_REST_STEPS = 10 * _HOP_STEPS


class SoundListener:
    """Scores two seconds each second: by the cheap stage and, if that may be a sound, the main."""

    def __init__(self, labels: Sequence[str], stages: Sequence[Stage], *, threshold: float) -> None:
        self._labels, self._stages, self._threshold = labels, stages, threshold
        self._event: Word | None = None
        self._floors: deque[float] = deque(maxlen=_REMEMBERED_FLOORS)
        self._active_at = self._looked_at = self._heard_at = 0

    def step(self, tape: Tape, block: Block) -> list[tuple[Word, ...]]:
        """Take the newest block of the tape, and return the event that has ended, if one has."""
        self._active_at = tape.end if block.is_active else self._active_at
        is_recent = (
            tape.end - self._active_at < WINDOW_STEPS
            or tape.end - self._looked_at >= _LONGEST_REST_STEPS
        )
        is_due = (
            tape.end >= WINDOW_STEPS and tape.end % _HOP_STEPS == 0 and (is_recent or self._event)
        )
        return self._look(tape) if is_due else []

    def flush(self, tape: Tape) -> list[tuple[Word, ...]]:
        """The rest, as if the audio ended here."""
        return (self._look(tape) if tape.end > self._looked_at else []) + self._end()

    def _look(self, tape: Tape) -> list[tuple[Word, ...]]:
        self._looked_at, start = tape.end, max(tape.end - WINDOW_STEPS, 0)
        mel = tape.since(start)
        levels = 10 * np.log10(mel.reshape(-1, 160).sum(axis=1) + np.float32(1e-20))
        self._floors.append(float(np.percentile(levels[:_HOP_STEPS], 25)))
        heard = self._best(mel, float(np.percentile(levels, 95))) if mel.max() > 1e-12 else None
        if heard is None:
            return self._end() if tape.end - self._heard_at >= _ENDING_STEPS else []
        loud = (start + np.flatnonzero(loud_frames(levels))) * STEP_SECONDS
        word = Word(heard[0], float(loud[0]), float(loud[-1]) + STEP_SECONDS, logistic(heard[1]))
        self._heard_at, event = tape.end, self._event
        if event and event.text == word.text:
            confidence = max(word.confidence, event.confidence)
            self._event = replace(event, end=max(word.end, event.end), confidence=confidence)
            return []
        if event and event.end > word.start:
            border = max((word.start + min(event.end, word.end)) / 2, event.start)
            self._event, word = (
                replace(event, end=border),
                replace(word, start=min(border, word.end)),
            )
        ended, self._event = self._end(), word
        return ended

    def _best(self, mel: Frames, level_db: float) -> tuple[str, float] | None:
        """The sound in the window and its log odds. The one that is going on is easier to keep."""
        going_on = self._labels.index(self._event.text) if self._event else None
        for stage, margin in zip(self._stages, (_PROPOSAL_MARGIN, 0), strict=True):
            if stage.sounds is None:
                return None
            odds = _ODDS_A_SCORE * (
                stage.sounds.scores(summarise(stage.encoder.encode(mel)[1])) - _EVEN_SCORE
            )
            favoured = odds + _HOLD_MARGIN * (np.arange(len(odds)) == going_on)
            best = int(favoured.argmax())
            if favoured[best] < self._threshold - margin or stage.words.columns(best):
                return None
            # The encoder cannot hear level, so to it the hiss of a still room is much like rain.
            is_faint = level_db < stage.sounds.levels[best] * 10 / np.log(10) - _FAINT_DB
            if is_faint and level_db < min(self._floors) + _STANDS_OUT_DB:
                return None
        return self._labels[best], float(odds[best])

    def _end(self) -> list[tuple[Word, ...]]:
        event, self._event = self._event, None
        return [(event,)] if event else []

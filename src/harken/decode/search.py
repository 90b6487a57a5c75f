"""Decode an endless stream into sentences, each soon after it ends."""

from collections.abc import Callable

import numpy as np

from harken.decode.graph import GAP, OUTSIDE, Scores, StateGraph
from harken.decode.viterbi import MAX_LIVE, Decoder, Path, Segment, segments

Sentence = list[Segment]
"""The words of one sentence. It may have been abandoned, so check it against the grammar."""

MAX_SENTENCE_WORDS = 500


class Search:
    """Fixes frames once all live paths agree on them, or `delay` frames have passed.

    It also fixes them once the best path has been outside a sentence for `quiet` frames. It looks
    every `step` frames, counted from the start, so the blocks that it is fed change nothing. With
    `by_word`, each word is a sentence of its own, and needs no gap after it.
    """

    def __init__(
        self,
        graph: StateGraph,
        *,
        beam: float,
        delay: int,
        quiet: int,
        step: int,
        by_word: bool = False,
        max_live: int = MAX_LIVE,
    ) -> None:
        self.decoder = Decoder(graph, history=delay + step + 1, beam=beam, max_live=max_live)
        self._delay, self._quiet, self._step, self._by_word = delay, quiet, step, by_word
        self._fixed = 0
        self._word: Segment | None = None
        self._sentence: Sentence = []

    @property
    def is_in_word(self) -> bool:
        """Whether the best path so far holds a word that has not been given out."""
        path = (
            self.decoder.best_path(self.decoder.frames - self._fixed)
            if self.decoder.frames
            else None
        )
        return bool(self._word or (path and (self.decoder.graph.label[path.states] >= 0).any()))

    def feed(self, scores: Scores) -> list[Sentence]:
        """Take (frames, columns) scores, and return the sentences that are now final."""
        return self.run(len(scores), lambda a, b: self.decoder.feed(scores[a:b]))

    def run(self, frames: int, advance: Callable[[int, int], None]) -> list[Sentence]:
        """Like `feed`, for a scorer whose `advance(a, b)` moves the decoder over frames a to b."""
        sentences, done = [], 0
        while done < frames:
            upto = min(frames, done + self._step - self.decoder.frames % self._step)
            advance(done, upto)
            done = upto
            if self.decoder.frames % self._step == 0:
                sentences += self._look()
        return sentences

    def flush(self) -> list[Sentence]:
        """The rest, as if the audio ended here."""
        open_frames = self.decoder.frames - self._fixed
        if not self.decoder.frames:
            return []
        path = self.decoder.final_path(open_frames)
        sentences = self._fix(path or self.decoder.best_path(open_frames), open_frames)
        if path is None:
            self._word = None
        return sentences + self._end_word() + self._end_sentence()

    def _look(self) -> list[Sentence]:
        open_frames = self.decoder.frames - self._fixed
        path = self.decoder.best_path(open_frames)
        undecided = min(self.decoder.undecided(open_frames), self._delay)
        # The first quiet frame is fixed too, which shows that the word before it is over.
        outside = self.decoder.graph.label[path.states] == OUTSIDE
        if open_frames >= self._quiet and outside[-self._quiet :].all():
            spoken = (~outside).nonzero()[0]
            if len(spoken):
                undecided = min(undecided, open_frames - int(spoken[-1]) - 2)
            elif self._word or self._sentence:
                undecided = min(undecided, open_frames - 1)
        self.decoder.decide(undecided)
        return self._fix(path, open_frames - undecided)

    def _fix(self, path: Path, frames: int) -> list[Sentence]:
        sentences = []
        fixed = Path(path.states[:frames], path.begins[:frames], path.gains[:frames])
        for place, segment in enumerate(segments(self.decoder.graph, fixed, start=self._fixed)):
            if self._word and place == 0 and not fixed.begins[0]:
                self._word = _joined(self._word, segment)
                continue
            sentences += self._end_word()
            if segment.label == OUTSIDE:
                sentences += self._end_sentence()
            elif segment.label != GAP:
                self._word = segment
        self._fixed += frames
        return sentences

    def _end_word(self) -> list[Sentence]:
        if self._word:
            self._sentence.append(self._word)
            self._word = None
        is_over = self._by_word or len(self._sentence) >= MAX_SENTENCE_WORDS
        return self._end_sentence() if is_over else []

    def _end_sentence(self) -> list[Sentence]:
        sentence, self._sentence = self._sentence, []
        return [sentence] if sentence else []


def _joined(word: Segment, more: Segment, *, most: int = 6000) -> Segment:
    """The word continued. A steady sound can hold one word for ever, so only its end is kept."""
    columns = np.concatenate([word.columns, more.columns])[-most:]
    gains = np.concatenate([word.gains, more.gains])[-most:]
    return Segment(word.label, more.end - len(columns), columns, gains)

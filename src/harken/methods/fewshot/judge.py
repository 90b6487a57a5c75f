"""The second pass: it sees a proposed stretch whole, and chooses its words or rejects it."""

from dataclasses import dataclass, replace
from functools import cached_property

from harken.decode.grammar import WordGraph
from harken.decode.graph import OUTSIDE, Scores, StateGraph
from harken.decode.viterbi import Decoder, Segment, segments
from harken.methods.fewshot.encoder import Heard
from harken.methods.fewshot.spotting import BEAM, PAUSE_STEPS, Decoys, choosing_scores, stream_graph
from harken.methods.fewshot.stage import Stage

COMPANY = 3.5
"""The log odds that a word gains from being next to another, where a word is far likelier."""
_CLINGING, _MOST_VOUCHED = 1.5 * COMPANY, 2.5 * COMPANY
_ADJACENT_STEPS = 15
_ENDED_STEPS = 2


@dataclass(frozen=True)
class Found:
    """A word in the stretch that was judged, with its steps and log odds."""

    label: int
    start: int
    end: int
    odds: float


@dataclass(frozen=True)
class Verdict:
    """The finished sentences, and the step at which an unfinished one began, if there is one."""

    sentences: list[list[Found]]
    unfinished: int | None


@dataclass(frozen=True, eq=False)
class Judge:
    """Finds the sentences of a word graph or, with none, single words. Streams share it."""

    stage: Stage
    decoys: Decoys
    sentences: WordGraph | None
    reject: bool

    @cached_property
    def graph(self) -> StateGraph:
        """The states that it searches."""
        return stream_graph(self.stage.words, self.decoys, self.sentences, reject=self.reject)

    @cached_property
    def patience(self) -> int:
        """The steps to wait for more words: hardly any where none can change the answer."""
        if self.sentences is None:
            return _ENDED_STEPS if self.reject else PAUSE_STEPS
        can_go_on = any(arc.source in self.sentences.finals for arc in self.sentences.arcs)
        return PAUSE_STEPS if can_go_on else _ENDED_STEPS

    def __call__(self, heard: Heard, *, is_final: bool, after_word: bool) -> Verdict:
        """Find the words. With is_final, none follow; with after_word, one ended just before."""
        matches = self.stage.words.matches(heard)
        decoder = Decoder(self.graph, history=len(heard), beam=BEAM, max_live=2048)
        decoder.feed(
            choosing_scores(self.stage.words, self.decoys, matches, heard, reject=self.reject)
        )
        ended = decoder.final_path(len(heard)) if is_final else None
        parts = segments(self.graph, ended or decoder.best_path(len(heard)))
        sentences, unfinished = self._split(parts), None
        if sentences and ended is None:
            needed = self.patience if self.sentences else _ENDED_STEPS
            if parts[-1].label != OUTSIDE or len(heard) - sentences[-1][-1].end < needed:
                unfinished = sentences.pop()[0].start
        weighed = []
        for words in sentences:
            follows = after_word and words[0].start < _ADJACENT_STEPS
            weighed.append(self._together(self._weigh(words, heard, matches, follows=follows)))
        return Verdict(weighed, unfinished)

    def _split(self, parts: list[Segment]) -> list[list[Segment]]:
        sentences: list[list[Segment]] = [[]]
        for part in parts:
            if part.label == OUTSIDE or self.sentences is None:
                sentences.append([])
            if part.label >= 0:
                sentences[-1].append(part)
        return [words for words in sentences if words]

    def _weigh(
        self, words: list[Segment], heard: Heard, matches: Scores, *, follows: bool
    ) -> list[Found]:
        found = []
        for place, word in enumerate(words):
            is_last = place + 1 == len(words)
            free = range(word.start if follows or place else 0, len(heard) if is_last else word.end)
            odds = self.stage.odds(word, heard, matches, free) - float(
                self.stage.caution[word.label]
            )
            found.append(
                Found(word.label, word.start, word.end, odds + COMPANY * (follows and not place))
            )
        return found

    def _together(self, words: list[Found]) -> list[Found]:
        """The sentence with one log odds for all its words, less any talk stuck to its ends."""
        while self.reject and self.sentences and len(words) > 1:
            shorter = [
                rest
                for end, rest in ((words[0], words[1:]), (words[-1], words[:-1]))
                if end.odds < -_CLINGING
            ]
            whole = [
                rest for rest in shorter if self.sentences.accepts([word.label for word in rest])
            ]
            if not whole:
                break
            words = whole[0]
        odds = [word.odds for word in words]
        # The words of a sentence vouch for each other, but not for one that is plainly not there.
        together = min(sum(odds) + COMPANY * (len(odds) - 1), min(odds) + _MOST_VOUCHED)
        return [replace(word, odds=together) for word in words]

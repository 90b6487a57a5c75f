"""The second pass: it sees a proposed stretch whole, and chooses its words or rejects it."""

from dataclasses import dataclass


from harken.decode.grammar import Grammar
from harken.decode.graph import OUTSIDE, Scores, StateGraph
from harken.decode.viterbi import Decoder, Segment, segments
from harken.methods.fewshot.confidence import evidence
from harken.methods.fewshot.encoder import Heard
from harken.methods.fewshot.spotting import BEAM, PAUSE_STEPS, Decoys, choosing_scores
from harken.methods.fewshot.stage import Stage

COMPANY = 4.0
"""The log odds that a word gains from being next to another, where a word is far likelier."""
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
    """With no grammar, each word is a sentence. It holds no state, so streams share it."""

    stage: Stage
    decoys: Decoys
    grammar: Grammar | None
    graph: StateGraph
    reject: bool
    patience: int
    """The steps of other sound after which a sentence is over."""

    def __call__(self, heard: Heard, *, is_final: bool, after_word: bool) -> Verdict:
        """Find the words. With is_final, nothing follows; with after_word, one ended just before."""
        matches = self.stage.words.matches(heard)
        decoder = Decoder(self.graph, history=len(heard), beam=BEAM, max_live=2048)
        decoder.feed(
            choosing_scores(self.stage.words, self.decoys, matches, heard, reject=self.reject)
        )
        ended = decoder.final_path(len(heard)) if is_final else None
        parts = segments(self.graph, ended or decoder.best_path(len(heard)))
        sentences = self._sentences(parts)
        unfinished = None
        if sentences and ended is None:
            waited = len(heard) - sentences[-1][-1].end
            if parts[-1].label != OUTSIDE or waited < (
                self.patience if self.grammar else _ENDED_STEPS
            ):
                unfinished = sentences.pop()[0].start
        return Verdict(
            [self._weigh(words, heard, matches, sentences, after_word) for words in sentences],
            unfinished,
        )

    def _sentences(self, parts: list[Segment]) -> list[list[Segment]]:
        sentences: list[list[Segment]] = [[]]
        for part in parts:
            if part.label == OUTSIDE or self.grammar is None:
                sentences.append([])
            if part.label >= 0:
                sentences[-1].append(part)
        return [words for words in sentences if words]

    def _weigh(
        self,
        words: list[Segment],
        heard: Heard,
        matches: Scores,
        sentences: list[list[Segment]],
        after_word: bool,
    ) -> list[Found]:
        odds = []
        for place, word in enumerate(words):
            follows = after_word and word is sentences[0][0] and word.start < _ADJACENT_STEPS
            free = range(
                word.start if follows or place else 0,
                word.end if place + 1 < len(words) else len(heard),
            )

            odds.append(
                float(evidence(self.stage.words, word, heard, matches, free) @ self.stage.rule)
                + COMPANY * follows
            )
        # The words of a sentence vouch for each other, but cannot carry one that is plainly not there.
        together = min(sum(odds) + COMPANY * (len(odds) - 1), min(odds) + 2 * COMPANY)
        return [Found(word.label, word.start, word.end, together) for word in words]


def patience_for(grammar: Grammar | None, *, reject: bool) -> int:
    """How long to wait for more words: hardly at all where none can change the answer."""
    if grammar is None:
        return _ENDED_STEPS if reject else PAUSE_STEPS
    can_go_on = any(arc.source in grammar.graph.finals for arc in grammar.graph.arcs)
    return PAUSE_STEPS if can_go_on else _ENDED_STEPS

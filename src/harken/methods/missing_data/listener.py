"""Find words in a stream, with a running estimate of the level and of the noise."""

import math

import numpy as np

from harken.audio.samples import Samples
from harken.decode.grammar import word_loop
from harken.decode.graph import Chain, Endless, StateGraph, build_graph
from harken.decode.search import Search, Sentence
from harken.decode.viterbi import MAX_LIVE, Segment
from harken.features.mel import Framer, Frames
from harken.methods.base import ListenOptions
from harken.methods.missing_data.frontend import (
    BANDS,
    FRAMES_PER_SECOND,
    MARGIN,
    Heard,
    band_power,
    mel_spec,
)
from harken.methods.missing_data.hmm import WordModels
from harken.methods.missing_data.scorers import Scorer
from harken.methods.odds import logistic
from harken.results import Word

WORD_WEIGHT = -12.0
BEAM = 100.0

# In frames. Each step is scored with the level and noise of a window that reaches a little ahead.
_STEP, _AHEAD, _WINDOW, _SETTLING = 10, 20, 300, 120
_DELAY, _QUIET = 130, 15
# A pause of 0.6 s ends a whole sentence, and one of 1 s drops an unfinished one. Both must be
# shorter than the delay, or the pause is fixed as a gap before the other path overtakes it.
_ENTRY, _ABANDON, _GAP_FRAME = -15.0, -25.0, -0.25
# Log chances for each frame. Words need only come near the background to be heard out.
_BACKGROUND_STAY, _BACKGROUND_LEAVE = -3.0, -8.0
_EVEN_ODDS, _ODDS_SCALE = 12.0, 6.0


def stream_graph(models: WordModels, options: ListenOptions) -> StateGraph:
    """The states of an endless stream. The background reads the column after the last state."""
    outside = list(models.gaps)
    if options.reject:
        outside.append(Chain([models.states], _BACKGROUND_STAY, _BACKGROUND_LEAVE))
    if options.grammar is None:
        words, gaps, endless = word_loop(models.labels), [], Endless(outside)
    else:
        words, gaps = options.grammar.graph, models.gaps
        endless = Endless(outside, _ENTRY, _GAP_FRAME, _ABANDON if options.reject else -math.inf)
    return build_graph(words, models.words, gaps, word_weight=WORD_WEIGHT, endless=endless)


def most_live(graph: StateGraph) -> int:
    """How many paths may live. In noise all states score alike, so the beam alone keeps many."""
    return min(max(128, len(graph.column) // 2), MAX_LIVE)


def evidence(word: Segment) -> float:
    """How far the word beats silence and the background. Short words match more by chance.

    The worst third counts again, so that a part of a word does not pass for the whole.
    """
    thirds = np.array_split(word.gains, min(3, len(word.gains)))
    return float(word.gains.sum() / math.sqrt(len(word.gains)) + min(map(np.mean, thirds)))


class MaskListener:
    """Works in fixed steps counted from the start, so the chunks that it is fed change nothing."""

    def __init__(
        self,
        labels: tuple[str, ...],
        rate: int,
        graph: StateGraph,
        scorer: Scorer,
        options: ListenOptions,
    ) -> None:
        self._labels, self._rate, self._scorer, self._options = labels, rate, scorer, options
        spec = mel_spec(rate)
        self._framer = Framer(spec.window + (_STEP - 1) * spec.hop, _STEP * spec.hop)
        self._search = Search(
            graph,
            beam=BEAM,
            delay=_DELAY,
            quiet=_QUIET,
            step=_STEP,
            max_live=most_live(graph),
            by_word=options.grammar is None,
        )
        self._window, self._waiting = np.zeros((MARGIN, BANDS), np.float32), MARGIN

    def feed(self, samples: Samples) -> list[tuple[Word, ...]]:
        """The utterances that these (samples,) make final."""
        sentences = []
        for step in self._framer.feed(samples):
            self._append(band_power(step, self._rate))
            if not self._is_settling():
                sentences += self._decode(keep=_AHEAD)
        return self._utterances(sentences)

    def flush(self) -> list[tuple[Word, ...]]:
        """The remaining utterances. Nothing is fed after this."""
        self._append(np.pad(band_power(self._framer.rest, self._rate), ((0, MARGIN), (0, 0))))
        return self._utterances(self._decode(keep=0) + self._search.flush())

    def _is_settling(self) -> bool:
        """Whether sound has begun so lately that its noise and level are not yet known."""
        sounding = self._window[:, 0] > 0
        is_new = np.count_nonzero(sounding) < _SETTLING and self._waiting < _SETTLING + _AHEAD
        return self._waiting <= _AHEAD or bool(is_new and sounding[-1])

    def _append(self, power: Frames) -> None:
        self._window = np.concatenate([self._window, power])[-_WINDOW:]
        self._waiting += len(power)

    def _decode(self, *, keep: int) -> list[Sentence]:
        """Decode the waiting frames but for the last few."""
        heard, first = Heard(self._window), len(self._window) - self._waiting
        count, self._waiting, decoder = self._waiting - keep, keep, self._search.decoder
        return self._search.run(
            count, lambda a, b: self._scorer.advance(decoder, heard, slice(first + a, first + b))
        )

    def _utterances(self, sentences: list[Sentence]) -> list[tuple[Word, ...]]:
        return [words for words in map(self._words, sentences) if self._accepts(words)]

    def _words(self, sentence: Sentence) -> tuple[Word, ...]:
        """The words of a sentence vouch for each other, so that one weak word does not sink it."""
        own = np.array([evidence(word) for word in sentence])
        odds = ((own + own.mean()) / 2 - _EVEN_ODDS) / _ODDS_SCALE
        return tuple(
            Word(
                self._labels[word.label],
                (word.start - MARGIN) / FRAMES_PER_SECOND,
                (word.end - MARGIN) / FRAMES_PER_SECOND,
                logistic(log_odds),
            )
            for word, log_odds in zip(sentence, odds, strict=True)
        )

    def _accepts(self, words: tuple[Word, ...]) -> bool:
        grammar, least = self._options.grammar, 1 - self._options.sensitivity
        if self._options.reject and any(word.confidence < least for word in words):
            return False
        return grammar is None or grammar.accepts([word.text for word in words])

"""A live stream: chunks of audio in, results out."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from harken.audio.samples import Resampler, check_rate, to_mono
from harken.methods.base import ListenOptions, Recognizer
from harken.results import Result, Word

_BLOCK_SAMPLES = 1 << 17


class Stream:
    """Listens to audio as it arrives. Make one with `Model.stream`; use it from one thread."""

    def __init__(self, recognizer: Recognizer, sample_rate: int, options: ListenOptions) -> None:
        self.sample_rate = check_rate(sample_rate)
        self._recognizer, self._options = recognizer, options
        self.reset()

    @property
    def seconds(self) -> float:
        """How much audio has been fed since the start or the last reset."""
        return self._fed / self.sample_rate

    def feed(self, chunk: ArrayLike) -> list[Result]:
        """Take an int16 or float chunk of any size, and return the results that are now final."""
        samples = to_mono(chunk, name="the chunk")
        self._fed += len(samples)
        results = []
        for start in range(0, len(samples), _BLOCK_SAMPLES):
            block = self._resampler.feed(samples[start : start + _BLOCK_SAMPLES])
            results += [self._result(words) for words in self._listener.feed(block)]
        return results

    def flush(self) -> list[Result]:
        """Return the rest, as if the audio ended here. Later chunks go on from this time."""
        tail = self._resampler.feed(np.zeros(0, np.float32), last=True)
        results = [self._result(w) for w in self._listener.feed(tail) + self._listener.flush()]
        self._restart()
        return results

    def reset(self) -> None:
        """Forget all that was fed, and count time from zero."""
        self._fed = 0
        self._restart()

    def _restart(self) -> None:
        self._origin = self.seconds
        self._resampler = Resampler(self.sample_rate, self._recognizer.sample_rate)
        self._listener = self._recognizer.listener(self._options)

    def _result(self, utterance: tuple[Word, ...]) -> Result:
        words = tuple(
            replace(word, start=self._time(word.start), end=self._time(word.end))
            for word in utterance
        )
        if self._options.grammar is None:
            return Result(words)
        return Result(words, *self._options.grammar.interpret([word.text for word in words]))

    def _time(self, seconds: float) -> float:
        return min(round(self._origin + max(seconds, 0), 4), self.seconds)

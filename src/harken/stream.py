"""A live stream: chunks of audio in, results out."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from harken.audio.samples import MAX_CHANNELS, Resampler, Samples, as_array, check_rate, to_mono
from harken.methods.base import ListenOptions, Recognizer
from harken.results import Result, Word

_BLOCK_SAMPLES = 1 << 17


def joined(results: Iterable[Result]) -> Result:
    """Results in order as one. Where they fill the same slot, the last wins."""
    parts = list(results)
    return Result(
        tuple(sorted((word for part in parts for word in part.words), key=lambda word: word.start)),
        tuple(tag for part in parts for tag in part.tags),
        {name: value for part in parts for name, value in part.slots.items()},
    )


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
        samples = self._mono(chunk)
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
        self._fed = self._rows = 0
        self._restart()

    def _mono(self, chunk: ArrayLike) -> Samples:
        """After one chunk that is plainly (channels, samples), short ones are read so too."""
        array = as_array(chunk, name="the chunk")
        if array.ndim == 2 and len(array) <= MAX_CHANNELS < array.shape[1]:
            self._rows = len(array)
        return to_mono(
            array, name="the chunk", channel_axis=0 if len(array) == self._rows else None
        )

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

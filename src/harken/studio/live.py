"""Try the newest model on the page's microphone."""

from dataclasses import replace

from harken.listening.pcm import PcmDecoder, PcmFormat
from harken.methods.base import DEFAULT_SENSITIVITY
from harken.model import Model
from harken.results import Result, Word
from harken.stream import Stream


class LiveTrial:
    """One stream of 16-bit audio, whose clock runs on when the model or sensitivity changes."""

    def __init__(self, rate: int) -> None:
        self.sensitivity = DEFAULT_SENSITIVITY
        self._rate, self._decoder = rate, PcmDecoder(PcmFormat(rate))
        self._setup: tuple[Model | None, float] = (None, self.sensitivity)
        self._stream: Stream | None = None
        self._fed = self._origin = 0

    def feed(self, audio: bytes, model: Model | None) -> list[Word]:
        """The words that are now final, timed from the start of the trial."""
        words = []
        if (model, self.sensitivity) != self._setup:
            words += self._timed(self._stream.flush() if self._stream else [])
            self._stream = model.stream(self._rate, sensitivity=self.sensitivity) if model else None
            self._setup, self._origin = (model, self.sensitivity), self._fed
        samples = self._decoder.feed(audio)
        self._fed += len(samples)
        return words + self._timed(self._stream.feed(samples) if self._stream else [])

    def _timed(self, results: list[Result]) -> list[Word]:
        shift = self._origin / self._rate
        return [
            replace(word, start=word.start + shift, end=word.end + shift)
            for result in results
            for word in result.words
        ]

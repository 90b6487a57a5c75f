"""One request: the audio from `audio-start` to `audio-stop`, and the answers to it."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from wyoming.asr import Transcript
from wyoming.event import Event
from wyoming.wake import Detection, NotDetected

from harken.audio.samples import Samples
from harken.errors import HarkenError
from harken.listening.pcm import PcmDecoder, PcmFormat
from harken.listening.saving import DetectionSaver, save_recording
from harken.results import Result
from harken.serve.limits import MAX_TRANSCRIPT_RESULTS
from harken.serve.services import Services

PIECE_SECONDS = 60
# Home Assistant sends 10 ms at a time, and each feed has a fixed cost.
_FEED_SECONDS = 0.03
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wish:
    """What a client asked for. With wake_words None, it wants no wake events at all."""

    wake_words: Sequence[str] | None
    transcript: bool


class Request:
    """Turns PCM into detections as they happen, and a transcript at the end."""

    def __init__(self, services: Services, wish: Wish, pcm: PcmFormat) -> None:
        self.pcm, self._wish = pcm, wish
        self._decoder = PcmDecoder(pcm)
        self._wake = services.wake_streams(wish.wake_words or (), pcm.rate)
        self._commands = services.command_streams(pcm.rate) if wish.transcript else []
        self._keeper = _Keeper(services, pcm.rate)
        self._said: deque[Result] = deque(maxlen=MAX_TRANSCRIPT_RESULTS)
        self._pending = b""
        self._samples = 0
        self._timestamp: int | None = None
        self._has_detected = False

    def feed(self, audio: bytes, timestamp: int | None) -> list[Event]:
        """The detections that a chunk brings. Its timestamp is in milliseconds."""
        self._pending += audio
        self._timestamp = timestamp
        if len(self._pending) < _FEED_SECONDS * self.pcm.rate * self.pcm.frame_bytes:
            return []
        return self._feed_pending()

    def finish(self) -> list[Event]:
        """The last answers. A client that asked for a transcript always gets one."""
        events = self._feed_pending()
        events += self._answer(
            [result for stream in self._wake for result in stream.flush()],
            [result for stream in self._commands for result in stream.flush()],
        )
        self._keeper.save_piece()
        if self._wish.transcript:
            events.append(self._transcript())
        if self._wish.wake_words is not None and not self._has_detected:
            events.append(NotDetected().event())
        return events

    def abandon(self) -> None:
        """End with no answer, as Home Assistant does after a wake word."""
        self._keeper.feed(self._decoder.feed(self._pending))
        self._keeper.save_piece()

    def _feed_pending(self) -> list[Event]:
        samples, self._pending = self._decoder.feed(self._pending), b""
        self._samples += len(samples)
        self._keeper.feed(samples)
        return self._answer(
            [result for stream in self._wake for result in stream.feed(samples)],
            [result for stream in self._commands for result in stream.feed(samples)],
        )

    def _answer(self, woken: list[Result], said: list[Result]) -> list[Event]:
        wanted = self._wish.wake_words or ()
        detected = [Result((w,)) for result in woken for w in result.words if w.text in wanted]
        self._said += said
        for result in detected + said:
            self._keeper.save_result(result)
        return [self._detection(result) for result in detected]

    def _detection(self, result: Result) -> Event:
        self._has_detected = True
        log.info("wake word %r, confidence %.2f", result.text, result.words[0].confidence)
        elapsed = int(1000 * self._samples / self.pcm.rate)
        timestamp = elapsed if self._timestamp is None else self._timestamp
        return Detection(result.text, timestamp).event()

    def _transcript(self) -> Event:
        text = " ".join(result.text for result in self._said)
        tags = [tag for result in self._said for tag in result.tags]
        slots = {name: value for result in self._said for name, value in result.slots.items()}
        log.info("transcript %r", text)
        return Transcript(text, context={"tags": tags, "slots": slots} if tags else None).event()


class _Keeper:
    """Saves all audio, a piece at a time, and each result apart. Failing to stops nothing."""

    def __init__(self, services: Services, rate: int) -> None:
        self._folder, self._rate = services.save_to, rate
        self._saver = self._folder and DetectionSaver(self._folder / "detected", rate)
        self._piece: list[Samples] = []
        self._count = 0

    def feed(self, samples: Samples) -> None:
        if self._saver:
            self._saver.feed(samples)
            self._piece.append(samples)
            self._count += len(samples)
            if self._count >= PIECE_SECONDS * self._rate:
                self.save_piece()

    def save_result(self, result: Result) -> None:
        try:
            if self._saver:
                self._saver.save(result)
        except HarkenError as error:
            log.warning("%s", error)

    def save_piece(self) -> None:
        try:
            if self._folder and self._count:
                save_recording(self._folder / "heard", np.concatenate(self._piece), self._rate)
        except HarkenError as error:
            log.warning("%s", error)
        self._piece, self._count = [], 0

"""The Wyoming events of one client."""

import logging
import unicodedata

from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import Describe
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect

from harken.errors import HarkenError
from harken.listening.pcm import PcmFormat
from harken.serve.limits import AUDIO_SECONDS_PER_SECOND, STREAMS_PER_SECOND, Pace
from harken.serve.request import Request, Wish
from harken.serve.services import Services

log = logging.getLogger(__name__)


class Conversation:
    """Answers events. Bad ones raise HarkenError, and unknown ones are dropped."""

    def __init__(self, services: Services, pace: Pace) -> None:
        self._services, self._pace = services, pace
        # The protocol lets a client skip `detect` and `transcribe`; it then gets all there is.
        self._wish = Wish(services.wake_words or None, services.commands is not None)
        self._request: Request | None = None

    def answer(self, event: Event) -> list[Event]:
        """The events to send back, in order."""
        if AudioChunk.is_type(event.type):
            return self._chunk(event)
        if AudioStart.is_type(event.type):
            self._start(_format(event))
        elif AudioStop.is_type(event.type):
            request = self._request or self._start(PcmFormat(16_000))
            self._request = None
            return request.finish()
        elif Detect.is_type(event.type):
            self._change(Wish(self._wake_words(Detect.from_event(event).names), transcript=False))
        elif Transcribe.is_type(event.type):
            if self._services.commands is None:
                log.warning("a client asked for a transcript, but there is no commands model")
            self._change(Wish(None, transcript=True))
        elif Describe.is_type(event.type):
            return [self._services.info]
        elif Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text).event()]
        return []

    def end(self) -> None:
        """Drop the open request, keeping its audio if that is wanted."""
        request, self._request = self._request, None
        if request:
            request.abandon()

    def _change(self, wish: Wish) -> None:
        self.end()
        self._wish = wish

    def _start(self, pcm: PcmFormat) -> Request:
        self.end()
        self._pace.spend(1 / STREAMS_PER_SECOND)
        self._request = Request(self._services, self._wish, pcm)
        return self._request

    def _chunk(self, event: Event) -> list[Event]:
        pcm, audio, timestamp = _format(event), event.payload or b"", event.data.get("timestamp")
        request = self._request or self._start(pcm)
        if pcm != request.pcm:
            raise HarkenError("the audio's format changed; send audio-start first")
        self._pace.spend(len(audio) / pcm.frame_bytes / pcm.rate / AUDIO_SECONDS_PER_SECOND)
        return request.feed(audio, timestamp if isinstance(timestamp, int) else None)

    def _wake_words(self, names: object) -> list[str]:
        offered = self._services.wake_words
        if not names:
            return offered
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise HarkenError("names must be a list of wake words, or null")
        wanted = {unicodedata.normalize("NFC", name) for name in names}
        if unknown := wanted.difference(offered):
            log.warning("a client asked for %.80r, which is not in %r", min(unknown), offered)
        return [word for word in offered if word in wanted]


def _format(event: Event) -> PcmFormat:
    try:
        return PcmFormat(event.data["rate"], event.data["width"], event.data["channels"])
    except KeyError as error:
        raise HarkenError(f"{event.type} has no {error.args[0]}") from error
    except OverflowError as error:
        raise HarkenError(f"{event.type} has an impossible rate") from error

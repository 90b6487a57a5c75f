"""What one client may ask of the server."""

import io
import socket
import time
from typing import Any

from harken.errors import HarkenError

MAX_CLIENTS = 500
IDLE_SECONDS = 10.0
"""When the server is full, a client this quiet makes way for a new one."""
MAX_HEADER_BYTES = 64 << 10
MAX_PART_BYTES = 8 << 20
MAX_TRANSCRIPT_RESULTS = 1000

EVENTS_PER_SECOND = 2000
STREAMS_PER_SECOND = 20
BYTES_PER_SECOND = 16 << 20
AUDIO_SECONDS_PER_SECOND = 100
BURST_SECONDS = 3.0
GATHER_SECONDS = 0.03
SMALL_CHUNK_BYTES = 640


class GatheringInput(io.RawIOBase):
    """Reads a socket, and lets a trickle of small events gather first.

    Home Assistant sends 10 ms at a time, and waking for each costs more than reading it.
    """

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.is_trickle = False
        self._last_read = 0.0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.is_trickle and (wait := self._last_read + GATHER_SECONDS - time.monotonic()) > 0:
            time.sleep(wait)
        count = self._connection.recv_into(buffer)
        # A full buffer means that more is waiting.
        self._last_read = time.monotonic() if count < len(buffer) else 0.0
        return count


class LimitedReader:
    """Wyoming's reader believes any length that a header states; this one refuses first."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file
        self.has_ended = False
        self.event_bytes = 0

    def readline(self) -> bytes:
        """The header of the next event."""
        line = self._file.readline(MAX_HEADER_BYTES + 1)
        if len(line) > MAX_HEADER_BYTES:
            raise HarkenError(f"an event's header is over the limit of {MAX_HEADER_BYTES >> 10} kB")
        self.has_ended, self.event_bytes = not line, len(line)
        return line

    def read(self, size: int) -> bytes:
        """The data or the payload of an event."""
        if size > MAX_PART_BYTES:
            raise HarkenError(f"an event is over the limit of {MAX_PART_BYTES >> 20} MB")
        part = self._file.read(size)
        self.has_ended = len(part) < size
        self.event_bytes += len(part)
        return part


class Pace:
    """Slows a client that sends faster than its share. Nothing that it sent is lost."""

    def __init__(self) -> None:
        self._paid_until = time.monotonic()

    def spend(self, seconds: float) -> None:
        """Use up so many seconds of the allowance, and wait if it has run out."""
        now = time.monotonic()
        self._paid_until = max(self._paid_until, now) + seconds
        if (wait := self._paid_until - now - BURST_SECONDS) > 0:
            time.sleep(wait)

"""A Wyoming server with one thread for each client.

Recognition releases the GIL, so the threads use every core. The system shares those fairly, and
a client that stalls holds up only its own thread.
"""

import io
import logging
import selectors
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import BinaryIO, cast
from urllib.parse import urlsplit

from wyoming.error import Error
from wyoming.event import Event, read_event, write_event

from harken.errors import HarkenError
from harken.listening.ports import listen_on
from harken.serve import limits
from harken.serve.conversation import Conversation
from harken.serve.services import Services

_POLL_SECONDS = 0.2
_LINGER_SECONDS = 1.0
_SWITCH_SECONDS = 0.05
log = logging.getLogger(__name__)


class Server:
    """Listens from the moment that it is made, and answers during `run`."""

    def __init__(self, services: Services, uri: str) -> None:
        self._services = services
        self._socket = listen_on(*_address(uri))
        self._socket.setblocking(False)
        self._clients: list[_Client] = []
        self._is_stopping = False
        host, port = self._socket.getsockname()[:2]
        self.uri = f"tcp://[{host}]:{port}" if ":" in host else f"tcp://{host}:{port}"

    def run(self) -> None:
        """Serve until `stop` or Ctrl-C; then let each client's audio be saved."""
        _allow_open_files(4 * limits.MAX_CLIENTS)
        # Each thread that waits for the GIL wakes this often, and hundreds may be waiting.
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            with self._socket, selectors.DefaultSelector() as selector:
                selector.register(self._socket, selectors.EVENT_READ)
                while not self._is_stopping:
                    if selector.select(_POLL_SECONDS):
                        self._accept()
        finally:
            for client in self._clients:
                client.hang_up()
            for client in self._clients:
                client.join(_LINGER_SECONDS)

    def stop(self) -> None:
        """End `run`. Any thread or signal handler may call this."""
        self._is_stopping = True

    def _accept(self) -> None:
        try:
            connection, address = self._socket.accept()
            client = _Client(connection, f"{address[0]}:{address[1]}", self._services)
            if self._make_room():
                client.start()
                self._clients.append(client)
            else:
                client.turn_away()
        except (OSError, RuntimeError) as error:
            log.warning("could not take a client: %s", error)
            time.sleep(_POLL_SECONDS)

    def _make_room(self) -> bool:
        self._clients = [client for client in self._clients if client.is_alive()]
        if len(self._clients) < limits.MAX_CLIENTS:
            return True
        idlest = min(self._clients, key=lambda client: client.last_event)
        if time.monotonic() - idlest.last_event < limits.IDLE_SECONDS:
            return False
        idlest.hang_up()
        self._clients.remove(idlest)
        return True


class _Client(threading.Thread):
    def __init__(self, connection: socket.socket, name: str, services: Services) -> None:
        super().__init__(name=name, daemon=True)
        self._connection, self._services = connection, services
        self._writer = cast(BinaryIO, connection.makefile("wb"))
        self._is_hung_up = False
        self.last_event = time.monotonic()

    def run(self) -> None:
        pace = limits.Pace()
        conversation = Conversation(self._services, pace)
        # An OSError means that the client has gone, which is how most of them end.
        with suppress(OSError), self._connection, self._writer:
            self._connection.setblocking(True)
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            try:
                self._converse(conversation, pace)
            except HarkenError as error:
                self._refuse(str(error), "bad-request")
                self._linger()
            finally:
                conversation.end()

    def hang_up(self) -> None:
        self._is_hung_up = True
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def turn_away(self) -> None:
        with suppress(OSError), self._connection, self._writer:
            self._refuse(f"the server is at its limit of {limits.MAX_CLIENTS} clients", "busy")

    def _converse(self, conversation: Conversation, pace: limits.Pace) -> None:
        source = limits.GatheringInput(self._connection)
        with io.BufferedReader(source) as file:
            reader = limits.LimitedReader(file)
            while not self._is_hung_up and (event := _read(reader)):
                self.last_event = time.monotonic()
                source.is_trickle = 0 < len(event.payload or b"") <= limits.SMALL_CHUNK_BYTES
                size_cost = reader.event_bytes / limits.BYTES_PER_SECOND
                pace.spend(1 / limits.EVENTS_PER_SECOND + size_cost)
                for answer in conversation.answer(event):
                    self._send(answer)

    def _send(self, event: Event) -> None:
        try:
            write_event(event, self._writer)
        except (UnicodeEncodeError, RecursionError) as error:
            raise HarkenError("an event holds something that is not text") from error

    def _refuse(self, cause: str, code: str) -> None:
        text = ascii(cause[:200])[1:-1]
        log.warning("%s: %s", self.name, text)
        self._send(Error(text, code).event())

    def _linger(self) -> None:
        # Closing with input unread resets the connection, and the client would lose our answer.
        self._connection.shutdown(socket.SHUT_WR)
        self._connection.settimeout(_LINGER_SECONDS)
        deadline = time.monotonic() + _LINGER_SECONDS
        while time.monotonic() < deadline and self._connection.recv(1 << 16):
            pass


def _read(reader: limits.LimitedReader) -> Event | None:
    """The next event, or None once the client has gone."""
    event = None
    with suppress(AttributeError, LookupError, TypeError, RecursionError):
        event = read_event(cast(BinaryIO, reader))
    if reader.has_ended:
        return None
    if event is None or not isinstance(event.type, str) or not isinstance(event.data or {}, dict):
        raise HarkenError("that was not a Wyoming event")
    return event if event.data else Event(event.type, {}, event.payload)


def _address(uri: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(uri)
        if parts.scheme == "tcp" and parts.hostname and parts.port is not None:
            return parts.hostname, parts.port
    raise HarkenError(f"{uri}: the address should look like tcp://127.0.0.1:10400")


def _allow_open_files(count: int) -> None:
    """macOS starts a program with room for only 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            if 0 <= soft < count:
                resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))

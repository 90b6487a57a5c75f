"""Microphones, through PortAudio."""

import queue
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from harken.audio.samples import Samples, to_mono
from harken.errors import HarkenError

BLOCK_SECONDS = 0.04
BACKLOG_SECONDS = 30.0
STALL_SECONDS = 3.0
_MUTE_SECONDS = 3.0


@dataclass(frozen=True)
class Microphone:
    """An input device. It is opened at its own rate, since many refuse any other."""

    index: int
    name: str
    rate: int
    channels: int
    is_default: bool

    def blocks(self, *, warn: Callable[[str], None]) -> Iterator[Samples]:
        """Endless (samples,) blocks. Lost audio and a muted device are told to warn."""
        backlog = _Backlog()
        silent = 0
        with closing(self._open(backlog.put)):
            while True:
                try:
                    block, is_after_loss = backlog.blocks.get(timeout=STALL_SECONDS)
                except queue.Empty:
                    raise HarkenError(f"{self.name}: stopped sending audio; unplugged?") from None
                if is_after_loss:
                    warn(f"{self.name}: overflow; audio was lost because the computer fell behind")
                before, silent = silent, 0 if block.any() else silent + len(block)
                if before < _MUTE_SECONDS * self.rate <= silent:
                    warn(f"{self.name}: gives only silence; is it muted, or not allowed?")
                yield to_mono(block)

    def _open(self, callback: Callable[..., None]) -> Any:
        portaudio = _portaudio()
        # Raw hardware devices often take only their own number of channels.
        for channels in (1, self.channels):
            try:
                stream = portaudio.InputStream(
                    device=self.index,
                    samplerate=self.rate,
                    channels=channels,
                    dtype="int16",
                    blocksize=round(BLOCK_SECONDS * self.rate),
                    callback=callback,
                )
                stream.start()
                return stream
            except portaudio.PortAudioError as error:
                cause = error.args[0].rpartition(": ")[2].lower()
        raise HarkenError(f"{self.name}: cannot be opened ({cause}); is it in use, or unplugged?")


class _Backlog:
    """Hands blocks from PortAudio's thread, which must never wait, to the reader."""

    def __init__(self) -> None:
        self.blocks: queue.Queue[tuple[Any, bool]] = queue.Queue(
            round(BACKLOG_SECONDS / BLOCK_SECONDS)
        )
        self._has_dropped = False

    def put(self, block: Any, frames: int, time: object, status: Any) -> None:
        try:
            self.blocks.put_nowait((block.copy(), self._has_dropped or status.input_overflow))
            self._has_dropped = False
        except queue.Full:
            self._has_dropped = True


def microphones() -> list[Microphone]:
    """The input devices, of which there is at least one."""
    portaudio = _portaudio()
    found = [
        Microphone(
            device["index"],
            device["name"],
            round(device["default_samplerate"]),
            device["max_input_channels"],
            device["index"] == portaudio.default.device[0],
        )
        for device in portaudio.query_devices()
        if device["max_input_channels"]
    ]
    if not found:
        raise HarkenError("no microphone was found; plug one in, or pipe raw audio in")
    return found


def find_microphone(choice: str | None = None) -> Microphone:
    """The device with this number, name or part of a name; with none, the system's default."""
    devices = microphones()
    wanted = (choice or "default").casefold()
    if wanted == "default":
        return max(devices, key=lambda device: device.is_default)
    exact = [d for d in devices if wanted in (str(d.index), d.name.casefold())]
    partial = [d for d in devices if wanted in d.name.casefold() and not wanted.isdigit()]
    if len({device.name for device in exact or partial}) == 1:
        return (exact or partial)[0]
    cause = "fits several microphones" if partial else "is not a microphone"
    listing = ", ".join(f"{device.index} ({device.name})" for device in partial or devices)
    raise HarkenError(f"{choice}: {cause}; choose from {listing}")


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise HarkenError(
            "microphones need the PortAudio library (on Debian: apt install libportaudio2); "
            "install it, or pipe raw audio in"
        ) from error
    except Exception as error:  # A failed start raises a type that the failed import holds.
        raise HarkenError(f"the sound system did not start: {error}") from error
    return sounddevice

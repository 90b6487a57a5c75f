"""Where live audio comes from."""

import io
import os
import stat
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from harken.audio.microphone import find_microphone
from harken.audio.samples import Samples
from harken.errors import HarkenError
from harken.listening.pcm import PcmDecoder, PcmFormat

Warn = Callable[[str], None]
_READ_BYTES = 1 << 14
_COMPRESSED = (b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04", b"\x1a\x45\xdf\xa3")


@dataclass(frozen=True)
class Source:
    """Live (samples,) blocks at a rate."""

    name: str
    rate: int
    blocks: Iterator[Samples]


def microphone_source(choice: str | None, *, warn: Warn) -> Source:
    """The chosen microphone, or the default one."""
    microphone = find_microphone(choice)
    return Source(microphone.name, microphone.rate, microphone.blocks(warn=warn))


def is_piped(descriptor: int) -> bool:
    """Whether a pipe or a file is behind the descriptor, and not a terminal or nothing."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISREG(mode)


def pipe_source(pipe: io.BufferedReader, pcm: PcmFormat, *, warn: Warn) -> Source:
    """Raw audio as it arrives. A WAV header, which arecord sends, overrides pcm."""
    start = pipe.peek(4)[:4]
    if not start:
        raise HarkenError("standard input: holds no audio; for a microphone, use --device default")
    if start in _COMPRESSED:
        raise HarkenError("standard input: is compressed, not raw PCM; use `harken recognize`")
    if start == b"RIFF":
        pcm = _read_wav_header(pipe)
    return Source("standard input", pcm.rate, _pipe_blocks(pipe, pcm, warn))


def _read_wav_header(pipe: io.BufferedReader) -> PcmFormat:
    try:
        with wave.open(pipe, "rb") as header:
            return PcmFormat(header.getframerate(), header.getsampwidth(), header.getnchannels())
    except (wave.Error, EOFError, RuntimeError) as error:
        raise HarkenError("standard input: is not a plain integer WAV; send raw PCM") from error


def _pipe_blocks(pipe: io.BufferedReader, pcm: PcmFormat, warn: Warn) -> Iterator[Samples]:
    decoder = PcmDecoder(pcm)
    received = 0
    while piece := pipe.read1(_READ_BYTES):
        first = received // pcm.frame_bytes
        received += len(piece)
        try:
            block = decoder.feed(piece)
        except HarkenError as error:
            warn(f"standard input: at {first / pcm.rate:.2f} s, {error}; it was skipped")
            # Silence in its place keeps later times right.
            block = np.zeros(received // pcm.frame_bytes - first, np.float32)
        yield block

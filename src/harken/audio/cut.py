"""Notice a file that is cut short, which FFmpeg reads without complaint."""

import os
from pathlib import Path

import av
from av.container import InputContainer

from harken.errors import HarkenError

HEADER_BYTES = 28
_LENGTH_AT = {b"RIFF": slice(4, 8), b"RF64": slice(20, 28), b"riff": slice(16, 24)}
# Programs that write to a pipe put 0, or a length about this large, in the header.
_UNKNOWN_LENGTH = 0x7E000000
_LONGEST_OGG_PAGE = 65_307


def lacks_length(header: bytes, size: int) -> bool:
    """Whether a file of size bytes that starts so is a WAV file with no true length."""
    if header[:4] not in _LENGTH_AT:
        return False
    stated = _stated_bytes(header)
    return not stated or (stated >= _UNKNOWN_LENGTH and abs(stated - size) > 64)


def _stated_bytes(header: bytes) -> int:
    return int.from_bytes(header[_LENGTH_AT.get(header[:4], slice(0))], "little")


def check_bytes(path: Path, header: bytes, size: int) -> None:
    """Refuse a WAV file that is smaller than it says, and an Ogg file that ends inside a page."""
    if _stated_bytes(header) > size + 64 and not lacks_length(header, size):
        raise _cut_short(path)
    if header.startswith(b"OggS"):
        with path.open("rb") as file:
            file.seek(-min(size, _LONGEST_OGG_PAGE), os.SEEK_END)
            tail = file.read()
        page = tail[tail.rfind(b"OggS") :]
        if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
            raise _cut_short(path)


def check_seconds(path: Path, container: InputContainer, seconds: float) -> None:
    """Refuse a file whose audio ended, at seconds, well before its header says that it does."""
    stream, kind = container.streams.audio[0], container.format.name
    stated, size = (container.duration or 0) / av.time_base, path.stat().st_size
    if kind == "caf" and stream.codec_context.name.startswith("pcm"):
        stated = stream.frames / stream.codec_context.sample_rate
    stated_bytes = stated * (stream.codec_context.bit_rate or 0) / 8
    # Where an MP3 states no length, FFmpeg guesses one that just fills the file.
    is_guess = kind in {"aac", "amr", "wav"} or (kind == "mp3" and stated_bytes <= 1.01 * size)
    is_known = not is_guess and stated_bytes < _UNKNOWN_LENGTH
    is_own = len(container.streams) == 1 or kind == "mp3"
    if is_known and is_own and seconds < 0.9 * stated - 0.1:
        raise _cut_short(path)


def _cut_short(path: Path) -> HarkenError:
    return HarkenError(f"{path}: is cut short; it holds less audio than its header promises")

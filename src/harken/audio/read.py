"""Audio files of any common format as mono float samples."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from harken.audio.samples import Resampler, Samples, check_rate, to_mono
from harken.errors import HarkenError, naming

AURORA_SUFFIX = ".08"
SUFFIXES = frozenset(
    {".wav", ".wave", ".rf64", ".w64", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".3gp", ".amr"}
    | {".opus", ".ogg", ".oga", ".webm", ".weba", ".mka", ".aif", ".aiff", ".aifc", ".caf"}
    | {".au", ".wma", ".sph", AURORA_SUFFIX}
)
MAX_CLIP_SECONDS = 1200
_OPTIONS = {
    "probesize": "4096",
    # Without this list, a playlist named like a recording could open other files and URLs.
    "format_whitelist": "wav,w64,flac,mp3,mov,aac,amr,ogg,matroska,aiff,caf,au,asf,nistsphere",
}
_AURORA_OPTIONS = {"sample_rate": "8000"}
# Programs that write to a pipe put a length at least this large in the header.
_UNKNOWN_WAV_LENGTH = 0x7F000000
_BLOCK_SAMPLES = 1 << 16


def read_blocks(path: Path) -> Iterator[tuple[Samples, int]]:
    """The file a few seconds at a time, as (samples,) audio and its rate."""
    # An open file keeps FFmpeg from reading a colon in the name as a protocol.
    with naming(path), path.open("rb") as file:
        header = file.peek(8)[:8]
        if not header:
            raise HarkenError(f"{path}: the file is empty")
        promised = int.from_bytes(header[4:], "little")
        is_sized_wav = header.startswith(b"RIFF") and promised < _UNKNOWN_WAV_LENGTH
        if is_sized_wav and path.is_file() and path.stat().st_size < promised - 64:
            raise _cut_short(path)
        raw = path.suffix == AURORA_SUFFIX
        try:
            with av.open(
                file,
                "r",
                format="s16be" if raw else None,
                options=_AURORA_OPTIONS if raw else _OPTIONS,
            ) as container:
                yield from _decode(container, path)
        except (av.FFmpegError, ValueError) as error:
            raise HarkenError(f"{path}: is not audio, or is damaged or cut short") from error


def _decode(container: InputContainer, path: Path) -> Iterator[tuple[Samples, int]]:
    if not container.streams.audio:
        raise HarkenError(f"{path}: holds no audio")
    pending: list[Samples] = []
    rate = total = given = 0
    for frame in container.decode(audio=0):
        rate = rate or check_rate(frame.sample_rate, name=f"{path}: the sample rate")
        if frame.sample_rate != rate:
            raise HarkenError(f"{path}: the sample rate changes part of the way through")
        planes = frame.to_ndarray()
        by_time = planes.T if frame.format.is_planar else planes.reshape(frame.samples, -1)
        pending.append(
            to_mono(by_time[:, 0] if by_time.shape[1] == 1 else by_time, name=f"{path}:")
        )
        total += frame.samples
        if total - given >= _BLOCK_SAMPLES:
            yield np.concatenate(pending), rate
            pending, given = [], total
    if not total:
        raise HarkenError(f"{path}: holds no samples")
    if total / rate < 0.9 * _promised_seconds(container) - 0.1:
        raise _cut_short(path)
    if pending:
        yield np.concatenate(pending), rate


def _promised_seconds(container: InputContainer) -> float:
    """The length that the header states; 0 where FFmpeg has only a guess from the bit rate."""
    stream, kind = container.streams.audio[0], container.format.name
    if kind == "caf" and stream.codec_context.name.startswith("pcm"):
        return stream.frames / stream.codec_context.sample_rate
    # An MP3 starts late only if it has a LAME header, which also gives its length.
    if kind in {"aac", "amr"} or (kind == "mp3" and not stream.start_time):
        return 0.0
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _cut_short(path: Path) -> HarkenError:
    return HarkenError(f"{path}: is cut short; it holds less audio than its header promises")


def read_native(path: Path) -> tuple[Samples, int]:
    """A whole clip as (samples,) audio at its own rate, and that rate."""
    blocks: list[Samples] = []
    count = rate = 0
    for block, rate in read_blocks(path):
        blocks.append(block)
        count += len(block)
        if count > MAX_CLIP_SECONDS * rate:
            raise too_long(str(path))
    return np.concatenate(blocks), rate


def too_long(name: str) -> HarkenError:
    """The refusal of a clip that is over the limit."""
    return HarkenError(
        f"{name}: is longer than a clip's limit of {MAX_CLIP_SECONDS // 60} minutes; "
        "cut it, or use `recognize` to find words in it"
    )


def read_audio(path: Path, rate: int, *, max_seconds: float = MAX_CLIP_SECONDS) -> Samples:
    """Up to the first max_seconds of a file, as (samples,) audio at rate."""
    blocks: list[Samples] = []
    resampler, count, most = None, 0, round(max_seconds * rate)
    for block, native_rate in read_blocks(path):
        resampler = resampler or Resampler(native_rate, rate)
        blocks.append(resampler.feed(block))
        count += len(blocks[-1])
        if count >= most:
            break
    if resampler:
        blocks.append(resampler.feed(np.zeros(0, np.float32), last=True))
    return np.concatenate(blocks)[:most]

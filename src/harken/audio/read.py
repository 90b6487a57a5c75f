"""Audio files of any common format as mono float samples."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from harken.audio import cut
from harken.audio.samples import Resampler, Samples, check_rate, to_mono
from harken.errors import HarkenError, naming

AURORA_SUFFIX = ".08"
SUFFIXES = frozenset(
    {".wav", ".wave", ".rf64", ".w64", ".flac", ".mp3", ".m4a", ".mp4", ".aac", ".3gp", ".amr"}
    | {".opus", ".ogg", ".oga", ".webm", ".weba", ".mka", ".aif", ".aiff", ".aifc", ".caf"}
    | {".au", ".wma", ".sph", ".m4b", ".3gpp", ".mp2", ".mov", ".mkv", AURORA_SUFFIX}
)
MAX_CLIP_SECONDS = 1200
_OPTIONS = {
    "probesize": "4096",
    # Without this list, a playlist named like a recording could open other files and URLs.
    "format_whitelist": "wav,w64,flac,mp3,mov,aac,amr,ogg,matroska,aiff,caf,au,asf,nistsphere",
}
_AURORA_OPTIONS = {"sample_rate": "8000"}
_BLOCK_SAMPLES = 1 << 16


def read_blocks(path: Path) -> Iterator[tuple[Samples, int]]:
    """The file a few seconds at a time, as (samples,) audio and its rate."""
    # An open file keeps FFmpeg from reading a colon in the name as a protocol.
    with naming(path), path.open("rb") as file:
        header, size = file.peek(cut.HEADER_BYTES)[: cut.HEADER_BYTES], path.stat().st_size
        if not header:
            raise HarkenError(f"{path}: the file is empty")
        if file.seekable():
            cut.check_bytes(path, header, size)
        form, options = None, _OPTIONS
        if path.suffix == AURORA_SUFFIX:
            form, options = "s16be", _AURORA_OPTIONS
        elif cut.lacks_length(header, size):
            options = {**options, "ignore_length": "1"}
        try:
            with av.open(file, "r", format=form, options=options) as container:
                yield from _blocks(container, path)
        except (av.FFmpegError, ValueError) as error:
            raise HarkenError(f"{path}: is not audio, or is damaged or cut short") from error


def _blocks(container: InputContainer, path: Path) -> Iterator[tuple[Samples, int]]:
    if not container.streams.audio:
        raise HarkenError(f"{path}: holds no audio")
    pending: list[NDArray[Any]] = []
    rate = total = given = 0
    for frame in _frames(container):
        rate = rate or check_rate(frame.sample_rate, name=f"{path}: the sample rate")
        if frame.sample_rate != rate:
            raise HarkenError(f"{path}: the sample rate changes part of the way through")
        planes = frame.to_ndarray()
        planes = planes if frame.format.is_planar else planes.reshape(frame.samples, -1).T
        if pending and (total - given >= _BLOCK_SAMPLES or len(planes) != len(pending[0])):
            yield _mono(pending, path), rate
            pending, given = [], total
        pending.append(planes)
        total += frame.samples
    if not total:
        raise HarkenError(f"{path}: holds no samples")
    cut.check_seconds(path, container, max(total / rate, (frame.time or 0) + frame.samples / rate))
    yield _mono(pending, path), rate


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    """The first audio stream, less the tags and padding that lie among the frames of an MP3."""
    good = bad = 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            bad += 1
            if container.format.name != "mp3" or bad > good / 10:
                raise
            continue
        good += 1
        yield from frames


def _mono(planes: list[NDArray[Any]], path: Path) -> Samples:
    """(channels, samples) pieces as one run of (samples,) audio."""
    return to_mono(np.concatenate(planes, axis=1), name=f"{path}:", channel_axis=0)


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

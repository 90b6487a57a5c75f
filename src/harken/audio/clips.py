"""One clip, from a file or an array, as a model should hear it."""

import os
from collections.abc import Iterator
from pathlib import Path

from numpy.typing import ArrayLike

from harken.audio.read import MAX_CLIP_SECONDS, read_blocks, read_native, too_long
from harken.audio.samples import Samples, check_rate, resample, tidy, to_mono
from harken.errors import HarkenError

Audio = str | os.PathLike[str] | ArrayLike


def load_clip(audio: Audio, rate: int, *, sample_rate: int | None = None) -> Samples:
    """A path, or an array at sample_rate, as (samples,) audio at rate with no padding or offset."""
    if isinstance(audio, str | os.PathLike):
        samples, sample_rate = read_native(Path(audio))
    else:
        samples, sample_rate = to_mono(audio), array_rate(sample_rate)
        if not samples.size:
            raise HarkenError("the audio holds no samples")
        if len(samples) > MAX_CLIP_SECONDS * sample_rate:
            raise too_long("the audio")
    return resample(tidy(samples), sample_rate, rate)


def audio_blocks(audio: Audio, *, sample_rate: int | None = None) -> Iterator[tuple[Samples, int]]:
    """A path of any length, or an array at sample_rate, as pieces of (samples,) audio and rate."""
    if isinstance(audio, str | os.PathLike):
        return read_blocks(Path(audio))
    return iter([(to_mono(audio), array_rate(sample_rate))])


def array_rate(sample_rate: int | None) -> int:
    """The rate that the caller gave for an array, which has none of its own."""
    if sample_rate is None:
        raise HarkenError("an array needs its rate: pass sample_rate=")
    return check_rate(sample_rate)

"""Uploads as takes, and takes as pictures and sound for the page."""

import io
from pathlib import Path
from typing import Literal

import numpy as np

from harken.audio.read import read_audio, read_blocks
from harken.audio.samples import Samples
from harken.audio.write import wav_bytes
from harken.errors import HarkenError
from harken.features.mel import MelSpec
from harken.studio.cutting import cut_takes, last_take

Cut = Literal["pauses", "last", "none"]
MAX_UPLOAD_BYTES = 100 << 20
MAX_UPLOAD_SECONDS = 600
_HIGHEST_RATE = 48_000
_PICTURE = MelSpec(rate=16_000, window=400, hop=160, fft=512, bands=64, low_hz=60, high_hz=7600)
_PICTURE_COLUMNS = 300
_PICTURE_RANGE_DB = 65
_QUIETEST_PEAK_DB = -20


def takes_in(upload: Path, name: str, cut: Cut) -> tuple[list[Samples], int]:
    """The (samples,) takes in an uploaded file, and their rate. Errors call the file name."""
    try:
        samples, rate = _read(upload)
    except HarkenError as error:
        raise HarkenError(str(error).replace(str(upload), name)) from error
    if len(samples) > MAX_UPLOAD_SECONDS * rate:
        raise HarkenError(f"{name}: is over the limit of {MAX_UPLOAD_SECONDS // 60} minutes")
    if cut == "none":
        return [samples], rate
    spans = cut_takes(samples, rate) if cut == "pauses" else [last_take(samples, rate)]
    return [samples[start:end] for start, end in spans], rate


def playable(take: Path) -> bytes:
    """The take as a WAV file, which every browser plays."""
    return wav_bytes(*_read(take))


def spectrogram(take: Path) -> bytes:
    """The take as a PNG image, with low pitches at the bottom."""
    from matplotlib.image import imsave

    samples = read_audio(take, _PICTURE.rate, max_seconds=MAX_UPLOAD_SECONDS)
    power = _PICTURE.power(np.pad(samples, _PICTURE.window))
    starts = np.unique(np.arange(_PICTURE_COLUMNS) * len(power) // _PICTURE_COLUMNS)
    decibels = 10 * np.log10(np.maximum.reduceat(power, starts).T + 1e-12)
    top = max(float(decibels.max()), _QUIETEST_PEAK_DB)
    image = io.BytesIO()
    imsave(image, decibels, top - _PICTURE_RANGE_DB, top, "magma", format="png", origin="lower")
    return image.getvalue()


def _read(path: Path) -> tuple[Samples, int]:
    rate = min(next(read_blocks(path))[1], _HIGHEST_RATE)
    return read_audio(path, rate, max_seconds=MAX_UPLOAD_SECONDS + 1), rate

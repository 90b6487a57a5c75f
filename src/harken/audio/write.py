"""Samples as 16-bit WAV files."""

import io
import wave
from pathlib import Path

import numpy as np

from harken.audio.samples import Samples
from harken.files import write_whole


def wav_bytes(samples: Samples, rate: int) -> bytes:
    """The (samples,) audio as a mono WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(np.clip(np.round(samples * 32768), -32768, 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def write_wav(path: Path, samples: Samples, rate: int) -> None:
    """Save (samples,) audio whole, or not at all."""
    write_whole(path, wav_bytes(samples, rate))

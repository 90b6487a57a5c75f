"""Keep live audio as recordings that `train` can read."""

import secrets
import shutil
from collections import deque
from datetime import datetime
from pathlib import Path

import numpy as np

from harken.audio.samples import Samples
from harken.audio.write import write_wav
from harken.data.folders import folder_name
from harken.errors import HarkenError, naming
from harken.results import Result

RECENT_SECONDS = 30
MARGIN_SECONDS = 0.4
KEEP_FREE_BYTES = 200 << 20
# A character takes up to four bytes, and a name can have 255.
MAX_FOLDER_CHARACTERS = 60


def new_recording_name() -> str:
    """A file name that sorts by time and that no other writer will choose."""
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S_%f}_{secrets.token_hex(2)}.wav"


def make_folder(folder: Path) -> None:
    """Create the folder if it is not there."""
    with naming(folder):
        if folder.is_file():
            raise HarkenError(f"{folder}: is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)


def save_recording(folder: Path, samples: Samples, rate: int) -> Path:
    """Write (samples,) audio under a new name. It never takes the last of the disk."""
    make_folder(folder)
    with naming(folder):
        if shutil.disk_usage(folder).free < KEEP_FREE_BYTES:
            raise HarkenError(f"{folder}: the disk is nearly full, so audio was not saved")
    path = folder / new_recording_name()
    write_wav(path, samples, rate)
    return path


class DetectionSaver:
    """Remembers the last half minute of a stream, and saves the part around a result."""

    def __init__(self, folder: Path, rate: int) -> None:
        self._folder, self._rate = folder, rate
        self._blocks: deque[Samples] = deque()
        self._first = self._end = 0

    def feed(self, samples: Samples) -> None:
        """Take the (samples,) that the stream is about to be fed."""
        while self._end - self._first > RECENT_SECONDS * self._rate:
            self._first += len(self._blocks.popleft())
        self._blocks.append(samples)
        self._end += len(samples)

    def save(self, result: Result) -> Path:
        """Write the result's audio into a subfolder named for its text."""
        start, end = (
            max(round(seconds * self._rate) - self._first, 0)
            for seconds in (
                result.words[0].start - MARGIN_SECONDS,
                result.words[-1].end + MARGIN_SECONDS,
            )
        )
        folder = self._folder / folder_name(result.text[:MAX_FOLDER_CHARACTERS].strip())
        return save_recording(folder, np.concatenate(self._blocks)[start:end], self._rate)

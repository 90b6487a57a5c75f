"""Tell when a room is only making its usual noise, so that the encoder can rest."""

from collections import deque

import numpy as np

from harken.features.mel import Frames
from harken.methods.fewshot.encoder import Floats

_CELL = 8
"""Frames and bands that are averaged together."""
_RISE = np.log(10) * 4.0 / 10
_REMEMBERED_BLOCKS = 8


class Gate:
    """Opens when any 80 ms of any few bands rises 4 dB above the quietest recent block."""

    def __init__(self) -> None:
        self._recent: deque[Floats] = deque(maxlen=_REMEMBERED_BLOCKS)

    def is_open(self, mel: Frames) -> bool:
        """Take the next (frames, 80) block of mel power, and say whether anything happens in it."""
        logs = np.log(mel + np.float32(1e-14))
        cells = (
            logs.reshape(-1, _CELL, 80).sum(axis=1).reshape(-1, 80 // _CELL, _CELL).sum(axis=2)
            / _CELL**2
        )
        is_first = not self._recent
        self._recent.append(cells.sum(axis=0) / len(cells))
        if is_first:
            return bool(mel.any())
        return bool((cells.max(axis=0) - np.minimum.reduce(self._recent)).max() > _RISE)

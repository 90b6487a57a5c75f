"""A stream's first steps: samples to blocks of spectrogram, and those to the cheap encoder."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np

from harken.audio.samples import Samples
from harken.cores import core_count
from harken.features.mel import Framer, Frames
from harken.methods.fewshot.encoder import STREAMED, Encoder, Heard
from harken.methods.fewshot.frontend import MEL, OVERHANG, STEP
from harken.methods.fewshot.gate import Gate

_BLOCK = STREAMED.kept * STEP
_RUN_OUT = (STREAMED.after + 4) * STEP
_BLOCKS_WORTH_THREADS = 6


@dataclass(frozen=True)
class Block:
    """320 ms of mel power. Heard lags it by the look-ahead, and is None in a quiet room."""

    mel: Frames
    is_active: bool
    heard: Heard | None


class Ear:
    """Blocks lie at fixed places in the stream, so the chunks that it is fed change nothing."""

    def __init__(self, encoder: Encoder | None) -> None:
        self._encoder, self._gate = encoder, Gate()
        self._framer = Framer(_BLOCK + OVERHANG, _BLOCK)
        # With this lead, blocks end on round numbers of samples, as callers' chunks tend to.
        self._framer.feed(np.zeros(OVERHANG, np.float32))
        self._last_mel: Frames = np.zeros((2 * STREAMED.kept, MEL.bands), np.float32)
        self._was_active = False

    def feed(self, samples: Samples) -> Iterator[Block]:
        """The blocks that these samples complete. Many at once are encoded on all cores."""
        stretches = self._framer.feed(samples)
        spread = _pool().map if len(stretches) >= _BLOCKS_WORTH_THREADS else map
        return spread(self._block, map(self._look, stretches))

    def run_out(self) -> Samples:
        """The silence that would carry the last samples through the encoder's windows."""
        rest = self._framer.rest
        length = _RUN_OUT + -(len(rest) + _RUN_OUT - OVERHANG) % _BLOCK
        return np.full(length, rest[-MEL.hop :].mean(), np.float32)

    def _look(self, stretch: Samples) -> tuple[Frames, bool, Frames | None]:
        mel = MEL.power(stretch)
        is_active = self._gate.is_open(mel)
        # The block after a sound is heard too, since the steps that its window keeps lag behind.
        window = np.concatenate([self._last_mel, mel]) if is_active or self._was_active else None
        self._last_mel, self._was_active = mel, is_active
        return mel, is_active, window

    def _block(self, looked: tuple[Frames, bool, Frames | None]) -> Block:
        mel, is_active, window = looked
        if window is None or self._encoder is None:
            return Block(mel, is_active, None)
        return Block(
            mel,
            is_active,
            self._encoder.window(window, STREAMED.before, STREAMED.before + STREAMED.kept)[0],
        )


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), "harken-ear")


# A forked child has the pool but not its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)

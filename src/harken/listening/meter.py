"""A level meter for the terminal."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from harken.audio.samples import Samples
from harken.listening.sources import Source

_FLOOR_DB = -60
_CELLS = 30
_FALL_DB_PER_SECOND = 40


def level_bar(decibels: float) -> Text:
    """A bar for a peak level in decibels below full scale."""
    filled = round(_CELLS * (1 - min(decibels, 0) / _FLOOR_DB))
    is_clipping = decibels > -0.5
    return Text.assemble(
        ("#" * filled, "red" if is_clipping else "green"),
        ("-" * (_CELLS - filled), "dim"),
        f" {round(decibels):3} dB" + (" too loud" if is_clipping else ""),
    )


@contextmanager
def metered(source: Source) -> Iterator[Source]:
    """The same source, with its level drawn on standard error as it is read."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    # Rich sends redirected results to its own console, which would empty a pipe or a file.
    live = Live(
        console=console, refresh_per_second=10, transient=True, redirect_stdout=sys.stdout.isatty()
    )

    def blocks() -> Iterator[Samples]:
        level: float = _FLOOR_DB
        for block in source.blocks:
            peak = 20 * math.log10(float(np.abs(block).max(initial=10 ** (_FLOOR_DB / 20))))
            level = max(peak, level - _FALL_DB_PER_SECOND * len(block) / source.rate)
            live.update(level_bar(level))
            yield block

    with live:
        yield replace(source, blocks=blocks())

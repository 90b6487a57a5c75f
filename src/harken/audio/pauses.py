"""Find the stretches of a recording that stand out from its background."""

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples, rms

Span = tuple[int, int]
"""First sample, and the sample after the last."""

FRAME_SECONDS = 0.02
_SHORTEST_SECONDS = 0.08
_MARGIN_SECONDS = 0.25


def frame_levels(samples: Samples, rate: int) -> NDArray[np.float32]:
    """The level of each 20 ms in decibels below full scale."""
    size = round(rate * FRAME_SECONDS)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    levels: NDArray[np.float32] = 10 * np.log10(frames.var(axis=1) + np.float32(1e-14))
    return levels


def loud_frames(levels: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Which frames stand out: within 30 dB of the loudest, and well above the quietest."""
    if not len(levels):
        return np.zeros(0, bool)
    peak = np.sort(levels)[-min(3, len(levels))]
    # Digital silence, such as padding, says nothing about the room.
    floor = np.percentile(levels[levels >= peak - 80], 10)
    loud: NDArray[np.bool_] = levels >= max(peak - 30, floor + min(0.35 * (peak - floor), 12))
    return loud


def bursts(samples: Samples, rate: int, *, pause_seconds: float) -> list[Span]:
    """The loud stretches, joined across any pause shorter than pause_seconds, without clicks."""
    loud = loud_frames(frame_levels(samples, rate))
    edges = np.diff(loud, prepend=False, append=False).nonzero()[0].reshape(-1, 2)
    joined: list[Span] = []
    for start, end in edges.tolist():
        if end - start < 2:
            continue
        if joined and (start - joined[-1][1]) * FRAME_SECONDS < pause_seconds:
            start = joined.pop()[0]
        joined.append((start, end))
    size = round(rate * FRAME_SECONDS)
    return [(a * size, b * size) for a, b in joined if (b - a) * FRAME_SECONDS >= _SHORTEST_SECONDS]


def with_margins(spans: list[Span], length: int, rate: int) -> list[Span]:
    """Each span widened a little, at most half way to its neighbours."""
    margin = round(_MARGIN_SECONDS * rate)
    middles = [(spans[i][1] + spans[i + 1][0]) // 2 for i in range(len(spans) - 1)]
    return [
        (max(start - margin, low), min(end + margin, high))
        for (start, end), low, high in zip(spans, [0, *middles], [*middles, length], strict=False)
    ]


def active_level(samples: Samples, rate: int) -> float:
    """RMS over the loud frames alone, so that the pauses around a word do not count."""
    levels = frame_levels(samples, rate)
    if not len(levels):
        return rms(samples)
    return float(np.sqrt(np.mean(10 ** (levels[loud_frames(levels)] / 10))))

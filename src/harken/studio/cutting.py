"""Cut a recording of repeats into takes.

No one length of pause works: a slow speaker rests longer inside a phrase than a brisk one does
between takes. But takes resemble each other, and the halves of a phrase do not.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harken.audio.pauses import Span, bursts, frame_levels, with_margins
from harken.audio.samples import Samples, resample
from harken.features.mel import MelSpec

LONG_PAUSE_SECONDS = 1.5
_SHORTEST_PAUSE_SECONDS = 0.3
_PHRASE_PAUSE_SECONDS = 1.0
_ONSET_DB, _ONSET_FRAMES = 10, 10
_QUIET_DB = 22
_ALIKE = 0.25
_CHANCE = 0.4
_CLEARLY_LONGER = 1.2
_CLEARLY_BETTER = 0.1
_SKETCH = MelSpec(rate=8000, window=256, hop=128, fft=256, bands=20, low_hz=100, high_hz=3900)
_SKETCH_STEPS = 10
_SKETCH_FLOOR = 1e-4


def cut_takes(samples: Samples, rate: int) -> list[Span]:
    """The takes in (samples,) audio; a steady or silent recording is one take."""
    levels = frame_levels(samples, rate)
    rises = levels[_ONSET_FRAMES:] - levels[:-_ONSET_FRAMES]
    # Waves and engines swell and fade too, but slowly, and never as far as a pause does.
    spans = _repeats(samples, rate) if rises.max(initial=0) >= _ONSET_DB else []
    if not spans and len(rises) and np.ptp(np.percentile(levels, [10, 99.5])) >= _QUIET_DB:
        spans = bursts(samples, rate, pause_seconds=LONG_PAUSE_SECONDS)
    return with_margins(spans, len(samples), rate) or [(0, len(samples))]


def last_take(samples: Samples, rate: int) -> Span:
    """The last thing that was said in (samples,) audio."""
    spans = _repeats(samples, rate) or bursts(samples, rate, pause_seconds=_PHRASE_PAUSE_SECONDS)
    return (with_margins(spans, len(samples), rate) or [(0, len(samples))])[-1]


def _repeats(samples: Samples, rate: int) -> list[Span]:
    """The coarsest cut whose pieces are alike, unless a finer one is clearly better; or none."""
    power = _SKETCH.power(resample(samples, rate, _SKETCH.rate))
    scale = _SKETCH.rate / _SKETCH.hop / rate
    best: list[Span] = []
    to_beat = -1.0
    for spans in _possible_cuts(samples, rate):
        likeness = _likeness([power[int(a * scale) : int(b * scale)] for a, b in spans])
        # Two pieces can be alike by chance; many seldom are.
        if likeness >= max(_ALIKE + _CHANCE / (len(spans) - 1), to_beat):
            best, to_beat = spans, likeness + _CLEARLY_BETTER
    return best


def _possible_cuts(samples: Samples, rate: int) -> Iterator[list[Span]]:
    """From coarse to fine, each way to cut at pauses clearly longer than those that it keeps."""
    spans = bursts(samples, rate, pause_seconds=_SHORTEST_PAUSE_SECONDS)
    pauses = [(before[1], after[0]) for before, after in pairwise(spans)]
    for cut, kept in pairwise([*sorted((b - a for a, b in pauses), reverse=True), 0]):
        if kept < LONG_PAUSE_SECONDS * rate and cut >= _CLEARLY_LONGER * kept:
            starts, ends = zip(*((b, a) for a, b in pauses if b - a >= cut), strict=True)
            yield list(zip([spans[0][0], *starts], [*ends, spans[-1][1]], strict=True))


def _likeness(pieces: list[NDArray[np.float32]]) -> float:
    """How alike neighbouring (frames, bands) pieces are in sound and length; at most 1."""
    scores = [
        float(_sketch(a) @ _sketch(b)) * (min(len(a), len(b)) / max(len(a), len(b))) ** 0.5
        for a, b in pairwise(pieces)
    ]
    return float(np.mean(scores))


def _sketch(power: NDArray[np.float32]) -> NDArray[np.float32]:
    """How the spectrum moves through a piece, as a unit vector of a fixed size."""
    edges = np.linspace(0, len(power), _SKETCH_STEPS + 1)
    steps = np.array([power[int(a) : int(b) + 1].mean(axis=0) for a, b in pairwise(edges)])
    levels = np.log(steps + _SKETCH_FLOOR * steps.max() + 1e-20)
    # The average spectrum tells mostly of the voice and the microphone.
    moves = (levels - levels.mean(axis=0)).ravel()
    sketch: NDArray[np.float32] = moves / (np.linalg.norm(moves) + 1e-9)
    return sketch

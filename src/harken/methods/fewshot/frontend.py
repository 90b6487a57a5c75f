"""Whisper's mel analysis."""

import numpy as np

from harken.audio.samples import Samples
from harken.features.mel import Frames, MelSpec

RATE = 16_000
MEL = MelSpec(RATE, window=400, hop=160, fft=400, bands=80, low_hz=0, high_hz=8000, scale="slaney")
STEP = 2 * MEL.hop
"""Samples for each of the encoder's vectors."""
STEP_SECONDS = STEP / RATE
OVERHANG = MEL.window - MEL.hop
"""Samples that the last mel frame reads past the end of its step."""
SHORTEST_STEPS = 40


def clip_mel(samples: Samples) -> Frames:
    """(2 * steps, 80) power of a clip. One of under 0.8 s is centred in silence."""
    before = lead_in(len(samples))
    steps = max(len(samples) // STEP, SHORTEST_STEPS)
    padded = np.pad(samples, (before, steps * STEP + OVERHANG))
    return MEL.power(padded[: steps * STEP + OVERHANG])


def lead_in(length: int) -> int:
    """The samples of silence that `clip_mel` puts before a clip of this length."""
    return max(SHORTEST_STEPS * STEP - length, 0) // 2

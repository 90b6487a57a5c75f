"""The last stretch of a stream's spectrogram."""

import numpy as np

from harken.features.mel import Frames

KEPT_STEPS = 1550


class Tape:
    """Mel frames by step number, where step 0 begins the stream. Before that is silence."""

    def __init__(self, lead_in: int) -> None:
        self._frames = np.zeros((2 * (KEPT_STEPS + 200), 80), np.float32)
        self.start, self.end = -lead_in, 0

    def append(self, mel: Frames) -> None:
        """Add (2 * steps, 80) frames, at most 200 steps of them."""
        used = 2 * (self.end - self.start)
        if used + len(mel) > len(self._frames):
            self._frames[: 2 * KEPT_STEPS] = self._frames[used - 2 * KEPT_STEPS : used]
            self.start, used = self.end - KEPT_STEPS, 2 * KEPT_STEPS
        self._frames[used : used + len(mel)] = mel
        self.end += len(mel) // 2

    def since(self, step: int) -> Frames:
        """The frames from step to the end. They are only valid until the next append."""
        return self._frames[2 * (step - self.start) : 2 * (self.end - self.start)]

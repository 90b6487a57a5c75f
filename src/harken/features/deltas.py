"""How fast features change."""

import numpy as np

from harken.features.mel import Frames

REACH = 2


def deltas(frames: Frames, *, reach: int = REACH) -> Frames:
    """The (frames, values) slope per frame, fitted over reach frames each side. Ends repeat."""
    count = len(frames)
    padded = np.concatenate([frames[:1]] * reach + [frames] + [frames[-1:]] * reach)
    slope = np.zeros(frames.shape, np.float32)
    for lag in range(1, reach + 1):
        slope += lag * (padded[reach + lag :][:count] - padded[reach - lag :][:count])
    slope /= 2 * sum(lag * lag for lag in range(1, reach + 1))
    return slope

"""Hard masks. A mask is (frames, BANDS) booleans, true where speech dominates."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from harken.features.deltas import deltas
from harken.features.mel import Frames
from harken.methods.missing_data.frontend import Flags

RELIABLE, AT_MOST, AT_LEAST, UNKNOWN = range(4)
"""What an observed value says of the speech's value."""

MaskEstimator = Callable[[Frames], Flags]
"""From (frames, BANDS) log-mel power, in nats below the speech's level, to a mask."""

_FLOOR_SHARE = 0.5
_FLOOR_MARGIN = 1.5


def oracle_mask(speech: Frames, noise: Frames, *, threshold_db: float = 0.0) -> Flags:
    """The classical oracle, from the (frames, BANDS) power of the speech and of the noise."""
    mask: Flags = (speech > noise * 10 ** (threshold_db / 10)) | (noise == 0)
    return mask


def noise_floor(statics: Frames) -> Frames:
    """The (BANDS,) mean log-mel of the quietest frames."""
    rising = np.exp(statics).sum(axis=1).argsort()
    floor: Frames = statics[rising[: max(1, int(_FLOOR_SHARE * len(statics)))]].mean(axis=0)
    return floor


def floor_mask(statics: Frames) -> Flags:
    """The cells of a log-mel spectrogram that stand well above its noise floor."""
    return statics > noise_floor(statics) + _FLOOR_MARGIN


def bounds_of(mask: Flags, *, strict: bool = False) -> NDArray[np.int8]:
    """The (frames, 2 * BANDS) bounds of statics and deltas. The delta mask is the mask's delta.

    That delta is also zero where all of its cells are unreliable. Strict leaves those out.
    """
    slope = deltas(mask.astype(np.float32))
    # A rising mask means that noise lifted the earlier frames, so the true delta is larger.
    of_deltas = np.where(slope > 0, AT_LEAST, np.where(slope < 0, AT_MOST, RELIABLE))
    if strict:
        of_deltas[(slope == 0) & ~sound_deltas(mask)] = UNKNOWN
    return np.hstack([np.where(mask, RELIABLE, AT_MOST), of_deltas]).astype(np.int8)


def sound_deltas(mask: Flags) -> Flags:
    """The cells whose delta reads only reliable cells."""
    padded = np.pad(mask, ((2, 2), (0, 0)), mode="edge")
    return padded[:-4] & padded[1:-3] & padded[3:-1] & padded[4:]


def isolated_cells(mask: Flags) -> Flags:
    """The reliable cells with no reliable cell before, after, above or below them."""
    padded = np.pad(mask, 1)
    return mask & ~(padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:])

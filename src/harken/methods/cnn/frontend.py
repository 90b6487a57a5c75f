"""The paper's front end: 64 log-mel bands of 46 ms frames, one every 23 ms."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.features.mel import Frames, MelSpec

MEL = MelSpec(rate=22_050, window=1024, hop=512, fft=1024, bands=64, low_hz=130, high_hz=6854)
# A little above the power that rounding to 16 bits leaves in a band.
POWER_FLOOR = 1e-6
SILENCE = float(np.log(POWER_FLOOR))
TAIL_FRAMES = MEL.window // MEL.hop
SHORTEST_SECONDS, LONGEST_SECONDS = 1, 4
# Clips that need a longer window than this are taken for sounds.
LONGEST_WORD_FRAMES = MEL.frame_count(2 * MEL.rate)

Windows = NDArray[np.float32]
"""(clips, frames, bands) log-mel features."""


def frames_in(seconds: float) -> int:
    """Whole frames in a clip: 42 in 1 s, 171 in 4 s."""
    return MEL.frame_count(round(seconds * MEL.rate))


def samples_of(frames: int) -> int:
    """The samples that so many frames cover."""
    return (frames - 1) * MEL.hop + MEL.window


def seconds_of(frames: int) -> float:
    """The time that so many frames cover."""
    return samples_of(frames) / MEL.rate


def log_mel(samples: Samples) -> Frames:
    """(frames, bands) features of a clip, and of the TAIL_FRAMES that run past its end."""
    features: Frames = np.log(MEL.power(np.pad(samples, (0, MEL.window))) + np.float32(POWER_FLOOR))
    return features


def loudness(features: Frames) -> NDArray[np.float32]:
    """(frames,) mean log power, in which a short click counts for less than a word."""
    levels: NDArray[np.float32] = features.mean(axis=-1)
    return levels


def centring_weights(frames: int) -> NDArray[np.float32]:
    """(frames,) weights that favour the window with the sound in its middle."""
    return np.hanning(frames + 2)[1:-1].astype(np.float32)


def best_window(features: Frames, frames: int) -> Frames:
    """(frames, bands) of `log_mel`: a short clip padded with silence, a long one where loudest."""
    start = 0
    if len(features) - TAIL_FRAMES > frames:
        levels = loudness(features[:-TAIL_FRAMES])
        start = int(np.correlate(levels, centring_weights(frames)).argmax())
    window = np.full((frames, MEL.bands), SILENCE, np.float32)
    window[: len(features)] = features[start : start + frames]
    return window


def fitting_frames(clips: Sequence[Frames], *, at_least: int) -> int:
    """A window that holds the sound in nine clips of ten: 1 to 4 s, in half seconds.

    It grows to at_least frames only if the clips are that long.
    """
    sound = np.quantile([_sound_frames(clip) for clip in clips], 0.9)
    halves = range(2 * SHORTEST_SECONDS, 2 * LONGEST_SECONDS + 1)
    sizes = [frames_in(half / 2) for half in halves]
    frames = next((size for size in sizes if size + TAIL_FRAMES >= sound), sizes[-1])
    long_enough = np.quantile([len(clip) for clip in clips], 0.9) >= at_least
    return max(frames, at_least) if long_enough else frames


def _sound_frames(features: Frames) -> int:
    """Frames from the first to the last that is within 30 dB of the loudest."""
    power = np.exp(features).sum(axis=1)
    loud = np.flatnonzero(power >= power.max() / 1000)
    return int(loud[-1] - loud[0] + 1)


def band_statistics(windows: Windows, *, by_variance: bool) -> tuple[Samples, Samples]:
    """The (bands,) mean to take from features, and the (bands,) amount to divide them by."""
    mean = windows.mean(axis=(0, 1), dtype=np.float64)
    squares = np.einsum("ctb,ctb->b", windows, windows, dtype=np.float64)
    variance = np.maximum(squares / (windows.size / MEL.bands) - mean**2, 0)
    # Telephone audio leaves the top bands constant, and other audio must not explode there.
    divisor = variance + 1e-5 if by_variance else np.sqrt(np.maximum(variance, 1))
    return mean.astype(np.float32), divisor.astype(np.float32)

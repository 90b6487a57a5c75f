"""Clips on disk as features, computed once before training."""

from collections.abc import Sequence

from harken.audio.clips import load_clip
from harken.data.clip import Clip
from harken.errors import HarkenError
from harken.features.mel import Frames
from harken.methods.cnn.frontend import MEL, log_mel
from harken.results import Progress


def label_of(clip: Clip) -> str:
    """The one label of a clip."""
    if len(clip.words) != 1:
        raise HarkenError(
            f"{clip.path}: has a transcript, but a cnn needs one label a clip; "
            "use the fewshot method"
        )
    return clip.words[0]


def read_features(clips: Sequence[Clip], progress: Progress) -> list[Frames]:
    """The (frames, bands) log-mel features of each whole clip."""
    features = []
    for clip in clips:
        features.append(log_mel(load_clip(clip.path, MEL.rate)))
        progress("Reading clips", len(features), len(clips))
    return features

"""Aurora-2's `speechdata` folder, as it is published."""

import re
from collections.abc import Sequence
from pathlib import Path

from harken.audio.read import AURORA_SUFFIX
from harken.data.clip import Clip, Split
from harken.data.folders import audio_files, subfolders
from harken.errors import HarkenError

_DIGITS = dict(
    zip(
        "123456789ZO",
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "zero", "oh"],
        strict=True,
    )
)
_NAME = re.compile(r"([FM][A-Z]{2})_([1-9ZO]+)[A-NP-Y]", re.IGNORECASE | re.ASCII)
_CONDITION = re.compile(r"clean([1-4])|N([1-4])_SNR(-?\d{1,2})", re.IGNORECASE | re.ASCII)


def _inner(root: Path, *names: str) -> Path | None:
    """The folder at these names under root, in any letter case."""
    found = next((f for f in subfolders(root) if f.name.casefold() == names[0]), None)
    return _inner(found, *names[1:]) if found and names[1:] else found


def is_aurora(root: Path) -> bool:
    """Whether root has Aurora-2's clean training set or its test set A."""
    folders = filter(None, (_inner(root, "train", "clean"), _inner(root, "testa")))
    return any(path.suffix == AURORA_SUFFIX for folder in folders for path in audio_files(folder))


def clip_named(path: Path, split: Split) -> Clip:
    """The clip that a file's name describes: in FAK_3Z82A.08, FAK says three zero eight two."""
    match = _NAME.fullmatch(path.stem)
    if not match:
        raise HarkenError(f"{path}: is not named like an Aurora-2 file, such as FAK_3Z82A.08")
    text = " ".join(_DIGITS[digit] for digit in match[2].upper())
    return Clip(path, text=text, speaker=match[1].upper(), split=split)


def _clips(root: Path, split: Split, *names: str) -> list[Clip]:
    folder = _inner(root, *names)
    return [clip_named(path, split) for path in audio_files(folder)] if folder else []


def read_aurora(root: Path) -> list[Clip]:
    """The clean training set, and all of test set A."""
    return _clips(root, "train", "train", "clean") + _clips(root, "test", "testa")


def read_multi_condition(root: Path) -> list[Clip]:
    """The training set with noise added."""
    return _clips(root, "train", "train", "multi")


def condition(clip: Clip) -> tuple[int, int | None]:
    """A test clip's subset, 1 to 4, and its SNR in decibels. Clean speech has no SNR."""
    match = _CONDITION.fullmatch(clip.path.parent.name)
    if not match:
        raise HarkenError(f"{clip.path}: is not in a folder named like clean1 or N1_SNR5")
    return (int(match[1]), None) if match[1] else (int(match[2]), int(match[3]))


def clean_twins(noisy: Sequence[Clip], clean: Sequence[Clip]) -> list[Clip]:
    """For each noisy clip, the clean one with its name and, in the test set, its subset."""

    def key(clip: Clip) -> tuple[str, int]:
        return clip.path.name.upper(), condition(clip)[0] if clip.split == "test" else 0

    twins = {key(clip): clip for clip in clean}
    for clip in noisy:
        if key(clip) not in twins:
            raise HarkenError(f"{clip.path}: has no clean file of the same name")
    return [twins[key(clip)] for clip in noisy]

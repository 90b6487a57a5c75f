"""The one record that every data layout is read into."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Split = Literal["train", "validation", "test"]
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "valid", "val", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}


@dataclass(frozen=True)
class Clip:
    """A recording, with either one label or a transcript of labels with no times."""

    path: Path
    label: str | None = None
    text: str | None = None
    speaker: str | None = None
    split: Split | None = None
    fold: int | None = None

    @property
    def words(self) -> tuple[str, ...]:
        """The labels in the recording, in order."""
        return (self.label,) if self.label is not None else tuple((self.text or "").split())


def clean_label(text: str) -> str:
    """Text in NFC, with single spaces between its words and none around them."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


class LabelIndex:
    """Finds typed text among labels: in NFC, and in any letter case if only one label fits."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._exact = {label: number for number, label in enumerate(labels)}
        self._folded: dict[str, int | None] = {}
        for label, number in self._exact.items():
            self._folded[label.casefold()] = None if label.casefold() in self._folded else number

    def find(self, text: str) -> int | None:
        """The number of the label that text stands for, if any."""
        text = text if text in self._exact else clean_label(text)
        return self._exact[text] if text in self._exact else self._folded.get(text.casefold())


def split_named(name: str) -> Split | None:
    """The split that a folder name or a table cell stands for, if any."""
    return _SPLITS.get(name.strip().casefold())


def for_training(clips: Sequence[Clip]) -> list[Clip]:
    """The clips that may be learned from."""
    return [clip for clip in clips if clip.split in (None, "train")]


def for_testing(clips: Sequence[Clip]) -> list[Clip]:
    """The test clips; failing those, the validation clips; failing those, all."""
    for split in ("test", "validation"):
        if chosen := [clip for clip in clips if clip.split == split]:
            return chosen
    return list(clips)

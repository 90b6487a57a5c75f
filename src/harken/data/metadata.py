"""Clips listed in a metadata.csv."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harken.data.clip import Clip, clean_label, split_named
from harken.data.table import Row, read_table
from harken.errors import HarkenError

_COLUMNS = ("file_name", "label", "text", "speaker", "split", "fold")


def read_metadata(table: Path) -> list[Clip]:
    """One clip for each row. File names are relative to the table's folder."""
    rows = read_table(table, columns=_COLUMNS, key="file_name")
    if rows and not rows[0].cells.keys() & {"label", "text"}:
        raise HarkenError(f"{table}: needs a label column or a text column")
    clips = list(dict.fromkeys(_clip(row, table.parent) for row in rows))
    spelling = _first_spellings(word for clip in clips for word in clip.words)
    speakers = _first_spellings(clip.speaker for clip in clips if clip.speaker)
    clips = [replace(c, speaker=speakers[c.speaker.casefold()]) if c.speaker else c for c in clips]
    return [
        replace(clip, label=spelling[clip.label.casefold()])
        if clip.label
        else replace(clip, text=" ".join(spelling[word.casefold()] for word in clip.words))
        for clip in clips
    ]


def _first_spellings(words: Iterable[str]) -> dict[str, str]:
    """One spelling for words that differ only in case: lower case if that is among them."""
    spellings: dict[str, str] = {}
    for word in words:
        if word.casefold() not in spellings or word.islower():
            spellings[word.casefold()] = word
    return spellings


def _clip(row: Row, root: Path) -> Clip:
    label, text = (clean_label(row.cells.get(name, "")) for name in ("label", "text"))
    text = " ".join(filter(None, (_without_punctuation(word) for word in text.split())))
    path = _find_file(row, root)
    if not label and not text:
        raise HarkenError(f"{row.place}: has no label and no text")
    split = row.cells.get("split", "")
    if split and not split_named(split):
        raise HarkenError(f"{row.place}: split must be train, validation or test, not {split!r}")
    return Clip(
        path,
        label=label or None,
        text=None if label else text,
        speaker=row.cells.get("speaker") or None,
        split=split_named(split),
        fold=fold_number(row),
    )


def _without_punctuation(word: str) -> str:
    return word.strip('.,;:!?"“”«»¿¡،؟。')


def _find_file(row: Row, root: Path) -> Path:
    name = row.cells["file_name"].replace("\\", "/")
    if not name:
        raise HarkenError(f"{row.place}: has no file_name")
    # macOS stores names decomposed, while a spreadsheet holds them composed.
    for spelling in (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)):
        if len(spelling.encode()) < 4096 and _is_file(root / spelling):
            return root / spelling
    raise HarkenError(f"{row.place}: there is no file {name!r} in {root}")


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def fold_number(row: Row) -> int | None:
    """The number in the row's fold column, if it has one."""
    fold = re.sub(r"(?<=\d)[.,]0+$", "", row.cells.get("fold", ""))
    if fold and not (fold.isdecimal() and len(fold) < 10):
        raise HarkenError(f"{row.place}: fold must be a whole number, not {fold!r}")
    return int(fold) if fold else None

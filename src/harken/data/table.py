"""Tables as people and spreadsheets save them."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from harken.errors import HarkenError
from harken.files import read_text

MAX_TABLE_BYTES = 64 << 20
MAX_TABLE_LINES = 1_000_000
_HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Row:
    """The cells of a row by column name, and where it stands as "file, line n"."""

    place: str
    cells: dict[str, str]


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    width: int
    places: dict[str, int]


def column_key(name: str) -> str:
    """A column's name without case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_table(path: Path, *, columns: Collection[str], key: str) -> list[Row]:
    """The filled rows below the header, which is the early line with key and the most columns."""
    text = read_text(path, max_bytes=MAX_TABLE_BYTES)
    if text.count("\n") > MAX_TABLE_LINES:
        raise HarkenError(f"{path}: has more than the limit of {MAX_TABLE_LINES:,} lines")
    lines = [f"{line}\n" for line in text.split("\n")]
    try:
        header = _find_header(path, lines, columns, key)
        rows = (_row(place, cells, header) for place, cells in _records(path, lines, header))
        # Tables that were joined end to end repeat their header.
        return [row for row in rows if column_key(row.cells[key]) != column_key(key)]
    except csv.Error as error:
        raise HarkenError(f"{path}: is not a table: {error}") from error


def _find_header(path: Path, lines: list[str], columns: Collection[str], key: str) -> _Header:
    names, found = {column_key(name): name for name in columns}, []
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            known = [(names[k], i) for i, k in enumerate(map(column_key, cells)) if k in names]
            if key in dict(known) and len(cells) > 1:
                found.append((_Header(number, separator, len(cells), dict(known)), known))
    if not found:
        raise HarkenError(f"{path}: has no header with a {key} column and at least one other")
    header, known = max(found, key=lambda pair: len(pair[0].places))
    if twice := [name for name, place in known if header.places[name] != place]:
        raise HarkenError(f"{path}, line {header.line}: has two {twice[0]} columns")
    return header


def _records(path: Path, lines: list[str], header: _Header) -> Iterator[tuple[str, list[str]]]:
    """Where each filled row starts, and its cells."""
    # A quote that is never closed takes in this last line, which no text file holds.
    body = [*lines[header.line :], "\0"]
    reader, done = csv.reader(body, delimiter=header.separator, skipinitialspace=True), 0
    for cells in reader:
        place, done = f"{path}, line {header.line + done + 1}", reader.line_num
        if done == len(body):
            if cells != ["\0"]:
                raise HarkenError(f"{place}: a quote is left open")
        elif any(cells := [cell.strip() for cell in cells]):
            yield place, cells


def _row(place: str, cells: list[str], header: _Header) -> Row:
    if any(cells[header.width :]):
        raise HarkenError(f"{place}: has more cells than the header; quote its text")
    known = {name: cells[i] if i < len(cells) else "" for name, i in header.places.items()}
    if any("\n" in cell for cell in known.values()):
        raise HarkenError(f"{place}: a cell runs over several lines; is a quote left open?")
    return Row(place, known)

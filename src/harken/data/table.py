"""Tables as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harken.errors import HarkenError
from harken.files import read_text

MAX_TABLE_BYTES = 64 << 20
_HEADER_WITHIN_LINES = 30


@dataclass(frozen=True)
class Row:
    """The cells of a row by column name, and where it stands as "file, line n"."""

    place: str
    cells: dict[str, str]


def column_key(name: str) -> str:
    """A column's name without case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", name).casefold()


def read_table(path: Path, *, columns: Collection[str], key: str) -> list[Row]:
    """The filled rows below the header, which is the first line that has the key column."""
    lines = io.StringIO(read_text(path, max_bytes=MAX_TABLE_BYTES)).readlines()
    try:
        first, separator, header = _find_header(path, lines, key)
        names = {column_key(name): name for name in columns}
        places = {names[name]: i for i, name in enumerate(header) if name in names}
        if twice := [name for name in places if header.count(column_key(name)) > 1]:
            raise HarkenError(f"{path}, line {first + 1}: has two {twice[0]} columns")
        reader = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True)
        rows = []
        for cells in reader:
            place = f"{path}, line {first + 1 + reader.line_num}"
            cells = [cell.strip() for cell in cells] + [""] * (len(header) - len(cells))
            if any(cells[len(header) :]):
                raise HarkenError(f"{place}: has more cells than the header; quote its text")
            if any("\n" in cells[i] for i in places.values()):
                raise HarkenError(f"{place}: a cell runs over several lines; is a quote left open?")
            if any(cells) and column_key(cells[places[key]]) != column_key(key):
                rows.append(Row(place, {name: cells[i] for name, i in places.items()}))
    except csv.Error as error:
        raise HarkenError(f"{path}: is not a table: {error}") from error
    return rows


def _find_header(path: Path, lines: list[str], key: str) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _HEADER_WITHIN_LINES)):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = [column_key(cell) for cell in cells]
            if column_key(key) in header and len(header) > 1:
                return number, separator, header
    raise HarkenError(f"{path}: has no header with a {key} column and at least one other")

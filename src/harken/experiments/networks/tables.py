"""Records as Markdown tables and as a CSV file."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from harken.experiments.networks.corpus import Corpus
from harken.experiments.networks.runs import Record
from harken.files import write_whole


def where(records: Iterable[Record], **conditions: object) -> list[Record]:
    """The records that meet the conditions."""
    return [r for r in records if all(r[name] == value for name, value in conditions.items())]


def accuracies(records: Iterable[Record], **conditions: object) -> list[float]:
    """The accuracy of each record that meets the conditions."""
    return [record["accuracy"] for record in where(records, **conditions)]


def values_of(records: Iterable[Record], name: str) -> list[Any]:
    """The different values of a field, in the order that they first come."""
    return list(dict.fromkeys(record[name] for record in records))


def spread(values: Sequence[float], *, signed: bool = False) -> str:
    """The mean, and the standard deviation if there are several values."""
    mean = f"{np.mean(values):{'+' if signed else ''}.1f}"
    return f"{mean} ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else mean


def published(value: float | None) -> str:
    """A number from the paper, if it has one."""
    return "-" if value is None else f"{value:.2f}"


def span(values: Sequence[int]) -> str:
    """One number, or the lowest and the highest."""
    return f"{min(values)} to {max(values)}" if len(set(values)) > 1 else str(values[0])


def literal(text: str) -> str:
    """A user's text, which Markdown must not read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A titled Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(literal(str(cell)) for cell in line)} |" for line in lines)
    return f"## {title}\n\n{body}"


def corpus_table(*pairs: tuple[Corpus, tuple[str, int, float, int]]) -> str:
    """The paper's Table 1, beside the data that was used in place of each of its corpora."""
    rows: list[Sequence[object]] = []
    for corpus, theirs in pairs:
        ours = (len(corpus.labels), f"{corpus.hours:.2f}", len(set(corpus.labels.tolist())))
        rows.append((theirs[0], *ours, *theirs[1:]))
    header = ["In place of", "Clips", "Hours", "Classes", "Paper: clips", "hours", "classes"]
    return table("Table 1: data", header, rows)


def write_report(stem: Path, sections: Sequence[str], records: Sequence[Record]) -> str:
    """Save the sections as Markdown and the records as CSV, and return the Markdown."""
    columns = [name for name, value in records[0].items() if not isinstance(value, list | dict)]
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(columns)
    writer.writerows([_cell(record.get(name, "")) for name in columns] for record in records)
    write_whole(stem.with_suffix(".csv"), sheet.getvalue().encode())
    text = "\n\n".join(sections) + "\n"
    write_whole(stem.with_suffix(".md"), text.encode())
    return text


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@")) else value

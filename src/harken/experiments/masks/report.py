"""The results as Markdown tables, beside the paper's."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

import numpy as np

from harken.experiments.masks.corpus import SNRS, Snr
from harken.experiments.masks.pruning import Point
from harken.experiments.masks.rows import ROWS
from harken.experiments.networks.tables import table

PAPER = {
    "classical": (99.7, 99.2, 99.3, 98.4, 96.3, 88.3, 58.6),
    "state-dependent": (99.7, 99.5, 99.5, 99.2, 97.9, 92.1, 67.3),
}
PAPER_GAIN = (0.0, 0.3, 0.2, 0.8, 1.5, 3.8, 8.7)
_GAINS = (
    ("state-dependent", "classical"),
    ("state-independent", "classical"),
    ("wrong-transcript", "classical"),
    ("state-dependent", "state-independent"),
    ("state-dependent-strict", "classical-strict"),
)
_RESAMPLES = 1000


class Cell(TypedDict):
    """One row at one SNR: the words and errors of each utterance, and counts of mask cells."""

    words: list[int]
    errors: list[int]
    counts: dict[str, int]


class Results(TypedDict):
    """All that has been measured. Cells are by row and then by column."""

    settings: str
    cells: dict[str, dict[str, Cell]]
    pruning: dict[str, list[Point]]


def column(snr: Snr) -> str:
    """The heading of an SNR."""
    return "clean" if snr is None else f"{snr} dB"


_COLUMNS = [column(snr) for snr in SNRS]


def share_of_words(counts: Sequence[int], words: Sequence[int]) -> tuple[float, float]:
    """Counts in percent of the words, and half the width of its 95% interval over utterances."""
    pairs, rng = np.array([counts, words]), np.random.default_rng(0)
    draws = (pairs[:, rng.integers(len(words), size=len(words))] for _ in range(_RESAMPLES))
    low, high = np.percentile([draw[0].sum() / draw[1].sum() for draw in draws], [2.5, 97.5])
    return 100 * sum(counts) / sum(words), 50 * float(high - low)


def _accuracy(cell: Cell) -> str:
    errors, half = share_of_words(cell["errors"], cell["words"])
    return f"{100 - errors:.1f} ± {half:.1f}"


def _gain(cell: Cell, other: Cell) -> str:
    saved = np.subtract(other["errors"], cell["errors"]).tolist()
    return "{:+.1f} ± {:.1f}".format(*share_of_words(saved, cell["words"]))


def _line(name: str, show: Callable[..., str], *rows: Mapping[str, Cell]) -> list[str]:
    """The name, then what show makes of each column that all the rows have."""
    columns = ([row[heading] for row in rows if heading in row] for heading in _COLUMNS)
    return [name, *(show(*cells) if len(cells) == len(rows) else "-" for cells in columns)]


def _per_thousand(kind: str) -> Callable[[Cell], str]:
    return lambda cell: f"{1000 * cell['counts'][kind] / cell['counts']['cells']:.1f}"


def report(results: Results, source: str) -> str:
    """Table 1, the gains, the counts of cells and the pruning curve, as far as measured."""
    cells = {row: results["cells"][row] for row in ROWS if row in results["cells"]}
    accuracies: list[Sequence[object]] = [[f"paper: {row}", *PAPER[row]] for row in PAPER]
    accuracies += [_line(row, _accuracy, cells[row]) for row in cells]
    gains = [
        _line(f"{row} less {other}", _gain, cells[row], cells[other])
        for row, other in _GAINS
        if row in cells and other in cells
    ]
    kinds = {row: next(iter(cells[row].values()))["counts"] for row in cells}
    counts = [
        _line(f"{row}: {kind}", _per_thousand(kind), cells[row])
        for row in cells
        for kind in kinds[row]
        if kind != "cells"
    ]
    pruning = [
        (condition, setting, f"{100 * share:.1f}", f"{100 * accuracy:.1f}")
        for condition, points in results["pruning"].items()
        for setting, share, accuracy in points
    ]
    paper_gain = ["paper", *(f"{gain:+.1f}" for gain in PAPER_GAIN)]
    tables: list[tuple[str, list[str], Sequence[Sequence[object]]]] = [
        ("Table 1: word accuracy (%)", ["Row", *_COLUMNS], accuracies),
        ("Gain (points)", ["Rows", *_COLUMNS], [paper_gain, *gains] if gains else []),
        ("Cells of each kind in 1,000", ["Mask", *_COLUMNS], counts),
        ("Pruning", ["Speech", "Search", "States scored (%)", "Word accuracy (%)"], pruning),
    ]
    sections = [table(f"{title}, on {source}", head, rows) for title, head, rows in tables if rows]
    note = "The paper's rows are on Aurora-2. ± is half a 95% bootstrap interval over utterances."
    return "\n\n".join([*sections, note]) + "\n"

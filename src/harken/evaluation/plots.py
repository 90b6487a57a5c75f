"""An evaluation as figures."""

import warnings
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from harken.evaluation.scores import Evaluation, Scores
from harken.files import replacing
from harken.metrics.confusions import Confusions
from harken.metrics.intervals import Interval

_MOST_NAMED, _MOST_COUNTED, _LONGEST_NAME = 100, 30, 30
_SERIES: dict[str, Callable[[Scores], Interval | None]] = {
    "Accuracy": lambda scores: scores.labels.accuracy if scores.labels else None,
    "Missed": lambda scores: scores.missed,
    "Word errors": lambda s: Interval(*[s.words.rate] * 3) if s.words else None,
}


def save_plots(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Write each figure that applies as PNG, and as SVG, whose labels show in any script."""
    with (
        mpl.rc_context({"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figures = {}
        if evaluation.clean.labels:
            figures["confusions"] = _confusions(evaluation.clean.labels)
        if evaluation.noisy:
            figures["snr"] = _against_snr(evaluation)
        if evaluation.curve:
            figures["false-alarms"] = _against_false_alarms(evaluation)
        paths = [folder / f"{name}.{kind}" for name in figures for kind in ("png", "svg")]
        for path in paths:
            with replacing(path) as file:
                figures[path.stem].savefig(file, format=path.suffix[1:], bbox_inches="tight")
    return paths


def _confusions(table: Confusions) -> Figure:
    counts, size = np.array(table.matrix), len(table.labels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(3 + 0.3 * size, 18)
    figure = Figure((side, side))
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set(xlabel="Heard", ylabel="Said", title=f"{table.correct} of {table.total} clips right")
    if size <= _MOST_NAMED:
        names = ["".join(filter(str.isprintable, name))[:_LONGEST_NAME] for name in table.labels]
        axes.set_xticks(range(size), names, rotation=90)
        axes.set_yticks(range(size), names)
    if size <= _MOST_COUNTED:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", c=colour)
    return figure


def _against_snr(evaluation: Evaluation) -> Figure:
    levels = [evaluation.clean, *evaluation.noisy]
    figure = Figure((6, 4))
    axes = figure.subplots()
    for name, read in _SERIES.items():
        points = [point for point in map(read, levels) if point]
        if len(points) == len(levels):
            axes.plot([point.value for point in points], marker="o", label=name)
            lows, highs = [point.low for point in points], [point.high for point in points]
            axes.fill_between(range(len(points)), lows, highs, alpha=0.2)
    axes.set_xticks(range(len(levels)), ["clean", *(f"{s.snr_db:g}" for s in evaluation.noisy)])
    axes.set(xlabel="SNR (dB)", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def _against_false_alarms(evaluation: Evaluation) -> Figure:
    curve = evaluation.curve
    chosen = min(curve, key=lambda point: abs(1 - point.threshold - evaluation.sensitivity))
    figure = Figure((6, 4))
    axes = figure.subplots()
    axes.plot([p.false_alarms / p.hours for p in curve], [p.miss_rate.value for p in curve])
    name = f"sensitivity {1 - chosen.threshold:.2f}"
    axes.plot(chosen.false_alarms / chosen.hours, chosen.miss_rate.value, "o", label=name)
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=f"False alarms an hour, in {chosen.hours:.2g} hours", ylabel="Missed")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure

"""The paper's five figures, drawn from our records with the paper's scores marked."""

from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import correlate

from harken.experiments.networks import paper
from harken.experiments.networks.runs import Record
from harken.experiments.networks.tables import accuracies, values_of, where
from harken.experiments.saving import save_figure
from harken.features.mel import Frames

_COLOURS = {"plain": "#0072b2", "multiscale": "#d55e00", "undilated": "#009e73"}
_ACCURACY = "Test accuracy (%)"


def training_seconds(record: Record) -> float:
    """Time on a GPU; on a CPU, process time, which other programs do not inflate."""
    return float(record["cpu_seconds" if record["device"] == "cpu" else "seconds"])


def _figure(height: float = 4) -> Figure:
    return Figure(figsize=(8, height), layout="constrained")


def multiscale_input(path: Path, spectrogram: Frames) -> None:
    """Figure 1: one (frames, bands) spectrogram through the same 3x3 kernel at three dilations."""
    figure = _figure(2.2)
    panels = figure.subplots(1, 4, sharey=True)
    views = {"Log-mel input": spectrogram}
    for dilation in (1, 2, 3):
        kernel = np.zeros((2 * dilation + 1,) * 2)
        kernel[::dilation, ::dilation] = -1
        kernel[dilation, dilation] = 8
        views[f"Channel {dilation}: dilation {dilation}"] = correlate(spectrogram, kernel)
    for axes, (title, view) in zip(panels, views.items(), strict=True):
        axes.imshow(view.T, origin="lower", aspect="auto", cmap="gray", interpolation="none")
        axes.set_title(title, fontsize=10)
        axes.set_xlabel("Frame")
    panels[0].set_ylabel("Mel band")
    save_figure(figure, path)


def fold_boxes(path: Path, records: Sequence[Record]) -> None:
    """Figure 2: quartiles and extremes of each network's scores."""
    figure = _figure()
    axes, networks, inputs = (
        figure.subplots(),
        values_of(records, "network"),
        values_of(records, "input"),
    )
    for index, name in enumerate(inputs):
        places = np.arange(len(networks)) + (index - (len(inputs) - 1) / 2) * 0.27
        axes.boxplot(
            [accuracies(records, network=network, input=name) for network in networks],
            positions=places,
            widths=0.22,
            whis=(0, 100),
            patch_artist=True,
            boxprops={"facecolor": _COLOURS[name]},
            medianprops={"color": "black"},
            label=name,
        )
        theirs = [paper.DEPTH.get(network, {}).get(name, np.nan) for network in networks]
        if not np.isnan(theirs).all():
            axes.plot(places, theirs, "x", color=_COLOURS[name], label=f"{name}, paper")
    axes.set_xticks(range(len(networks)), networks, parse_math=False)
    axes.set_ylabel(_ACCURACY)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    save_figure(figure, path)


def learning_curves(path: Path, records: Sequence[Record], task: str) -> None:
    """Figures 3 and 4: accuracy against the share of the training clips, with its extremes."""
    figure = _figure()
    axes, percents = figure.subplots(), values_of(records, "percent")
    styles = {"fresh": ("--", "x"), "pre-trained": ("-", "*")}
    for name, start in product(values_of(records, "input"), styles):
        own = where(records, task=task, input=name, start=start)
        scores = np.array([accuracies(own, percent=percent) for percent in percents])
        (line, mark), colour = styles[start], _COLOURS[name]
        axes.plot(percents, scores.mean(1), f"o{line}", color=colour, label=f"{start}, {name}")
        axes.fill_between(percents, scores.min(1), scores.max(1), color=colour, alpha=0.12, lw=0)
        if theirs := paper.TRANSFER.get((task, name)):
            axes.plot(103, theirs[start], mark, color=colour, label=f"paper: {start}, {name}")
    axes.set_title(task, parse_math=False)
    axes.set(xticks=percents, xlabel="Share of the training clips (%)", ylabel=_ACCURACY)
    figure.legend(loc="outside right center", frameon=False)
    save_figure(figure, path)


def accuracy_by_time(path: Path, records: Sequence[Record]) -> None:
    """Figure 5: mean accuracy against mean training time, marked with parameter counts."""
    figure = _figure()
    axes = figure.subplots()
    for network, marker in zip(values_of(records, "network"), cycle("osDv^<>Pp"), strict=False):
        for name in values_of(records, "input"):
            own = where(records, network=network, input=name)
            seconds = np.mean([training_seconds(record) for record in own])
            label = f"{network}, {own[0]['parameters'] / 1e6:.1f} M" if name == "plain" else None
            axes.plot(seconds, np.mean(accuracies(own)), marker, color=_COLOURS[name], label=label)
    for name in values_of(records, "input"):
        axes.plot([], [], color=_COLOURS[name], lw=6, label=name)
    axes.set(xlabel="Training time (s)", ylabel=_ACCURACY)
    for text in figure.legend(loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)
    save_figure(figure, path)

"""The masks over a spectrogram, and accuracy against the share of states scored."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from harken.experiments.masks.pruning import Point
from harken.experiments.saving import save_figure
from harken.features.mel import Frames
from harken.methods.missing_data.frontend import BANDS, FRAMES_PER_SECOND


def spectrograms(
    path: Path, title: str, clean: Frames, noisy: Frames, masks: Mapping[str, Frames]
) -> None:
    """(frames, BANDS) log-mel, and the noisy one faded to white wherever a mask distrusts it."""
    whole = np.ones_like(noisy)
    shown = {"Speech alone": (clean, whole), "Speech and noise": (noisy, whole)}
    shown |= {name: (noisy, mask) for name, mask in masks.items()}
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    grid = figure.subplots((len(shown) + 1) // 2, 2, sharex=True, sharey=True)
    extent = (0, len(noisy) / FRAMES_PER_SECOND, 0, BANDS)
    for axes, (name, (statics, trust)) in zip(grid.flat, shown.items(), strict=False):
        axes.imshow(
            statics.T,
            alpha=np.clip(trust.T, 0, 1),
            extent=extent,
            origin="lower",
            aspect="auto",
            interpolation="nearest",
            vmin=-12,
            vmax=0,
        )
        axes.set_title(name, fontsize=10)
    figure.suptitle(title, parse_math=False)
    figure.supxlabel("Seconds")
    figure.supylabel("Mel band")
    save_figure(figure, path)


def pruning(path: Path, curves: Mapping[str, Sequence[Point]], source: str) -> None:
    """One line for each condition, with the default setting ringed."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for condition, points in curves.items():
        axes.plot(*(100 * np.array(sorted(p[1:] for p in points)).T), ".-", label=condition)
    defaults = 100 * np.array([p[1:] for ps in curves.values() for p in ps if p[0] == "default"])
    axes.plot(*defaults.T, "ko", fillstyle="none", markersize=10, label="default")
    axes.set(xlabel="States scored in a frame (%)", ylabel="Word accuracy (%)", xlim=(0, 100))
    axes.set_title(f"Pruning, on {source}")
    axes.legend(frameon=False)
    save_figure(figure, path)

"""Write an experiment's figure."""

from pathlib import Path

from matplotlib.figure import Figure

from harken.files import replacing


def save_figure(figure: Figure, path: Path) -> None:
    """Write a PNG, whole or not at all."""
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=90)

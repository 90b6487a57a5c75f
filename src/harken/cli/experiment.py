"""`harken experiment depth|transfer|data-size`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harken.cli.output import progress_bars

if TYPE_CHECKING:
    from harken.experiments.networks.runs import Settings

app = typer.Typer(help="Repeat the papers' experiments.", no_args_is_help=True)

Words = Annotated[Path, typer.Argument(help="Speech Commands, or any data with a test split.")]
Source = Annotated[Path, typer.Option(help="Data to pre-train on, such as UrbanSound8K.")]
Out = Annotated[
    Path, typer.Option("--out", "-o", help="Folder for results. A repeated command resumes.")
]
Seeds = Annotated[int, typer.Option(min=1, help="Runs of each condition.")]
Epochs = Annotated[
    int | None, typer.Option(min=1, help="Most epochs of a run.", show_default="the recipe's")
]
SourceEpochs = Annotated[
    int | None,
    typer.Option(min=1, help="Most epochs of pre-training.", show_default="the recipe's"),
]
Arch = Annotated[str, typer.Option(help="The network.")]
Tasks = Annotated[
    list[str] | None,
    typer.Option(
        "--task", help="left-right, 20-words, 30-words, or labels joined by commas. Repeatable."
    ),
]
Recipe = Annotated[str, typer.Option(help="paper or default.")]
Augment = Annotated[bool, typer.Option("--augment", help="Add augmentation to the paper recipe.")]
Control = Annotated[bool, typer.Option(help="Also run multiscale input with no dilation.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the runs over a Ray cluster; `local` starts one."),
]
_OUT = Path("experiments")


@contextmanager
def _settings(
    out: Path,
    seeds: int,
    epochs: int | None,
    recipe: str,
    augment: bool,
    control: bool,
    ray: str | None,
) -> Iterator["Settings"]:
    from harken.experiments.networks.runs import Settings
    from harken.methods.cnn.recipes import recipe_named

    with progress_bars() as progress:
        yield Settings(out, seeds, epochs, recipe_named(recipe), augment, control, ray, progress)


@app.command()
def depth(
    data: Annotated[Path, typer.Argument(help="UrbanSound8K, or any data with a fold column.")],
    out: Out = _OUT,
    arch: Annotated[
        list[str] | None, typer.Option(help="A network. Repeatable.", show_default="all seven")
    ] = None,
    fold: Annotated[
        list[int] | None, typer.Option(help="A fold to test on. Repeatable.", show_default="all")
    ] = None,
    seeds: Seeds = 2,
    epochs: Epochs = None,
    recipe: Recipe = "paper",
    augment: Augment = False,
    control: Control = True,
    ray: Ray = None,
) -> None:
    """Compare networks on sounds, with and without multiscale input."""
    from harken.experiments.networks.depth import depth
    from harken.methods.cnn.architectures import PAPER_NETWORKS

    with _settings(out, seeds, epochs, recipe, augment, control, ray) as settings:
        report = depth(data, settings, networks=arch or PAPER_NETWORKS, folds=fold or ())
    print(report, end="")


@app.command()
def transfer(
    data: Words,
    source: Source,
    out: Out = _OUT,
    task: Tasks = None,
    arch: Arch = "densenet121",
    seeds: Seeds = 2,
    epochs: Epochs = None,
    source_epochs: SourceEpochs = None,
    recipe: Recipe = "paper",
    augment: Augment = False,
    control: Control = True,
    ray: Ray = None,
) -> None:
    """Compare fresh and pre-trained networks on words, with and without multiscale input."""
    from harken.experiments.networks.paper import TASKS
    from harken.experiments.networks.transfer import transfer
    from harken.experiments.networks.words import Study

    with _settings(out, seeds, epochs, recipe, augment, control, ray) as settings:
        report = transfer(Study(data, source, task or list(TASKS), arch, source_epochs), settings)
    print(report, end="")


@app.command()
def data_size(
    data: Words,
    source: Source,
    out: Out = _OUT,
    task: Tasks = None,
    percent: Annotated[
        list[int] | None,
        typer.Option(
            min=1, max=100, help="A share of the clips. Repeatable.", show_default="25, 50, 75, 100"
        ),
    ] = None,
    arch: Arch = "densenet121",
    seeds: Seeds = 5,
    epochs: Epochs = None,
    source_epochs: SourceEpochs = None,
    recipe: Recipe = "paper",
    augment: Augment = False,
    control: Control = True,
    ray: Ray = None,
) -> None:
    """Repeat the transfer experiment on shares of the training clips."""
    from harken.experiments.networks.data_size import PERCENTS, data_size
    from harken.experiments.networks.words import Study

    study = Study(data, source, task or ["left-right", "30-words"], arch, source_epochs)
    with _settings(out, seeds, epochs, recipe, augment, control, ray) as settings:
        report = data_size(study, settings, percents=percent or PERCENTS)
    print(report, end="")

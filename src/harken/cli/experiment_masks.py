"""`harken experiment masks`."""

from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import Seed
from harken.cli.output import progress_bars
from harken.errors import HarkenError


def masks(
    data: Annotated[
        Path, typer.Argument(help="Aurora-2's speechdata folder, or data to mix a stand-in from.")
    ],
    noise: Annotated[
        Path | None, typer.Option(help="Stand-in: noise recordings. A test folder is held out.")
    ] = None,
    words: Annotated[
        str, typer.Option(help="Stand-in: the words to keep, joined by commas.", show_default="all")
    ] = "",
    takes: Annotated[
        int | None, typer.Option(min=1, help="Stand-in: most training clips a speaker and label.")
    ] = None,
    draws: Annotated[int, typer.Option(min=1, help="Stand-in: mixes of each test utterance.")] = 1,
    row: Annotated[
        list[str] | None, typer.Option(help="A row to measure. Repeatable.", show_default="all")
    ] = None,
    snr: Annotated[
        list[str] | None,
        typer.Option(help="clean, 20, 15, 10, 5, 0 or -5. Repeatable.", show_default="all"),
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=-60, max=60, help="Decibels by which reliable speech beats noise.")
    ] = 0.0,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="Folder for results. A repeated command resumes.")
    ] = Path("experiments"),
    seed: Seed = 0,
) -> None:
    """Compare missing-data masks, with and without an oracle, on digit strings in noise."""
    from harken.data.aurora import is_aurora
    from harken.experiments.masks.corpus import SNRS, StandIn, read_aurora
    from harken.experiments.masks.rows import ROWS
    from harken.experiments.masks.run import check_rows, run
    from harken.experiments.masks.systems import Systems

    named = {"clean" if level is None else str(level): level for level in SNRS}
    if unknown := set(snr or ()) - set(named):
        raise HarkenError(f"--snr must be one of {', '.join(named)}, not {min(unknown)!r}")
    check_rows(row or ())
    kept = tuple(sorted({word.strip() for word in words.split(",")} - {""}))
    if not data.is_file() and is_aurora(data):
        if noise or kept or takes or draws > 1:
            raise HarkenError(f"{data}: is Aurora-2, which takes none of the stand-in's options")
        corpus = read_aurora(data)
    elif noise is None:
        raise HarkenError(f"{data}: is not Aurora-2, so give --noise to mix a stand-in from it")
    else:
        corpus = StandIn(data, noise, kept, takes, draws, seed=seed).build()
    sizes = len(corpus.clean), sum(len(utterance.speech) for utterance in corpus.clean)
    paths = [str(path.resolve()) for path in (data, noise) if path]
    settings = repr((paths, sizes, kept, takes, draws, threshold, seed))
    with progress_bars() as progress:
        systems = Systems(corpus, threshold, seed, progress)
        levels = [named[name] for name in snr or named]
        report = run(systems, out, settings=settings, rows=row or ROWS, snrs=levels)
    print(report, end="")

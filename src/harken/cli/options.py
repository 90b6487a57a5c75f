"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A .harken file.")]
DataPath = Annotated[
    Path,
    typer.Argument(metavar="DATA", help="A folder with a subfolder a label, or a metadata.csv."),
]
Files = Annotated[
    list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the files over a Ray cluster that can see them."),
]
GrammarPath = Annotated[Path | None, typer.Option(help="A JSGF file of what may be said.")]
Reject = Annotated[bool, typer.Option(help="Stay silent on other sound.")]
Sensitivity = Annotated[float, typer.Option(help="0 to 1. Higher misses less and fires more.")]
Encoder = Annotated[
    str | None, typer.Option(help="fewshot: tiny, base, small, or a folder of Whisper's weights.")
]
Seed = Annotated[int, typer.Option(min=0, help="Fixes every random choice.")]

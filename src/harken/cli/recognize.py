"""`harken recognize`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harken.cli.formats import Format, Printer
from harken.cli.inputs import reading
from harken.cli.options import Files, GrammarPath, ModelPath, Ray, Reject, Sensitivity
from harken.cli.output import progress_bars
from harken.errors import HarkenError
from harken.results import Progress, Result

if TYPE_CHECKING:
    from harken.model import Model


def recognize(
    model: ModelPath,
    files: Files,
    grammar: GrammarPath = None,
    reject: Reject = True,
    sensitivity: Sensitivity = 0.5,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.text,
    json: Annotated[bool, typer.Option("--json", help="The same as --format jsonl.")] = False,
    ray: Ray = None,
) -> None:
    """Find the words in recordings of any length, with their times."""
    from harken.batch import for_each
    from harken.model import load

    loaded = load(model)
    rules = None if grammar is None else loaded.grammar(grammar)
    loaded.stream(grammar=rules, sensitivity=sensitivity)  # Refuses bad options once for all files.

    def results(model: "Model", path: Path, progress: Progress) -> Iterator[Result]:
        return model.results(
            path, grammar=rules, reject=reject, sensitivity=sensitivity, progress=progress
        )

    with reading(files) as inputs, progress_bars() as progress:
        printer = Printer(Format.jsonl if json else form, inputs.paths)
        if len(inputs.paths) == 1 and not ray:
            printer.print(inputs.paths[0], results(loaded, inputs.paths[0], progress))
            return
        for path, answer in for_each(
            lambda *job: list(results(*job)), loaded, inputs.paths, ray=ray, progress=progress
        ):
            if isinstance(answer, HarkenError):
                inputs.fail(answer)
            else:
                printer.print(path, answer)

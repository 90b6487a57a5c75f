"""The many files of one command, of which a bad one does not stop the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from harken.cli.output import complain
from harken.errors import HarkenError


class Inputs:
    """The recordings that the arguments name, and whether any has failed."""

    def __init__(self, arguments: Sequence[Path]) -> None:
        from harken.data.folders import recordings_at

        self.paths: list[Path] = []
        self.has_failed = False
        for path in arguments:
            try:
                self.paths += recordings_at(path) if path.is_dir() else [path]
            except HarkenError as error:
                self.fail(error)

    def fail(self, error: HarkenError) -> None:
        """Report one file's error."""
        complain(str(error))
        self.has_failed = True


@contextmanager
def reading(arguments: Sequence[Path]) -> Iterator[Inputs]:
    """Yield the inputs, and afterwards exit with 1 if any failed."""
    inputs = Inputs(arguments)
    yield inputs
    if inputs.has_failed:
        raise typer.Exit(1)

"""The one error type."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class HarkenError(Exception):
    """Something that the user can put right. The message is one line: the file, then the cause."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn an operating system error inside the block into a HarkenError about path."""
    try:
        yield
    except OSError as error:
        raise HarkenError(f"{path}: {(error.strerror or str(error)).lower()}") from error

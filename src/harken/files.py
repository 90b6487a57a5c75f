"""Write files so that a crash or a full disk never leaves half of one; read typed text."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from harken.errors import HarkenError, naming


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a hidden file beside path, which takes its place if the block ends well."""
    with _beside(path) as (partial, target):
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


def check_writable(path: Path, *, inputs: Sequence[Path] = ()) -> None:
    """Raise now what writing to path would raise after long work. It must not be an input."""
    with _beside(path) as (partial, target):
        if target.exists() and any(other.exists() and target.samefile(other) for other in inputs):
            raise HarkenError(f"{path}: is also an input; choose another name")
        partial.write_bytes(b"\0")


@contextmanager
def _beside(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a free name in the folder of the file that path leads to, and that file."""
    with naming(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise HarkenError(f"{path}: is not a regular file, so it cannot be replaced")
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".harken-{secrets.token_hex(6)}.partial")
        try:
            yield partial, target
        finally:
            partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Put content at path, or leave what was there."""
    with replacing(path) as file:
        file.write(content)


def read_text(path: Path, *, max_bytes: int) -> str:
    """The text of a UTF-8 file of at most max_bytes, with newlines as \\n."""
    with naming(path), path.open("rb") as file:
        content = file.read(max_bytes + 1)
    if len(content) > max_bytes:
        raise HarkenError(f"{path}: is larger than the limit of {max_bytes >> 20} MB")
    text = content.decode("utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise HarkenError(f'{path}: is not UTF-8 text; save it as UTF-8 (in Excel, "CSV UTF-8")')
    return text.replace("\r\n", "\n").replace("\r", "\n")

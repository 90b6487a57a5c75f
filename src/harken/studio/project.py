"""The project: a plain data folder, changed only in ways that can be undone.

The page names folders and takes by what it was shown. Those names are looked up in a listing, and
never joined to a path.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from harken.audio.samples import Samples
from harken.audio.write import write_wav
from harken.data.clip import clean_label
from harken.data.folders import (
    BACKGROUND_FOLDER,
    audio_files,
    folder_name,
    read_label_folders,
    subfolders,
)
from harken.data.layouts import read_data
from harken.errors import HarkenError, naming
from harken.listening.saving import MAX_FOLDER_CHARACTERS, make_folder, new_recording_name

BIN_FOLDER = ".bin"
"""Deleted takes, which stay until the user removes them. Training skips hidden folders."""
_NOT_COMMANDS = (BACKGROUND_FOLDER, "_background_noise_")


@dataclass(frozen=True)
class Change:
    """What was done, in words, and the (from, to) moves that undo it."""

    message: str
    undo: tuple[tuple[Path, Path], ...]


class Project:
    """Commands and their takes. Use it from one thread at a time."""

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        make_folder(self.root)
        clips = read_label_folders(self.root)
        if clips and read_data(self.root) != clips:
            raise HarkenError(f"{root}: has a table or splits; the studio needs a folder a command")
        self.changes: list[Change] = []

    @property
    def background(self) -> Path:
        """The folder of what must not fire. It need not exist."""
        return self.root / BACKGROUND_FOLDER

    def commands(self) -> list[Path]:
        """The folder of each command."""
        return [folder for folder in subfolders(self.root) if folder.name not in _NOT_COMMANDS]

    def takes(self, folder: Path) -> list[Path]:
        """The recordings in a folder, in order of name, which for ours is order of time."""
        return audio_files(folder) if folder.is_dir() else []

    def key(self, path: Path) -> str:
        """The ASCII name by which the page knows a folder or a take."""
        return quote(path.relative_to(self.root).as_posix(), errors="surrogateescape")

    def folder(self, key: str) -> Path:
        """The command's folder, or the background folder, that has this key."""
        return self._find(key, [*self.commands(), self.background])

    def take(self, key: str) -> Path:
        """The take that has this key."""
        return self._find(key, self.takes(self.folder(key.partition("/")[0])))

    def label(self, folder: Path) -> str:
        """What a folder is called on the page."""
        return "Other sounds" if folder == self.background else clean_label(unquote(folder.name))

    def add_command(self, text: str) -> Path:
        """Make the folder of a new command."""
        folder = self._new_folder(text)
        make_folder(folder)
        self._log(f"Added {self._named(folder)}.", [(folder, self._in_bin(folder))])
        return folder

    def rename_command(self, key: str, text: str) -> None:
        """Give a command another label."""
        old = self._find(key, self.commands())
        new = self._new_folder(text, replacing=old)
        self._move(old, new, f"Renamed {self._named(old)} to {self._named(new)}.")

    def delete_command(self, key: str) -> None:
        """Put a command and its takes in the bin."""
        folder = self._find(key, self.commands())
        self._move(folder, self._in_bin(folder), f"Deleted {self._named(folder)}.")

    def add_takes(self, key: str, takes: Sequence[Samples], rate: int) -> None:
        """Write each (samples,) take to disk. If one fails, those before it stay."""
        folder = self.folder(key)
        written: list[Path] = []
        try:
            for take in takes:
                path = folder / new_recording_name()
                write_wav(path, take, rate)
                written.append(path)
        finally:
            if written:
                count = "1 take" if len(written) == 1 else f"{len(written)} takes"
                moves = [(path, self._in_bin(path)) for path in written]
                self._log(f"Added {count} to {self._named(folder)}.", moves)

    def move_take(self, key: str, folder_key: str) -> None:
        """Put a take under another command."""
        take, folder = self.take(key), self.folder(folder_key)
        target = folder / take.name
        if target.exists():
            target = (folder / new_recording_name()).with_suffix(take.suffix)
        self._move(take, target, f"Moved a take to {self._named(folder)}.")

    def delete_take(self, key: str) -> None:
        """Put a take in the bin."""
        take, folder = self.take(key), self.folder(key.partition("/")[0])
        self._move(take, self._in_bin(take), f"Deleted a take of {self._named(folder)}.")

    def undo(self) -> Change:
        """Reverse the last change, and return it."""
        if not self.changes:
            raise HarkenError("there is nothing to undo")
        change = self.changes.pop()
        for source, target in change.undo:
            _rename(source, target)
        return change

    def _find(self, key: str, paths: Sequence[Path]) -> Path:
        for path in paths:
            if self.key(path) == key:
                return path
        raise HarkenError("that is no longer in the project")

    def _new_folder(self, text: str, *, replacing: Path | None = None) -> Path:
        label = clean_label(text)
        if not 0 < len(label) <= MAX_FOLDER_CHARACTERS:
            raise HarkenError(f"a name needs 1 to {MAX_FOLDER_CHARACTERS} characters")
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
            raise HarkenError("a name cannot hold control characters")
        # Where letter case does not count in file names, two such commands would be one.
        for other in self.commands():
            if other != replacing and self.label(other).casefold() == label.casefold():
                raise HarkenError(f"there is already a command called {self._named(other)}")
        return self.root / folder_name(label)

    def _named(self, folder: Path) -> str:
        # The isolates keep a right-to-left label from reordering the sentence around it.
        return f"“\u2068{self.label(folder)}\u2069”"

    def _in_bin(self, path: Path) -> Path:
        unique = new_recording_name().removesuffix(".wav")
        return self.root / BIN_FOLDER / unique / path.relative_to(self.root)

    def _move(self, source: Path, target: Path, message: str) -> None:
        _rename(source, target)
        self._log(message, [(target, source)])

    def _log(self, message: str, undo: Sequence[tuple[Path, Path]]) -> None:
        self.changes.append(Change(message, tuple(undo)))


def _rename(source: Path, target: Path) -> None:
    with naming(source):
        if target.exists() and not target.samefile(source):
            raise HarkenError(f"{target}: is in the way, so {source} was left where it is")
        make_folder(target.parent)
        source.rename(target)

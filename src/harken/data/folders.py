"""Recordings in folders, among the litter that computers leave there."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from harken.audio.read import SUFFIXES, read_audio
from harken.audio.samples import Samples, tidy
from harken.data.clip import Clip, Split, clean_label, split_named
from harken.errors import HarkenError, naming

BACKGROUND_FOLDER = "_background_"
"""Recordings that must not fire."""
_NOT_LABELS = {BACKGROUND_FOLDER, "_background_noise_"}
MAX_NOISE_SECONDS = 3600
_LITTER = {"__macosx", "__pycache__", "$recycle.bin", "system volume information", "@eadir"}


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with naming(folder), os.scandir(folder) as entries:
        kept = [e for e in entries if e.name[0] != "." and e.name.casefold() not in _LITTER]
    return sorted(kept, key=lambda entry: entry.name)


def subfolders(folder: Path) -> list[Path]:
    """The folders directly inside folder, in order of name, less hidden ones and litter."""
    return [folder / entry.name for entry in _entries(folder) if _is_folder(entry)]


def audio_files(folder: Path) -> list[Path]:
    """The recordings at any depth under folder, in order of name. Each folder is read once."""
    found: list[Path] = []
    # A link may lead back to a folder above, which holds the other labels too.
    seen = set(Path(os.path.realpath(folder)).parents)
    waiting = [(folder, True)]
    while waiting:
        path, is_folder = waiting.pop()
        if not is_folder:
            found += [path] if path.suffix.lower() in SUFFIXES else []
        elif (real := Path(os.path.realpath(path))) not in seen:
            seen.add(real)
            waiting += [(path / entry.name, _is_folder(entry)) for entry in _entries(path)[::-1]]
    return found


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with naming(Path(entry.path)):
        return entry.is_dir()


def recordings_at(path: Path) -> list[Path]:
    """The file itself, or the recordings under the folder, of which there must be some."""
    files = [path] if path.is_file() else audio_files(path)
    if not files:
        raise HarkenError(f"{path}: holds no recordings")
    return files


def read_noise(path: Path, rate: int) -> list[Samples]:
    """The recordings at path, if any are not digital silence: an hour, shared among them."""
    files = recordings_at(path)
    share = max(MAX_NOISE_SECONDS / len(files), 1)
    recordings = (tidy(read_audio(file, rate, max_seconds=share)) for file in files)
    return [recording for recording in recordings if recording.any()]


def read_label_folders(root: Path, split: Split | None = None) -> list[Clip]:
    """One clip for each recording, labelled by the subfolder of root that it is under."""
    return [
        Clip(path, label=_folder_label(folder), split=split)
        for folder in subfolders(root)
        if folder.name not in _NOT_LABELS
        for path in audio_files(folder)
    ]


def folder_name(label: str) -> str:
    """A name that is safe on every system and reads back as label, by percent-encoding."""
    name = re.sub(r'[\x00-\x1f\x7f%/\\:*?"<>|]|^\.|\.$', lambda m: f"%{ord(m[0]):02X}", label)
    is_device = re.match(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", name, re.IGNORECASE)
    is_taken = is_device or name.casefold() in {*_LITTER, *_NOT_LABELS, "metadata.csv"}
    return f"%{ord(name[0]):02X}{name[1:]}" if is_taken or split_named(name) else name


def _folder_label(folder: Path) -> str:
    decoded = unquote(folder.name)
    label = clean_label(folder.name if "\ufffd" in decoded else decoded)
    if not label or any("\ud800" <= character <= "\udfff" for character in label):
        raise HarkenError(f"{str(folder)!r}: the folder's name is not text; rename it")
    return label


def read_split_folders(root: Path) -> list[Clip]:
    """Clips from train, validation and test folders of label folders; none if root is otherwise.

    "test" is also a word, so a folder that holds recordings and no label folders is no split.
    """
    filled = [f for f in subfolders(root) if f.name not in _NOT_LABELS and audio_files(f)]
    splits = {f: read_label_folders(f, split_named(f.name)) for f in filled if split_named(f.name)}
    if not any(splits.values()):
        if len(splits) == len(filled) > 1:
            raise HarkenError(f"{filled[0]}: needs a subfolder for each label, or a metadata.csv")
        return []
    for folder in filled:
        if not splits.get(folder):
            raise HarkenError(f"{folder}: is not a split folder of label folders like those by it")
    return [clip for clips in splits.values() for clip in clips]


def loose_files(root: Path) -> list[Path]:
    """The recordings that lie directly in root, and so have no label."""
    paths = (root / entry.name for entry in _entries(root) if not _is_folder(entry))
    return [path for path in paths if path.suffix.lower() in SUFFIXES]


def empty_labels(root: Path) -> list[Path]:
    """The label folders under root, or under its train folder, that hold no recordings."""
    inner = [f for f in subfolders(root) if split_named(f.name) == "train" and subfolders(f)]
    folders = subfolders(inner[0] if inner else root)
    return [f for f in folders if f.name not in _NOT_LABELS and not audio_files(f)]

"""Tell which layout a folder has, and read it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harken.data import aurora, corpora, folders
from harken.data.clip import Clip, Split, split_named
from harken.data.metadata import read_metadata
from harken.errors import HarkenError, naming


def read_data(data: Path) -> list[Clip]:
    """Every clip in a data folder, or in a table of file names. There is at least one."""
    with naming(data):
        if data.is_file() and data.suffix.lower() not in {".csv", ".tsv", ".txt"}:
            raise HarkenError(f"{data}: is a file; give a folder with a subfolder for each label")
        clips = read_metadata(data) if data.is_file() else _read_folder(data)
    if not clips:
        loose = data.is_dir() and folders.audio_files(data)
        cause = "its recordings have no labels" if loose else "holds no recordings"
        raise HarkenError(
            f"{data}: {cause}; put each label's takes in a subfolder, like {data / 'lights on'}"
        )
    return clips


def _read_folder(root: Path) -> list[Clip]:
    if table := _metadata_in(root):
        return read_metadata(table)
    if (root / corpora.URBANSOUND_TABLE).is_file():
        return corpora.read_urbansound(root)
    if any((root / name).is_file() for name in corpora.SPEECH_COMMANDS_LISTS):
        return corpora.read_speech_commands(root)
    if aurora.is_aurora(root):
        return aurora.read_aurora(root)
    return (
        _read_split_tables(root)
        or folders.read_split_folders(root)
        or folders.read_label_folders(root)
    )


def _metadata_in(folder: Path) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == "metadata.csv"), None)


def _split_folders(root: Path) -> dict[Path, Split]:
    return {f: split for f in folders.subfolders(root) if (split := split_named(f.name))}


def _read_split_tables(root: Path) -> list[Clip]:
    """Split folders of which some have a table; the others then hold label folders."""
    tables = {folder: _metadata_in(folder) for folder in _split_folders(root)}
    if not any(tables.values()):
        return []
    clips = []
    for folder, split in _split_folders(root).items():
        table = tables[folder]
        found = read_metadata(table) if table else folders.read_label_folders(folder)
        if not found and folders.audio_files(folder):
            raise HarkenError(f"{folder}: needs a subfolder for each label, or a metadata.csv")
        clips += [replace(clip, split=split) for clip in found]
    return clips


def is_labelled_by_folders(data: Path, clips: Sequence[Clip]) -> bool:
    """Whether the clips that were read from data took their labels from the names of folders."""
    if not data.is_dir() or any(clip.label is None or clip.fold is not None for clip in clips):
        return False
    with naming(data):
        return not any(_metadata_in(folder) for folder in [data, *_split_folders(data)])

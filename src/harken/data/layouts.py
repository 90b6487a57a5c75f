"""Tell which layout a folder has, and read it."""

from dataclasses import replace
from pathlib import Path

from harken.data import corpora, folders
from harken.data.clip import Clip, split_named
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
    return (
        _read_split_tables(root)
        or folders.read_split_folders(root)
        or folders.read_label_folders(root)
    )


def _metadata_in(folder: Path) -> Path | None:
    return next((path for path in folder.iterdir() if path.name.lower() == "metadata.csv"), None)


def _read_split_tables(root: Path) -> list[Clip]:
    return [
        replace(clip, split=split)
        for folder in folders.subfolders(root)
        if (split := split_named(folder.name)) and (table := _metadata_in(folder))
        for clip in read_metadata(table)
    ]

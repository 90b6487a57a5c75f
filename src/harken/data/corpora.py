"""Speech Commands and UrbanSound8K, as they are published."""

from dataclasses import replace
from pathlib import Path

from harken.data.clip import Clip, Split, clean_label
from harken.data.folders import read_label_folders
from harken.data.metadata import fold_number
from harken.data.table import MAX_TABLE_BYTES, read_table
from harken.errors import HarkenError
from harken.files import read_text

URBANSOUND_TABLE = Path("metadata/UrbanSound8K.csv")
SPEECH_COMMANDS_LISTS: dict[str, Split] = {
    "validation_list.txt": "validation",
    "testing_list.txt": "test",
}


def read_speech_commands(root: Path) -> list[Clip]:
    """Clips with the speaker from the file's name, and the split from the two lists."""
    splits = {
        name: split
        for listing, split in SPEECH_COMMANDS_LISTS.items()
        if (root / listing).is_file()
        for name in read_text(root / listing, max_bytes=MAX_TABLE_BYTES).split()
    }
    return [
        replace(
            clip,
            speaker=clip.path.stem.partition("_nohash_")[0],
            split=splits.get(f"{clip.path.parent.name}/{clip.path.name}", "train"),
        )
        for clip in read_label_folders(root)
    ]


def read_urbansound(root: Path) -> list[Clip]:
    """Clips of the folds that are present. The recording that a clip is cut from is its speaker."""
    columns = ("slice_file_name", "fsID", "fold", "class")
    clips = []
    for row in read_table(root / URBANSOUND_TABLE, columns=columns, key="slice_file_name"):
        fold, label = fold_number(row), clean_label(row.cells.get("class", ""))
        if fold is None or not label:
            raise HarkenError(f"{row.place}: needs a fold and a class")
        folder = root / "audio" / f"fold{fold}"
        if folder.is_dir():
            path = folder / row.cells["slice_file_name"]
            clips.append(Clip(path, label=label, speaker=row.cells.get("fsID"), fold=fold))
    return clips

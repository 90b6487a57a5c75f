"""Get the weights of Whisper's first layers, from the model hub or from a folder."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from harken.errors import HarkenError
from harken.results import Progress

WEIGHTS_FILE = "model.safetensors"
Weights = dict[str, NDArray[np.float32]]
_NAME = re.compile(r"(?:model\.)?encoder\.((?:conv\d|embed_positions|layers\.(\d+))\..*)")


def _short_name(name: str, layers: int) -> str | None:
    """The tensor's name inside the encoder, if the first so many layers need it."""
    match = _NAME.fullmatch(name)
    return match[1] if match and int(match[2] or -1) < layers else None


def folder_weights(folder: Path, layers: int) -> Weights:
    """The stem and first layers in a folder that holds Whisper as the model hub gives it."""
    try:
        with safe_open(folder / WEIGHTS_FILE, "numpy") as file:
            names = {name: _short_name(name, layers) for name in list(file.keys())}
            return {
                short: file.get_tensor(name).astype(np.float32)
                for name, short in names.items()
                if short
            }
    except (SafetensorError, OSError, TypeError) as error:
        raise HarkenError(
            f"{folder / WEIGHTS_FILE}: is missing, cut short or not Whisper's weights"
        ) from error


def hub_weights(size: str, layers: int, progress: Progress) -> Weights:
    """The stem and first layers of openai/whisper-SIZE. Only their bytes are downloaded."""
    import huggingface_hub as hub

    repo = f"openai/whisper-{size}"
    if isinstance(cached := hub.try_to_load_from_cache(repo, WEIGHTS_FILE), str):
        return folder_weights(Path(cached).parent, layers)
    try:
        return _download(repo, layers, progress)
    except Exception as error:  # The hub's client passes on the errors of whatever it is built on.
        raise HarkenError(
            f"{repo}: cannot be downloaded ({type(error).__name__}). Go online for the first "
            f"training, or copy {WEIGHTS_FILE} from https://huggingface.co/{repo} into a folder "
            "and pass --encoder FOLDER"
        ) from error


def _download(repo: str, layers: int, progress: Progress) -> Weights:
    import huggingface_hub as hub

    tensors = hub.parse_safetensors_file_metadata(repo, WEIGHTS_FILE).tensors
    wanted = {short: tensors[name] for name in tensors if (short := _short_name(name, layers))}
    total, done, weights = sum(4 * tensor.parameter_count for tensor in wanted.values()), 0, {}
    runs: list[list[str]] = []
    for name in sorted(wanted, key=lambda name: wanted[name].data_offsets):
        # Small tensors ride along with the one before, to save a request each.
        follows = runs and wanted[runs[-1][-1]].data_offsets[1] == wanted[name].data_offsets[0]
        if (
            follows
            and wanted[name].data_offsets[1] - wanted[runs[-1][0]].data_offsets[0] < 12 << 20
        ):
            runs[-1].append(name)
        else:
            runs.append([name])
    with hub.HfFileSystem().open(f"{repo}/{WEIGHTS_FILE}", "rb", cache_type="none") as file:
        data_start = 8 + int.from_bytes(file.read(8), "little")
        for run in runs:
            progress(f"Downloading {repo} (MB)", done >> 20, total >> 20)
            start, end = wanted[run[0]].data_offsets[0], wanted[run[-1]].data_offsets[1]
            file.seek(data_start + start)
            content = file.read(end - start)
            for name in run:
                tensor = wanted[name]
                values = np.frombuffer(
                    content, "<f4", tensor.parameter_count, tensor.data_offsets[0] - start
                )
                weights[name] = values.reshape(tensor.shape)
            done += end - start
    progress(f"Downloading {repo} (MB)", total >> 20, total >> 20)
    return weights

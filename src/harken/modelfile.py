"""The model file: safetensors, with one JSON header in its metadata."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from harken.errors import HarkenError, naming
from harken.files import write_whole
from harken.methods.base import Stored

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 2 << 30


@dataclass(frozen=True)
class ModelFile:
    """All that a model file holds."""

    method: str
    labels: tuple[str, ...]
    language: str | None
    stored: Stored


def write_model(path: Path, model: ModelFile) -> None:
    """Save the model whole, or leave what was at path."""
    arrays = {name: np.asarray(array, order="C") for name, array in model.stored.arrays.items()}
    content = {
        "method": model.method,
        "labels": model.labels,
        "language": model.language,
        "settings": model.stored.settings,
    }
    header = {"format": FORMAT_VERSION, "checksum": _checksum(content, arrays), **content}
    file = save(arrays, {"harken": json.dumps(header)})
    _check_size(path, len(file))
    write_whole(path, file)


def read_model(path: Path) -> ModelFile:
    """The contents of a model file, checked for damage."""
    with naming(path), path.open("rb") as file:
        if not file.read(1):
            raise HarkenError(f"{path}: the file is empty")
        _check_size(path, path.stat().st_size)
    try:
        with safe_open(path, "numpy") as tensors:
            header = json.loads((tensors.metadata() or {})["harken"])
            if header["format"] > FORMAT_VERSION:
                raise HarkenError(
                    f"{path}: has model format {header['format']}, which is newer than this "
                    f"harken reads ({FORMAT_VERSION}); upgrade harken"
                )
            arrays = {name: tensors.get_tensor(name) for name in list(tensors.keys())}
        content = {name: header[name] for name in ("method", "labels", "language", "settings")}
        if header["checksum"] != _checksum(content, arrays):
            raise HarkenError(f"{path}: the model is damaged; its checksum is wrong")
        return _typed(content, arrays)
    except (
        SafetensorError,
        OSError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ) as error:
        raise HarkenError(f"{path}: is not a harken model, or is cut short") from error


def _check_size(path: Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise HarkenError(f"{path}: is larger than a model's limit of {MAX_MODEL_BYTES >> 30} GB")


def _typed(content: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> ModelFile:
    labels, language = content["labels"], content["language"]
    texts = [content["method"], *labels, "" if language is None else language]
    if not isinstance(labels, list) or not 0 < len(labels) == len(set(labels) - {""}):
        raise ValueError("labels must be a list without blanks or repeats")
    "".join(texts).encode()  # Raises unless all are proper text.
    stored = Stored(dict(content["settings"]), arrays)
    return ModelFile(content["method"], tuple(labels), language, stored)


def _checksum(content: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> int:
    checksum = zlib.crc32(json.dumps(content).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum

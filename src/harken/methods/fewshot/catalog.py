"""Find the encoder that the user asked for, and keep it converted in their cache."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray
from safetensors.numpy import load

from harken.errors import HarkenError
from harken.files import write_whole
from harken.methods.fewshot.encoder import Encoder, shared_encoder
from harken.methods.fewshot.sizes import SIZES, Size
from harken.methods.fewshot.weights import WEIGHTS_FILE, folder_weights, hub_weights
from harken.results import Progress

# Raise this when the graph's layout changes, so that caches are made anew.
_GRAPH_VERSION = 1
_IN_GRAPH = ("mean", "projection", "centroids", "quiet_count")


@dataclass(frozen=True)
class Pretrained:
    """An encoder, and the shipped statistics that go with it."""

    size: Size
    encoder: Encoder
    statistics: dict[str, NDArray[Any]]


_held: dict[Path, Pretrained] = {}


def pretrained(choice: str, progress: Progress) -> Pretrained:
    """The encoder for tiny, base, small or a folder. It stays loaded for the next training."""
    source = None if choice in SIZES else _weights_in(choice)
    size = SIZES[choice] if source is None else _size_in(source)
    stamp = source and (source.resolve(), source.stat().st_size, source.stat().st_mtime_ns)
    kept = _cache_file(size, stamp)
    if kept not in _held:
        graph = _cached(kept) or _convert(size, source, kept, progress)
        _held[kept] = Pretrained(
            size, shared_encoder(np.frombuffer(graph, np.uint8)), statistics(size)
        )
    return _held[kept]


@cache
def statistics(size: Size) -> dict[str, NDArray[Any]]:
    """What the package knows in advance about speech and noise, as this size hears them."""
    return load(size.statistics_file.read_bytes())


def _weights_in(choice: str) -> Path:
    if not Path(choice).is_dir():
        raise HarkenError(
            f"{choice}: the encoder must be {', '.join(SIZES)} or a folder that holds one"
        )
    return Path(choice) / WEIGHTS_FILE


def _size_in(source: Path) -> Size:
    kernel = folder_weights(source.parent, 0).get("conv1.weight", np.zeros(0))
    for size in SIZES.values():
        if kernel.shape == (size.width, 80, 3):
            return size
    raise HarkenError(f"{source}: is not Whisper {', '.join(SIZES)}")


def _cache_file(size: Size, stamp: object) -> Path:
    digest = hashlib.sha256(repr((_GRAPH_VERSION, size, stamp)).encode())
    for name in _IN_GRAPH:
        digest.update(statistics(size)[name].tobytes())
    folder = os.environ.get("HARKEN_CACHE") or platformdirs.user_cache_dir("harken")
    return Path(folder) / f"{size.name}-{digest.hexdigest()[:16]}.encoder"


def _cached(path: Path) -> bytes | None:
    """The graph in a cache file, which holds its SHA-256 and then it; None unless whole."""
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(graph := content[32:]).digest() == content[:32]:
            return graph
    return None


def _convert(size: Size, source: Path | None, kept: Path, progress: Progress) -> bytes:
    from harken.methods.fewshot.convert import encoder_graph

    weights = (
        folder_weights(source.parent, size.layers)
        if source
        else hub_weights(size.name, size.layers, progress)
    )
    try:
        graph = encoder_graph(size, weights, statistics(size))
    except KeyError as error:
        raise HarkenError(f"{source or size.name}: lacks Whisper's weight {error}") from error
    # Training does not need the cache, so a full or read-only one only costs time.
    with suppress(HarkenError):
        write_whole(kept, hashlib.sha256(graph).digest() + graph)
    return graph

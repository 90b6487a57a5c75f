"""Teach a computer voice commands, wake words and sounds from five recordings each."""

from importlib import import_module
from typing import TYPE_CHECKING

from harken.errors import HarkenError
from harken.results import Classification, Result, TrainingReport, Word

if TYPE_CHECKING:
    from harken.model import Model, load
    from harken.stream import Stream
    from harken.training import train

__all__ = [
    "Classification",
    "HarkenError",
    "Model",
    "Result",
    "Stream",
    "TrainingReport",
    "Word",
    "load",
    "train",
]

# These bring in NumPy, which `harken --help` should not wait for.
_LAZY = {"Model": "model", "load": "model", "Stream": "stream", "train": "training"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'harken' has no attribute {name!r}")
    return getattr(import_module(f"harken.{_LAZY[name]}"), name)

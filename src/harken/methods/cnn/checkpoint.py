"""The state of a run at the end of an epoch, kept in one file."""

import pickle
from pathlib import Path
from typing import Any

import torch

from harken.errors import HarkenError, naming
from harken.files import replacing


def save_checkpoint(path: Path, run: str, state: dict[str, Any]) -> None:
    """Write the state of the run whose fingerprint is `run`, whole or not at all."""
    with replacing(path) as file:
        torch.save({"run": run, **state}, file)


def load_checkpoint(path: Path, run: str) -> dict[str, Any] | None:
    """The saved state of this run, or None if there is no file."""
    with naming(path):
        if not path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
            is_ours = state["run"] == run
        except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, TypeError) as error:
            raise HarkenError(f"{path}: is not a checkpoint; move it away to train") from error
    if not is_ours:
        raise another_run(path)
    return state


def another_run(path: Path) -> HarkenError:
    """The refusal to resume from, or to overwrite, what a different run left."""
    return HarkenError(
        f"{path}: is the checkpoint of a run with other data or options; "
        "repeat that run to resume it, or delete the file to start again"
    )

"""The public `train`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from harken.data.clip import Clip, for_training
from harken.data.folders import BACKGROUND_FOLDER, audio_files, empty_labels, loose_files
from harken.data.layouts import is_labelled_by_folders, read_data
from harken.errors import HarkenError
from harken.methods.base import TrainOptions
from harken.model import METHODS, Model, PathLike, load
from harken.results import Progress, no_progress

_OPTIONS_OF = {
    "fewshot": {"encoder"},
    "cnn": {"arch", "multiscale", "recipe", "epochs", "init"},
    "missing-data": set(),
}


def train(
    data: PathLike | Sequence[Clip],
    *,
    method: str = "fewshot",
    noise: PathLike | None = None,
    language: str | None = None,
    seed: int = 0,
    background: PathLike | None = None,
    encoder: PathLike | None = None,
    arch: str | None = None,
    multiscale: bool = False,
    recipe: str | None = None,
    epochs: int | None = None,
    init: PathLike | Model | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress = no_progress,
) -> Model:
    """Learn the labels in a data folder. `Model.report` then says what training found."""
    if method not in METHODS:
        raise HarkenError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if language is not None and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", language):
        raise HarkenError(f"language must be a code such as en, lt or pt-BR, not {language!r}")
    if seed < 0:
        raise HarkenError(f"seed must be 0 or more, not {seed}")
    options = TrainOptions(
        noise=None if noise is None else Path(noise),
        background=() if background is None else (Path(background),),
        seed=seed,
        encoder=None if encoder is None else str(encoder),
        arch=arch,
        multiscale=multiscale,
        recipe=recipe,
        epochs=epochs,
        init=None if init is None else (init if isinstance(init, Model) else load(init)).recognizer,
        checkpoint=None if checkpoint is None else Path(checkpoint),
        progress=progress,
    )
    _check_options(method, options)
    if isinstance(data, str | os.PathLike):
        name, (clips, notes) = os.fspath(data), _read(Path(data), method)
        options = _with_own_background(options, Path(data) / BACKGROUND_FOLDER)
    else:
        name, clips, notes = "the list of clips", list(data), []
    if not for_training(clips):
        raise HarkenError(f"{name}: has nothing to train on, only validation or test clips")
    recognizer, report = import_module(f"{METHODS[method]}.train").train(clips, options)
    report = replace(report, notes=(*notes, *report.notes))
    return Model(
        method, recognizer, language=language and language.replace("_", "-"), report=report
    )


def _check_options(method: str, options: TrainOptions) -> None:
    for owner, names in _OPTIONS_OF.items():
        for name in sorted(names - _OPTIONS_OF[method]):
            if (value := getattr(options, name)) is not None and value not in (False, ()):
                raise HarkenError(f"{name} is an option of the {owner} method, not of {method}")


def _with_own_background(options: TrainOptions, folder: Path) -> TrainOptions:
    is_filled = folder.is_dir() and audio_files(folder)
    return replace(options, background=(*options.background, folder)) if is_filled else options


def _read(data: Path, method: str) -> tuple[list[Clip], list[str]]:
    """The clips, and a note on each label folder that has none and on recordings in no folder."""
    clips = read_data(data)
    if not is_labelled_by_folders(data, clips):
        return clips, []
    empty = empty_labels(data)
    if empty and method == "cnn":
        raise HarkenError(f"{empty[0]}: this class has no clips; add some or remove the folder")
    notes = [f"{folder}: holds no recordings, so it is not a label" for folder in empty]
    if loose := loose_files(data):
        others = f", like {len(loose) - 1} more" if len(loose) > 1 else ""
        notes.append(f"{loose[0]}: is in no label's folder, so it was left out{others}")
    return clips, notes

"""The runs on spoken words that the transfer and data-size experiments share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from harken.data.clip import Clip, clean_label, for_training
from harken.data.layouts import read_data
from harken.errors import HarkenError
from harken.experiments.networks import paper
from harken.experiments.networks.corpus import Corpus, Rows, load_corpus, rows_where, subset
from harken.experiments.networks.runner import check_setup, run_all
from harken.experiments.networks.runs import Record, Run, Settings
from harken.methods.cnn.architectures import Architecture, network_named
from harken.methods.cnn.reading import label_of

STARTS = ("fresh", "pre-trained")


@dataclass(frozen=True)
class Study:
    """What to transfer from and to. A task is one of the paper's, or words joined by commas."""

    data: Path
    source: Path
    tasks: Sequence[str]
    network: str = paper.TRANSFER_NETWORK
    source_epochs: int | None = None


@dataclass(frozen=True)
class Findings:
    """The records of the runs on words and of the pre-training, and the two corpora."""

    records: list[Record]
    sources: list[Record]
    words: Corpus
    sounds: Corpus


def run_study(study: Study, percents: Sequence[int], settings: Settings) -> Findings:
    """Pre-train one network for each input, then train on each share of each task."""
    check_setup(settings)
    network, clips, others = (
        network_named(study.network),
        read_data(study.data),
        read_data(study.source),
    )
    tasks = {task: _task_rows(clips, task, study.data) for task in study.tasks}
    train, held = _source_rows(others, study.source)
    words, sounds = (
        load_corpus(
            part,
            settings.out / "features",
            at_least=Architecture(network).min_frames,
            progress=settings.progress,
        )
        for part in (clips, others)
    )
    Architecture(network).check_frames(words.windows.shape[1])
    recipe = replace(settings, epochs=study.source_epochs).recipe_for(
        sounds, train, stop_early=True
    )
    planned = [
        Run({"task": "source"}, network, name, recipe, 0, train, held, held)
        for name in settings.inputs
    ]
    sources = run_all(planned, sounds, settings, keep_weights=True)
    runs = []
    for seed, task, percent in product(range(settings.seeds), tasks, percents):
        rows, test = subset(words, tasks[task][0], percent=percent, seed=seed), tasks[task][1]
        recipe = settings.recipe_for(words, rows, stop_early=False)
        for source, start in product(sources, STARTS):
            conditions: Mapping[str, str | int] = {"task": task, "percent": percent, "start": start}
            init = None if start == "fresh" else dict(sorted((source.weights or {}).items()))
            runs.append(
                Run(
                    conditions, network, source.record["input"], recipe, seed, rows, test, init=init
                )
            )
    records = [outcome.record for outcome in run_all(runs, words, settings)]
    return Findings(records, [source.record for source in sources], words, sounds)


def _task_rows(clips: Sequence[Clip], task: str, data: Path) -> tuple[Rows, Rows]:
    """The training and test clips of those of the task's words that are present."""
    present = {label_of(clip) for clip in for_training(clips)}
    words = set(paper.TASKS.get(task) or filter(None, map(clean_label, task.split(","))))
    if task not in paper.TASKS and (absent := sorted(words - present)):
        raise HarkenError(
            f"{data}: has no training clips of {absent[0]!r}; a task is "
            f"{', '.join(paper.TASKS)} or labels joined by commas"
        )
    words &= present
    if len(words) < 2:
        raise HarkenError(f"{data}: has fewer than two of the words of the task {task}")
    train = rows_where([label_of(c) in words and c.split in (None, "train") for c in clips])
    test = rows_where([label_of(clip) in words and clip.split == "test" for clip in clips])
    if not test.size:
        raise HarkenError(f"{data}: has no test clips for the task {task}")
    return train, test


def _source_rows(clips: Sequence[Clip], source: Path) -> tuple[Rows, Rows]:
    """Clips to pre-train on, and to stop on: the last fold, the validation split, or a tenth."""
    folds = {clip.fold for clip in clips if clip.fold is not None}
    usable = np.array([clip.split != "test" for clip in clips])
    if len(folds) > 1:
        held = [clip.fold == max(folds) for clip in clips]
    elif any(clip.split == "validation" for clip in clips):
        held = [clip.split == "validation" for clip in clips]
    else:
        owners = [clip.speaker or str(clip.path) for clip in clips]
        groups = sorted({owner for owner, used in zip(owners, usable, strict=True) if used})
        chosen = set(groups[::10])
        held = [owner in chosen for owner in owners]
    train, stop = np.flatnonzero(usable & ~np.array(held)), np.flatnonzero(usable & held)
    if len({label_of(clips[row]) for row in train.tolist()}) < 2 or not stop.size:
        raise HarkenError(f"{source}: needs two labels or more to pre-train on, and clips to spare")
    return train, stop

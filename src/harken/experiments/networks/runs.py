"""One training run of an experiment, and its result."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from harken.experiments.networks.corpus import Corpus, Rows
from harken.methods.cnn import recipes
from harken.methods.cnn.architectures import MULTISCALE, UNDILATED, Architecture
from harken.methods.cnn.job import Job, Weights
from harken.methods.cnn.recipes import Recipe
from harken.results import Progress, no_progress

INPUTS = {"plain": (), "multiscale": MULTISCALE, "undilated": UNDILATED}
Record = dict[str, Any]
"""A run's conditions and scores, as they are saved in JSON."""


@dataclass(frozen=True)
class Settings:
    """What all of an experiment's runs share. `epochs` of None is the recipe's own length."""

    out: Path
    seeds: int = 1
    epochs: int | None = None
    recipe: str = "paper"
    augment: bool = False
    control: bool = True
    ray: str | None = None
    progress: Progress = no_progress

    @property
    def inputs(self) -> list[str]:
        """The input layers to compare."""
        return [name for name in INPUTS if self.control or name != "undilated"]

    @property
    def recipe_name(self) -> str:
        """The recipe, as a report names it."""
        return "paper, augmented" if self.recipe == "paper" and self.augment else self.recipe

    def recipe_for(self, corpus: Corpus, rows: Rows, *, stop_early: bool) -> Recipe:
        """The recipe for training on the rows."""
        if self.recipe == "default":
            return recipes.default(len(rows), frames=corpus.windows.shape[1], epochs=self.epochs)
        paper = recipes.paper_sounds if stop_early else recipes.paper_words
        return replace(paper(self.epochs), augment=self.augment)


@dataclass(frozen=True)
class Run:
    """A network to train and test on rows of a corpus. `conditions` go into its record."""

    conditions: Mapping[str, str | int]
    network: str
    input: str
    recipe: Recipe
    seed: int
    train: Rows
    test: Rows
    validation: Rows | None = None
    init: Weights | None = None

    @property
    def architecture(self) -> Architecture:
        """The network with its input layer."""
        return Architecture(self.network, INPUTS[self.input])

    @property
    def title(self) -> str:
        """A few words that tell this run from the others."""
        parts = [self.network, self.input, *(f"{k} {v}" for k, v in self.conditions.items())]
        return ", ".join([*parts, f"seed {self.seed}"])

    def key(self, corpus: Corpus) -> str:
        """A file name that changes with anything that could change the result."""
        digest = hashlib.sha256(repr((corpus.digest, self.title, self.recipe)).encode())
        held = [] if self.validation is None else [self.validation]
        for array in [self.train, self.test, *held, *(self.init or {}).values()]:
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:16]

    @property
    def is_extendable(self) -> bool:
        """Whether it is the start of the paper's longer run, so that more epochs can follow."""
        recipe = self.recipe
        return not recipe.anneal and not recipe.patience and recipe.epochs < recipes.PAPER_EPOCHS


@dataclass(frozen=True)
class Outcome:
    """A finished run. It has weights if they were asked for."""

    record: Record
    weights: Weights | None


def execute(
    run: Run, corpus: Corpus, folder: Path, keep_weights: bool, progress: Progress = no_progress
) -> Outcome:
    """Train and test, resuming from a checkpoint in the folder."""
    from harken.methods.cnn.networks.build import weights_of
    from harken.methods.cnn.trainer import Trainer

    classes = corpus.classes(run.train)
    train, test = corpus.examples(run.train, classes), corpus.examples(run.test, classes)
    held = None if run.validation is None else corpus.examples(run.validation, classes)
    job = Job(run.architecture, run.recipe, len(classes), train, held, init=run.init, seed=run.seed)
    trainer, checkpoint = Trainer(job), _checkpoint(run, corpus, folder)
    trainer.fit(checkpoint, lambda _, done, total: progress(run.title, done, total))
    correct = int(np.sum(trainer.predict(test.windows) == test.targets))
    record = {
        **run.conditions,
        "network": run.network,
        "input": run.input,
        "seed": run.seed,
        "accuracy": 100 * correct / len(test),
        "correct": correct,
        "test_clips": len(test),
        "train_clips": len(train),
        "epochs": len(trainer.history),
        "tested_epoch": trainer.best_epoch,
        "parameters": sum(weight.numel() for weight in trainer.network.parameters()),
        "seconds": sum(epoch.seconds for epoch in trainer.history),
        "cpu_seconds": sum(epoch.cpu_seconds for epoch in trainer.history),
        "device": trainer.hardware.device.type,
        "dtype": str(trainer.hardware.dtype).removeprefix("torch."),
        "classes": classes,
        "recipe": asdict(run.recipe),
        "history": [asdict(epoch) for epoch in trainer.history],
    }
    if not run.is_extendable:
        checkpoint.unlink(missing_ok=True)
    return Outcome(record, weights_of(trainer.network) if keep_weights else None)


def _checkpoint(run: Run, corpus: Corpus, folder: Path) -> Path:
    """The run's checkpoint, which takes over from that of the same run with fewer epochs."""
    stem = replace(run, recipe=replace(run.recipe, epochs=0)).key(corpus)
    path = folder / f"{stem}-{run.recipe.epochs}.pt"
    if not run.recipe.anneal and not path.exists():
        for epochs in range(run.recipe.epochs - 1, 0, -1):
            with suppress(FileNotFoundError):
                return (folder / f"{stem}-{epochs}.pt").replace(path)
    return path

"""Train a cnn model from clips."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from harken.data.clip import Clip, for_training
from harken.data.folders import read_noise
from harken.errors import HarkenError
from harken.methods.base import TrainOptions
from harken.methods.cnn import recipes
from harken.methods.cnn.architectures import MULTISCALE, Architecture, network_named
from harken.methods.cnn.frontend import (
    LONGEST_WORD_FRAMES,
    MEL,
    best_window,
    fitting_frames,
    log_mel,
)
from harken.methods.cnn.job import Examples, Job, require_torch
from harken.methods.cnn.network import Network
from harken.methods.cnn.reading import label_of, read_features
from harken.methods.cnn.recognizer import CnnRecognizer
from harken.results import Estimate, TrainingReport

if TYPE_CHECKING:
    from harken.methods.cnn.trainer import Trainer

FEW_CLIPS = 20


def train(clips: Sequence[Clip], options: TrainOptions) -> tuple[CnnRecognizer, TrainingReport]:
    """A trained network, and its score on the validation clips if there are any."""
    require_torch()
    from harken.methods.cnn.trainer import Trainer

    labels = _labels(clips)
    job = _job(clips, labels, options)
    trainer = Trainer(job)
    if job.architecture.is_custom:
        _recognizer(trainer, labels, options)  # Better to fail now than after hours of training.
    trainer.fit(options.checkpoint, options.progress)
    takes = Counter(label_of(clip) for clip in for_training(clips))
    estimates, notes = [], []
    if held := job.validation:
        correct = int(np.sum(trainer.predict(held.windows) == held.targets))
        estimates.append(Estimate(correct, len(held), "the validation clips"))
    if min(takes.values()) < FEW_CLIPS:
        notes.append(f"a label has under {FEW_CLIPS} clips; the fewshot method suits that better")
    if options.background and not job.recipe.background:
        notes.append("the paper recipe has no use for background recordings, and left them out")
    report = TrainingReport(dict(takes), tuple(estimates), notes=tuple(notes))
    return _recognizer(trainer, labels, options), report


def _labels(clips: Sequence[Clip]) -> tuple[str, ...]:
    labels = {label_of(clip) for clip in for_training(clips)}
    for clip in clips:
        if label_of(clip) not in labels:
            raise HarkenError(f"{clip.path}: its class {label_of(clip)!r} has no training clips")
    return tuple(sorted(labels))


def _architecture(options: TrainOptions, init: Network | None) -> Architecture:
    """The network that was asked for. With init and no arch, that is init's own."""
    name = network_named(options.arch or recipes.RECIPES[recipes.recipe_named(options.recipe)])
    asked = Architecture(name, MULTISCALE if options.multiscale else ())
    if init is None:
        return asked
    theirs = init.architecture
    if options.arch is None:
        # A model file may come from a stranger, so it never chooses code to import.
        if theirs.is_custom:
            raise HarkenError(f"init: has the network {theirs.name}; name that with arch")
        asked = Architecture(theirs.name, asked.dilations or theirs.dilations)
    if asked != theirs:
        raise HarkenError(f"init: has another architecture: it is {theirs}, not {asked}")
    return asked


def _job(clips: Sequence[Clip], labels: tuple[str, ...], options: TrainOptions) -> Job:
    """Check the options, and only then read the audio."""
    if not isinstance(options.init, CnnRecognizer | None):
        raise HarkenError("init: must be a model that the cnn method trained")
    init = options.init.network if options.init else None
    architecture, is_paper = _architecture(options, init), _check_recipe(options, labels)
    noise = read_noise(options.noise, MEL.rate) if options.noise else []
    taught, held = for_training(clips), [clip for clip in clips if clip.split == "validation"]
    features = read_features([*taught, *held], options.progress)
    frames = fitting_frames(features[: len(taught)], at_least=architecture.min_frames)
    architecture.check_frames(frames)
    windows = np.stack([best_window(clip, frames) for clip in features])
    places = {label: place for place, label in enumerate(labels)}
    targets = np.array([places[label_of(clip)] for clip in [*taught, *held]], np.int64)
    examples = Examples(windows[: len(taught)], targets[: len(taught)])
    validation = Examples(windows[len(taught) :], targets[len(taught) :]) if held else None
    if options.background and not is_paper:
        examples = _with_background(examples, options.background, len(labels), options.seed)
    if not is_paper:
        recipe = recipes.default(len(examples), frames=frames, epochs=options.epochs)
    elif frames > LONGEST_WORD_FRAMES and validation and not init:
        recipe = recipes.paper_sounds(options.epochs)
    else:
        recipe = recipes.paper_words(options.epochs)
    weights = init.weights if init else None
    return Job(
        architecture, recipe, len(labels), examples, validation, noise, weights, options.seed
    )


def _check_recipe(options: TrainOptions, labels: tuple[str, ...]) -> bool:
    """Whether the recipe is the paper's."""
    if options.epochs is not None and options.epochs < 1:
        raise HarkenError(f"epochs must be 1 or more, not {options.epochs}")
    is_paper = recipes.recipe_named(options.recipe) == "paper"
    if is_paper and options.noise:
        raise HarkenError("the paper recipe uses no noise; use the default recipe")
    if is_paper and len(labels) < 2:
        raise HarkenError("the paper recipe needs two labels or more; use the default recipe")
    return is_paper


def _with_background(
    examples: Examples, folders: Sequence[Path], target: int, seed: int
) -> Examples:
    """The examples, and half as many again cut at random from recordings that hold no label."""
    rng, frames = np.random.default_rng(seed), examples.windows.shape[1]
    recordings = [recording for folder in folders for recording in read_noise(folder, MEL.rate)]
    if not recordings:
        return examples
    whole = np.concatenate([log_mel(recording) for recording in recordings])
    starts = rng.integers(max(len(whole) - frames, 1), size=len(examples) // 2 + 1)
    cuts = [best_window(whole[start : start + frames], frames) for start in starts]
    return Examples(
        np.concatenate([examples.windows, cuts]),
        np.concatenate([examples.targets, np.full(len(cuts), target)]),
    )


def _recognizer(
    trainer: "Trainer", labels: tuple[str, ...], options: TrainOptions
) -> CnnRecognizer:
    from harken.methods.cnn.graph import trace
    from harken.methods.cnn.networks.build import weights_of

    job, frames = trainer.job, trainer.job.train.windows.shape[1]
    network = Network(
        architecture=job.architecture,
        frames=frames,
        mean=trainer.mean,
        divisor=trainer.divisor,
        graph=trace(trainer.network, frames),
        weights=weights_of(trainer.network),
        recipe=recipes.recipe_named(options.recipe),
        epochs=trainer.best_epoch,
    )
    try:
        return CnnRecognizer(labels, network)
    except ValueError as error:
        raise HarkenError(f"arch {job.architecture.name}: cannot be saved: {error}") from error

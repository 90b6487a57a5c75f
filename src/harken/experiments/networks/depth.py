"""Experiment 1: which network hears city sounds best, and does multiscale input help?"""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from harken.data.clip import Clip
from harken.data.layouts import read_data
from harken.errors import HarkenError
from harken.experiments.networks import figures, paper
from harken.experiments.networks.corpus import load_corpus, rows_where
from harken.experiments.networks.runner import check_setup, run_all
from harken.experiments.networks.runs import Record, Run, Settings
from harken.experiments.networks.tables import (
    accuracies,
    corpus_table,
    published,
    span,
    spread,
    table,
    values_of,
    where,
    write_report,
)
from harken.methods.cnn.architectures import PAPER_NETWORKS, Architecture, network_named

_ROLES = 3


def depth(
    data: Path,
    settings: Settings,
    *,
    networks: Sequence[str] = PAPER_NETWORKS,
    folds: Sequence[int] = (),
) -> str:
    """Test on each fold, validate on the next and train on the rest. Returns depth.md's text."""
    check_setup(settings)
    networks, clips = list(dict.fromkeys(map(network_named, networks))), read_data(data)
    following = _following_folds(clips, folds, data)
    at_least = max(Architecture(network).min_frames for network in networks)
    corpus = load_corpus(
        clips, settings.out / "features", at_least=at_least, progress=settings.progress
    )
    runs = []
    for seed, (fold, after) in product(range(settings.seeds), following.items()):
        test, held = (rows_where([clip.fold == k for clip in clips]) for k in (fold, after))
        train = rows_where([clip.fold not in (fold, after, None) for clip in clips])
        recipe = settings.recipe_for(corpus, train, stop_early=True)
        runs += [
            Run({"fold": fold}, network, name, recipe, seed, train, test, held)
            for network, name in product(networks, settings.inputs)
        ]
    records = [outcome.record for outcome in run_all(runs, corpus, settings)]
    figures.multiscale_input(settings.out / "figure-1.png", corpus.windows[0])
    figures.fold_boxes(settings.out / "figure-2.png", records)
    figures.accuracy_by_time(settings.out / "figure-5.png", records)
    sections = [
        "# Networks",
        f"Recipe: {settings.recipe_name}. Test folds: {', '.join(map(str, following))}. "
        f"Training clips: {span(values_of(records, 'train_clips'))}. "
        f"Epochs: {span(values_of(records, 'epochs'))}. Seeds: {settings.seeds}. Scores are test "
        "accuracy in percent, as the mean and standard deviation over folds and seeds. "
        "The features are log-mel. The paper trains on eight folds until validation stalls.",
        corpus_table((corpus, paper.SOUNDS)),
        _accuracy_table(records, settings.inputs),
        "![Multiscale input](figure-1.png)",
        "![Accuracy of each network](figure-2.png)",
        "![Accuracy against training time](figure-5.png)",
    ]
    return write_report(settings.out / "depth", sections, records)


def _following_folds(clips: Sequence[Clip], asked: Sequence[int], data: Path) -> dict[int, int]:
    """The validation fold for each test fold."""
    present = sorted({clip.fold for clip in clips if clip.fold is not None})
    listed = ", ".join(map(str, present)) or "none"
    if absent := [fold for fold in asked if fold not in present]:
        raise HarkenError(f"{data}: has no fold {absent[0]}; its folds are {listed}")
    if len(present) < _ROLES:
        raise HarkenError(f"{data}: needs folds to train, validate and test on; it has {listed}")
    following = dict(zip(present, [*present[1:], present[0]], strict=True))
    return {fold: following[fold] for fold in asked or present}


def _accuracy_table(records: Sequence[Record], inputs: Sequence[str]) -> str:
    rows = []
    for network in values_of(records, "network"):
        plain, theirs = where(records, network=network, input="plain"), paper.DEPTH.get(network, {})
        rows.append(
            (
                network,
                *(spread(accuracies(records, network=network, input=name)) for name in inputs),
                *(published(theirs.get(name)) for name in ("plain", "multiscale")),
                f"{plain[0]['parameters']:,}",
                f"{np.mean([figures.training_seconds(record) for record in plain]):.0f}",
            )
        )
    header = ["Network", *map(str.capitalize, inputs), "Paper: plain", "multiscale"]
    return table("Table 2: accuracy", [*header, "Parameters", "Seconds a run"], rows)

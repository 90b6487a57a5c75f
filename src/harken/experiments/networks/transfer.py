"""Experiment 2: does pre-training on other sound help with words?"""

from collections.abc import Sequence

import numpy as np

from harken.experiments.networks import paper
from harken.experiments.networks.runs import Record, Settings
from harken.experiments.networks.tables import (
    accuracies,
    corpus_table,
    literal,
    published,
    span,
    spread,
    table,
    values_of,
    where,
    write_report,
)
from harken.experiments.networks.words import STARTS, Findings, Study, run_study

_TITLES = {
    "plain": "Table 3: plain input",
    "multiscale": "Table 4: multiscale input",
    "undilated": "Control: the same four convolutions with no dilation",
}


def transfer(study: Study, settings: Settings) -> str:
    """Run the experiment, write transfer.md and transfer.csv, and return the Markdown."""
    found = run_study(study, [100], settings)
    sections = ["# Transfer", *method(found, settings)]
    sections += [_accuracy_table(found.records, name) for name in settings.inputs]
    sections.append(_gain_table(found.records))
    return write_report(settings.out / "transfer", sections, found.records + found.sources)


def method(found: Findings, settings: Settings) -> list[str]:
    """Sections that say what was trained, on what, and for how long."""
    records = found.records
    tasks = []
    for task in values_of(records, "task"):
        run = max(where(records, task=task), key=lambda record: record["train_clips"])
        tasks.append((task, run["train_clips"], run["test_clips"], ", ".join(run["classes"])))
    sources = [
        (r["input"], r["train_clips"], r["epochs"], r["tested_epoch"], f"{r['accuracy']:.1f}")
        for r in found.sources
    ]
    return [
        f"Network: {literal(records[0]['network'])}. Recipe: {settings.recipe_name}. "
        f"Epochs: {span(values_of(records, 'epochs'))}. Seeds: {settings.seeds}. Scores are test "
        "accuracy in percent after the last epoch, as the mean and standard deviation over seeds. "
        "The features are log-mel. The paper's scores are for DenseNet-121 after 100 epochs.",
        corpus_table((found.sounds, paper.SOUNDS), (found.words, paper.WORDS)),
        table("Tasks", ["Task", "Training clips", "Test clips", "Words"], tasks),
        table(
            "Pre-training, once for all seeds",
            ["Input", "Training clips", "Epochs", "Epoch kept", "Accuracy on held-out clips"],
            sources,
        ),
    ]


def _accuracy_table(records: Sequence[Record], name: str) -> str:
    rows = [
        (
            task,
            *(spread(accuracies(records, task=task, input=name, start=start)) for start in STARTS),
            *(published(paper.TRANSFER.get((task, name), {}).get(start)) for start in STARTS),
        )
        for task in values_of(records, "task")
    ]
    return table(
        _TITLES[name], ["Task", "Fresh", "Pre-trained", "Paper: fresh", "pre-trained"], rows
    )


def _gain_table(records: Sequence[Record]) -> str:
    """The differences that the paper's claims are about, seed by seed."""
    rows = []
    for task in values_of(records, "task"):
        base, pre, multi, both = (
            np.array(accuracies(records, task=task, input=name, start=start))
            for name in ("plain", "multiscale")
            for start in STARTS
        )
        gains = (pre - base, multi - base, both - base, both - pre - multi + base)
        rows.append((task, *(spread(gain.tolist(), signed=True) for gain in gains)))
    header = ["Task", "Pre-training", "Multiscale", "Both", "Both, less the sum of the two"]
    return table("Points gained over a fresh, plain network", header, rows)

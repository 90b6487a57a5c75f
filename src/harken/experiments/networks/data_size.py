"""Experiment 3: how much training data does pre-training save?"""

from collections.abc import Sequence
from itertools import product

from harken.experiments.networks import figures
from harken.experiments.networks.runs import Settings
from harken.experiments.networks.tables import accuracies, spread, table, values_of, write_report
from harken.experiments.networks.transfer import method
from harken.experiments.networks.words import STARTS, Study, run_study

PERCENTS = (25, 50, 75, 100)
_FIGURES = {"left-right": "figure-3", "30-words": "figure-4"}


def data_size(study: Study, settings: Settings, *, percents: Sequence[int] = PERCENTS) -> str:
    """Run the experiment, write data-size.md, data-size.csv and figures; return the Markdown."""
    percents = sorted(set(percents))
    found = run_study(study, percents, settings)
    sections = ["# Less data", *method(found, settings)]
    for number, task in enumerate(values_of(found.records, "task"), 1):
        rows = [
            (
                f"{start}, {name}",
                *(
                    spread(accuracies(found.records, task=task, input=name, start=start, percent=p))
                    for p in percents
                ),
            )
            for name, start in product(settings.inputs, STARTS)
        ]
        name = f"{_FIGURES.get(task, f'task-{number}')}.png"
        figures.learning_curves(settings.out / name, found.records, task)
        sections += [
            table(
                "Accuracy by share of the training clips",
                [task, *(f"{p}%" for p in percents)],
                rows,
            ),
            f"![Accuracy against the share of the training clips]({name})",
        ]
    return write_report(settings.out / "data-size", sections, found.records + found.sources)

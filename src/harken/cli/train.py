"""`harken train`."""

import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from harken.cli.options import DataPath, Encoder, Json, Seed
from harken.cli.output import one_line, percent, print_json, progress_bars
from harken.results import TrainingReport

_MOST_LISTED = 20


def train(
    data: DataPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, typer.Option(help="fewshot, cnn or missing-data.")] = "fewshot",
    noise: Annotated[Path | None, typer.Option(help="Recordings of noise to mix in.")] = None,
    language: Annotated[str | None, typer.Option(help="A code such as en or lt.")] = None,
    seed: Seed = 0,
    background: Annotated[
        Path | None, typer.Option(help="Recordings of what must not fire.")
    ] = None,
    encoder: Encoder = None,
    arch: Annotated[str | None, typer.Option(help="cnn: the network, such as densenet121.")] = None,
    multiscale: Annotated[bool, typer.Option("--multiscale", help="cnn: dilated input.")] = False,
    recipe: Annotated[str | None, typer.Option(help="cnn: default or paper.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="cnn: the most epochs.")] = None,
    init: Annotated[Path | None, typer.Option(help="cnn: a model to start from.")] = None,
    json: Json = False,
) -> None:
    """Learn the labels in a folder of recordings."""
    from harken import training
    from harken.errors import naming
    from harken.files import check_writable

    check_writable(output, inputs=[data])
    checkpoint = output.with_name(f"{output.name}.checkpoint") if method == "cnn" else None
    with progress_bars() as progress:
        model = training.train(
            data,
            method=method,
            noise=noise,
            language=language,
            seed=seed,
            background=background,
            encoder=encoder,
            arch=arch,
            multiscale=multiscale,
            recipe=recipe,
            epochs=epochs,
            init=init,
            checkpoint=checkpoint,
            progress=progress,
        )
    # Under torchrun every process ends with the same model, and the first one saves it.
    if method == "cnn" and "WORLD_SIZE" in os.environ and os.environ.get("RANK", "0") != "0":
        return
    model.save(output)
    if checkpoint:
        with naming(checkpoint):
            checkpoint.unlink(missing_ok=True)
    report = model.report or TrainingReport()
    if json:
        found = asdict(replace(report, takes=dict(report.takes)))
        print_json({"model": str(output), "method": method, "labels": model.labels, **found})
        return
    for line in [*report_lines(report), f"Saved {output}."]:
        print(one_line(line))


def report_lines(report: TrainingReport) -> Iterator[str]:
    """What training found, in words."""
    from harken.metrics.intervals import wilson

    takes = [f"{label} ({count})" for label, count in report.takes.items()]
    listed = ", ".join(takes[:_MOST_LISTED]) + (", ..." if len(takes) > _MOST_LISTED else "")
    yield f"Learned {len(takes)} label{'s' * (len(takes) != 1)}, with these takes: {listed}"
    for problem in report.problems[:_MOST_LISTED]:
        yield f"Check {problem.file}: {problem.message}"
    if len(report.problems) > _MOST_LISTED:
        yield f"{len(report.problems) - _MOST_LISTED} more takes need a check; --json lists them."
    yield from (f"Note: {note}" for note in report.notes)
    yield from (f'"{one}" and "{other}" sound alike.' for one, other in report.alike)
    for estimate in report.estimates:
        share = percent(wilson(estimate.correct, estimate.total))
        count = f"{estimate.correct} of {estimate.total} right"
        yield f"Estimate from {estimate.method}: {count}, {share}"

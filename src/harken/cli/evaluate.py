"""`harken evaluate`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harken.cli.options import DataPath, Json, ModelPath, Ray, Seed, Sensitivity
from harken.cli.output import complain, one_line, percent, print_json, progress_bars
from harken.errors import HarkenError

if TYPE_CHECKING:
    from harken.evaluation.scores import Evaluation, Scores

_SHOWN_SENSITIVITIES = (0.1, 0.3, 0.5, 0.7, 0.9)


def evaluate(
    model: ModelPath,
    data: DataPath,
    noise: Annotated[Path | None, typer.Option(help="Also test with this noise mixed in.")] = None,
    snr: Annotated[
        list[float] | None,
        typer.Option(help="A level for --noise, in dB. Repeatable.", show_default="20, 10, 5, 0"),
    ] = None,
    background: Annotated[
        Path | None, typer.Option(help="Recordings with no command, to count false alarms in.")
    ] = None,
    plots: Annotated[Path | None, typer.Option(help="A folder to draw the results in.")] = None,
    grammar: Annotated[Path | None, typer.Option(help="A JSGF file for transcripts.")] = None,
    reject: Annotated[bool, typer.Option(help="Leave other sound out of transcripts.")] = True,
    sensitivity: Sensitivity = 0.5,
    seed: Seed = 0,
    json: Json = False,
    ray: Ray = None,
) -> None:
    """Measure a model on recordings that it has not learned from."""
    from harken.evaluation.evaluate import SNRS, evaluate
    from harken.evaluation.scores import as_json
    from harken.files import check_writable
    from harken.model import load

    if snr and not noise:
        raise HarkenError("--snr needs --noise")
    loaded = load(model)
    if plots:
        check_writable(plots / "confusions.png")
    with progress_bars() as progress:
        evaluation = evaluate(
            loaded,
            data,
            noise=noise,
            snrs=snr or SNRS,
            background=background,
            grammar=grammar,
            reject=reject,
            sensitivity=sensitivity,
            seed=seed,
            ray=ray,
            progress=progress,
        )
    if json:
        print_json(as_json(evaluation))
    else:
        print("\n".join(map(one_line, _lines(evaluation))))
    if plots:
        from harken.evaluation.plots import save_plots

        drawn = ", ".join(path.name for path in save_plots(evaluation, plots))
        complain(f"{plots}: holds {drawn}" if drawn else "there is nothing to plot for this data")
    for error in evaluation.errors:
        complain(error)
    if evaluation.errors:
        raise typer.Exit(1)


def _lines(evaluation: "Evaluation") -> Iterator[str]:
    clean = evaluation.clean
    yield f"Clips: {evaluation.clips}"
    yield from (f"Note: {note}" for note in evaluation.notes)
    yield from _headlines(clean)
    if clean.labels and (worst := clean.labels.worst()):
        yield "Worst confusions:"
        yield from (f'  "{c.said}" heard as "{c.heard}": {c.count} of {c.total}' for c in worst)
    if clean.extra:
        yield f"A wrong or second word fired: {percent(clean.extra)}"
    if clean.untaught:
        yield f"Untaught clips that fired: {percent(clean.untaught)}"
    if late := clean.delay:
        yield f"Delay: median {late.median:.2f} s, 90% within {late.ninetieth_percentile:.2f} s"
    for scores in evaluation.noisy:
        yield from (f"At {scores.snr_db:3g} dB SNR: {line}" for line in _headlines(scores))
    if evaluation.curve:
        yield from _curve_lines(evaluation)


def _headlines(scores: "Scores") -> Iterator[str]:
    if scores.labels:
        yield f"Accuracy: {percent(scores.labels.accuracy)}"
    if words := scores.words:
        yield (
            f"Word error rate: {words.rate:.1%} of {words.words} words ({words.substitutions} "
            f"substituted, {words.deletions} deleted, {words.insertions} inserted)"
        )
    if scores.missed:
        yield f"Missed while listening: {percent(scores.missed)}"


def _curve_lines(evaluation: "Evaluation") -> Iterator[str]:
    yield f"Against {evaluation.curve[0].hours:.3g} hours of background:"
    yield "  Sensitivity  Missed  False alarms an hour (95% interval)"
    for point in reversed(evaluation.curve):
        sensitivity, rate = round(1 - point.threshold, 6), point.false_alarms_an_hour
        if sensitivity in (*_SHOWN_SENSITIVITIES, evaluation.sensitivity):
            alarms = f"{rate.value:.2f} ({rate.low:.2f} to {rate.high:.2f})"
            yield f"  {sensitivity:11.2f}  {point.miss_rate.value:6.1%}  {alarms}"

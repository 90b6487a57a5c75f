"""Carry out the runs that have no saved result yet, here or on a Ray cluster."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from harken.cluster import require_ray
from harken.errors import HarkenError
from harken.experiments.networks.cluster import on_ray
from harken.experiments.networks.corpus import Corpus
from harken.experiments.networks.runs import Outcome, Run, Settings, execute
from harken.files import write_whole
from harken.methods.cnn.job import require_torch
from harken.results import Progress, no_progress


def check_setup(settings: Settings) -> None:
    """Refuse, before any audio is read, what could not be run."""
    require_torch()
    if settings.ray:
        require_ray()
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise HarkenError("torchrun spreads one `harken train`; spread an experiment with --ray")


def run_all(
    runs: Sequence[Run], corpus: Corpus, settings: Settings, *, keep_weights: bool = False
) -> list[Outcome]:
    """The outcome of each run. Each is saved as soon as it is known."""
    for run in runs:
        run.architecture.check_frames(corpus.windows.shape[1])
    paths = [settings.out / "runs" / f"{run.key(corpus)}.json" for run in runs]
    outcomes = [_saved(path, keep_weights) for path in paths]
    waiting = {place: run for place, run in enumerate(runs) if outcomes[place] is None}
    carry_out = on_ray if settings.ray else _here
    for place, outcome in carry_out(waiting, corpus, settings, keep_weights) if waiting else ():
        if outcome.weights:
            write_whole(paths[place].with_suffix(".safetensors"), save(dict(outcome.weights)))
        write_whole(paths[place], json.dumps(outcome.record).encode())
        outcomes[place] = outcome
    return [outcome for outcome in outcomes if outcome]


def _saved(path: Path, keep_weights: bool) -> Outcome | None:
    try:
        weights = load_file(path.with_suffix(".safetensors")) if keep_weights else None
        return Outcome(json.loads(path.read_bytes()), weights)
    except (FileNotFoundError, ValueError, SafetensorError):
        return None


def _here(
    runs: dict[int, Run], corpus: Corpus, settings: Settings, keep_weights: bool
) -> Iterator[tuple[int, Outcome]]:
    from harken.experiments.networks.lanes import Work, alone, side_by_side
    from harken.methods.cnn.hardware import find_hardware

    def work(place: int, progress: Progress) -> Work[tuple[int, Outcome]]:
        folder = settings.out / "checkpoints"
        return place, (yield from execute(runs[place], corpus, folder, keep_weights, progress))

    if find_hardware().device.type == "cpu":
        yield from (alone(work(place, settings.progress)) for place in runs)
        return
    # The long runs go first, so that the lanes end together.
    order = sorted(runs, key=lambda place: (not runs[place].timed, -len(runs[place].train)))
    settings.progress("Runs", 0, len(runs))
    for done, finished in enumerate(side_by_side(work(place, no_progress) for place in order), 1):
        settings.progress("Runs", done, len(runs))
        yield finished

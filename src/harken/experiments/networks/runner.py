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
    carry_out = on_ray if settings.ray and waiting else _here
    for place, outcome in carry_out(waiting, corpus, settings, keep_weights):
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
    folder = settings.out / "checkpoints"
    for place, run in runs.items():
        yield place, execute(run, corpus, folder, keep_weights, settings.progress)

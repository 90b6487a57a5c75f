"""Spread runs over a Ray cluster."""

from collections.abc import Iterator

from harken.cluster import connect
from harken.experiments.networks.corpus import Corpus
from harken.experiments.networks.runs import Outcome, Run, Settings, execute


def on_ray(
    runs: dict[int, Run], corpus: Corpus, settings: Settings, keep_weights: bool
) -> Iterator[tuple[int, Outcome]]:
    """Each run's place and outcome, as they finish. A run gets one GPU, or failing that one CPU."""
    ray = connect(str(settings.ray))
    try:
        gpus = min(ray.cluster_resources().get("GPU", 0), 1)
        task = ray.remote(execute).options(num_gpus=gpus)
        shared, folder = ray.put(corpus), (settings.out / "checkpoints").resolve()
        places = {task.remote(run, shared, folder, keep_weights): n for n, run in runs.items()}
        while places:
            settings.progress("Runs", len(runs) - len(places), len(runs))
            (ready,), _ = ray.wait(list(places))
            try:
                yield places.pop(ready), ray.get(ready)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
    finally:
        ray.shutdown()

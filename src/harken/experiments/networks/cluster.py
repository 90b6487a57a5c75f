"""Spread runs over a Ray cluster."""

import os
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from harken.cluster import connect
from harken.experiments.networks.corpus import Corpus
from harken.experiments.networks.runs import Outcome, Run, Settings, execute


def on_ray(
    runs: dict[int, Run], corpus: Corpus, settings: Settings, keep_weights: bool
) -> Iterator[tuple[int, Outcome]]:
    """Each run's place and outcome, as they finish. A run gets one GPU, or failing that one CPU."""
    with _connected(str(settings.ray)) as ray:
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


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    with TemporaryDirectory() as home:
        with patch.dict(os.environ, private_cluster(Path(home)) if address == "local" else {}):
            ray = connect(address)
        try:
            yield ray
        finally:
            ray.shutdown()


def private_cluster(home: Path) -> dict[str, str]:
    """The environment in which a new cluster keeps to this machine. `home` is an empty folder."""
    # With no such file at home, Ray asks cloud metadata servers where it is, even with stats off.
    (home / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    return {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        # Despite its name, this makes Ray use the loopback address on every system.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }

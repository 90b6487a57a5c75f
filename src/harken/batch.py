"""Run one model on many files, over local cores or a Ray cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Generic, TypeVar

from harken import cluster
from harken.cores import core_count
from harken.errors import HarkenError
from harken.model import Model, restore_model
from harken.modelfile import ModelFile
from harken.results import Progress, no_progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Job = Callable[[Model, Item, Progress], Answer]
"""Work on one item. A long job calls its Progress now and then, which lets Ctrl-C stop it."""

_WAITING_ITEMS = 256


def for_each(
    job: Job[Item, Answer],
    model: Model,
    items: Sequence[Item],
    *,
    ray: str | None = None,
    stage: str = "Files",
    progress: Progress = no_progress,
) -> Iterator[tuple[Item, Answer | HarkenError]]:
    """Each item in order, with its answer or with the error that it alone met."""
    progress(stage, 0, len(items))
    answers = _on_ray(job, model, items, ray) if ray else _on_threads(job, model, items)
    with closing(answers):
        for done, pair in enumerate(zip(items, answers, strict=True), 1):
            progress(stage, done, len(items))
            yield pair


def _attempt(
    job: Job[Item, Answer], model: Model, item: Item, progress: Progress
) -> Answer | HarkenError:
    try:
        return job(model, item, progress)
    except HarkenError as error:
        return HarkenError(str(error))


def _on_threads(
    job: Job[Item, Answer], model: Model, items: Sequence[Item]
) -> Generator[Answer | HarkenError]:
    stopped = threading.Event()

    def check(stage: str, done: int, total: int) -> None:
        if stopped.is_set():
            raise CancelledError

    def run(item: Item) -> Answer | HarkenError:
        check("", 0, 0)
        return _attempt(job, model, item, check)

    waiting: deque[Future[Answer | HarkenError]] = deque()
    with ThreadPoolExecutor(core_count()) as pool:
        try:
            for item in items:
                waiting.append(pool.submit(run, item))
                while waiting and (waiting[0].done() or len(waiting) > _WAITING_ITEMS):
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            stopped.set()


class _Worker(Generic[Item, Answer]):
    """A Ray actor, which opens the model once."""

    def __init__(self, job: Job[Item, Answer], saved: ModelFile, folder: Path) -> None:
        self._job, self._model = job, restore_model(saved, "the model")
        if folder.is_dir():
            os.chdir(folder)

    def run(self, item: Item) -> Answer | HarkenError:
        return _attempt(self._job, self._model, item, no_progress)


def _on_ray(
    job: Job[Item, Answer], model: Model, items: Sequence[Item], address: str
) -> Generator[Answer | HarkenError]:
    """The model is sent to the workers, which must see the files at the same paths."""
    ray = cluster.connect(address)
    count = max(1, min(len(items), int(ray.cluster_resources().get("CPU", 1))))
    actor = ray.remote(_Worker).options(num_cpus=0, scheduling_strategy="SPREAD")
    shared = ray.put(job), ray.put(model.stored()), Path.cwd()
    pool = ray.util.ActorPool([actor.remote(*shared) for _ in range(count)])
    try:
        yield from pool.map(lambda worker, item: worker.run.remote(item), items)
    except ray.exceptions.RayError as error:
        raise HarkenError(f"{address}: a Ray worker failed; is harken installed there?") from error

"""Spread work over the processor cores that there are to use."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from harken.results import Progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 16


def core_count() -> int:
    """The cores that this process may run on, up to as many as threads can keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_threads(
    job: Callable[[Item], Answer], items: Sequence[Item], stage: str, progress: Progress
) -> list[Answer]:
    """The job done for each item, on all cores."""
    answers = []
    pool = ThreadPoolExecutor(core_count())
    try:
        for answer in pool.map(job, items):
            answers.append(answer)
            progress(stage, len(answers), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return answers

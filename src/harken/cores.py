"""How many processor cores there are to use."""

import os

_MOST_THREADS = 16


def core_count() -> int:
    """The cores that this process may run on, up to as many as threads can keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)

"""Several training runs side by side on one GPU, which one run's small kernels cannot fill."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

Result = TypeVar("Result")
Work = Generator[bool, None, Result]
"""Queues a step at a time, yields whether it wants the device to itself, and returns a result."""

MOST_LANES = 16
# Enough to train DenseNet-161 on clips of 4 s.
LANE_BYTES = 4 << 30


def alone(work: Work[Result]) -> Result:
    """The result of work that has the device to itself."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: Result = end.value
            return result


@dataclass
class _Lane:
    """A CUDA stream, the random state of what runs on it, and that work."""

    stream: torch.cuda.Stream
    chance: torch.Generator
    work: Work[Any] | None = None


def side_by_side(works: Iterable[Work[Result]]) -> Iterator[Result]:
    """The result of each piece of work, as they finish. One thread feeds all the lanes in turn."""
    count = min(max(torch.cuda.mem_get_info()[0] // LANE_BYTES, 1), MOST_LANES)
    torch.cuda.init()  # type: ignore[no-untyped-call]
    generator = torch.cuda.default_generators[torch.cuda.current_device()]
    own, waiting = generator.graphsafe_get_state(), iter(works)
    lanes = [_Lane(torch.cuda.Stream(), generator.clone_state()) for _ in range(count)]  # type: ignore[no-untyped-call]
    with torch.random.fork_rng([]):
        try:
            while lanes:
                for lane in [lane for lane in lanes if lane.stream.query()]:
                    lane.work = lane.work or next(waiting, None)
                    if lane.work is None:
                        lanes.remove(lane)
                        continue
                    generator.graphsafe_set_state(lane.chance)
                    try:
                        with torch.cuda.stream(lane.stream):
                            while next(lane.work):
                                pass
                    except StopIteration as end:
                        lane.work = None
                        yield end.value
        finally:
            for lane in lanes:
                if lane.work:
                    lane.work.close()
            generator.graphsafe_set_state(own)

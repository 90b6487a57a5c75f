"""The encoded takes of one stage, from which it can be fitted on all of them or on some."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from harken.cores import core_count
from harken.decode.graph import Indices
from harken.methods.fewshot.catalog import Pretrained
from harken.methods.fewshot.encoder import Floats
from harken.methods.fewshot.estimate import Example, estimate, scatter
from harken.methods.fewshot.sounds import fit_sounds
from harken.methods.fewshot.stage import Stage
from harken.results import Progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")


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


def first_of_each(keys: Sequence[Sequence[object]], most: int) -> list[bool]:
    """For each item, whether it is among the first `most` that have any one of its keys."""
    seen: Counter[object] = Counter()
    chosen = []
    for own in keys:
        chosen.append(any(seen[key] < most for key in own))
        seen.update(own if chosen[-1] else ())
    return chosen


@dataclass(frozen=True)
class Lessons:
    """What each take teaches, by number: a word's example and path, and any label's summaries."""

    pretrained: Pretrained
    first: Indices
    examples: dict[int, Example]
    paths: dict[int, Indices]
    spread: NDArray[np.float64]
    summaries: dict[int, tuple[int, list[Floats]]] = field(default_factory=dict)
    others: Sequence[Floats] = ()

    def without(self, numbers: set[int]) -> "Lessons":
        """The lessons of all the other takes."""
        gone = [example for number, example in self.examples.items() if number in numbers]
        return replace(
            self,
            examples={n: example for n, example in self.examples.items() if n not in numbers},
            spread=self.spread - scatter(gone, len(self.spread)),
            summaries={n: lesson for n, lesson in self.summaries.items() if n not in numbers},
        )

    def stage(self) -> Stage:
        """The stage that these lessons teach."""
        statistics, sounds = self.pretrained.statistics, None
        paths = [self.paths[number] for number in self.examples]
        words = estimate(list(self.examples.values()), paths, self.first, self.spread)
        if self.summaries:
            pairs = [(label, summary) for label, own in self.summaries.values() for summary in own]
            others = np.array([*statistics["other_sounds"], *self.others], np.float32)
            sounds = fit_sounds(
                [s for _, s in pairs], [label for label, _ in pairs], others, len(self.first) - 1
            )
        return Stage(self.pretrained.encoder, statistics["rule"], words, sounds)

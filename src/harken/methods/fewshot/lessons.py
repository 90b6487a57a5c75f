"""The encoded takes of one stage, from which it can be fitted on all of them or on some."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from harken.decode.graph import Indices
from harken.methods.fewshot.catalog import Pretrained
from harken.methods.fewshot.encoder import Floats
from harken.methods.fewshot.estimate import Example, estimate, scatter
from harken.methods.fewshot.sounds import fit_sounds
from harken.methods.fewshot.stage import Stage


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
    levels: Sequence[float] = ()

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
                [s for _, s in pairs],
                [label for label, _ in pairs],
                others,
                np.array(self.levels, np.float32),
            )
        return Stage(self.pretrained.encoder, statistics["rule"], words, sounds)

"""Run a model over streams, and count what it misses and what it makes up."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

import harken
from benchmarks.support.corpora import RATE, Corpora
from harken.audio.samples import Samples
from harken.metrics.events import match_events
from harken.metrics.intervals import poisson, wilson
from harken.results import Word

CHUNK = 1280


def listen(model: harken.Model, samples: Samples, **options: object) -> dict[Word, float]:
    """Each word that is heard in 80 ms chunks, and the time at which it is given out."""
    stream, heard = model.stream(RATE, **options), {}
    for start in range(0, len(samples), CHUNK):
        for result in stream.feed(samples[start : start + CHUNK]):
            heard |= dict.fromkeys(result.words, stream.seconds)
    return heard | {word: stream.seconds for result in stream.flush() for word in result.words}


@dataclass
class Tally:
    """Counts pooled over models."""

    missed: list[int] = field(default_factory=list)
    said: list[int] = field(default_factory=list)
    false_alarms: list[int] = field(default_factory=list)
    hours: float = 0.0
    doubles: int = 0
    delays: list[float] = field(default_factory=list)

    def hear(
        self, model: harken.Model, stream: tuple[Samples, Sequence[Word]], **options: object
    ) -> None:
        heard = listen(model, stream[0], **options)
        matching = match_events(stream[1], list(heard))
        self.missed.append(len(stream[1]) - len(matching.hits))
        self.said.append(len(stream[1]))
        self.doubles += len(matching.false_alarms)
        self.delays += [heard[word] - said.end for said, word in matching.hits]

    def overhear(self, model: harken.Model, corpora: Corpora, **options: object) -> None:
        talk = [samples for recordings in corpora.talk.values() for samples in recordings]
        self.false_alarms.append(
            sum(len(model.recognize(x, sample_rate=RATE, **options).words) for x in talk)
        )
        self.hours += sum(map(len, talk)) / RATE / 3600

    def cells(self) -> list[str]:
        """Misses, the worst model's misses, false alarms an hour, other words, and median delay."""
        misses = wilson(sum(self.missed), sum(self.said))
        rate = poisson(sum(self.false_alarms), self.hours) if self.hours else None
        return [
            f"{misses.value:.1%} of {sum(self.said):,} ({misses.low:.1%} to {misses.high:.1%})",
            f"{np.max(np.divide(self.missed, self.said)):.1%}",
            f"{rate.value:.2f} in {self.hours:.0f} h ({rate.low:.2f} to {rate.high:.2f})"
            if rate
            else "",
            str(self.doubles),
            f"{1000 * np.median(self.delays):.0f}" if self.delays else "",
        ]


COLUMNS = ["Missed", "Worst model", "False alarms an hour", "Wrong or extra words", "Delay, ms"]

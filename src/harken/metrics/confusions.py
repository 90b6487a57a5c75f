"""Which labels are taken for which."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harken.metrics.intervals import Interval, wilson


@dataclass(frozen=True)
class Confusion:
    """Of the total clips of one label, how many were heard as another."""

    said: str
    heard: str
    count: int
    total: int


@dataclass(frozen=True)
class Confusions:
    """The count of clips for each pair of a label said and a label heard."""

    counts: Mapping[tuple[str, str], int]

    @property
    def labels(self) -> list[str]:
        """Every label that was said or heard, in order."""
        return sorted({label for pair in self.counts for label in pair})

    @property
    def total(self) -> int:
        """How many clips there are."""
        return sum(self.counts.values())

    @property
    def correct(self) -> int:
        """How many clips were heard rightly."""
        return sum(count for (said, heard), count in self.counts.items() if said == heard)

    @property
    def accuracy(self) -> Interval:
        """The share heard rightly, with its 95% interval."""
        return wilson(self.correct, self.total)

    @property
    def matrix(self) -> list[list[int]]:
        """(said, heard) counts in the order of `labels`."""
        labels = self.labels
        return [[self.counts.get((said, heard), 0) for heard in labels] for said in labels]

    def worst(self, most: int = 5) -> list[Confusion]:
        """The commonest mistakes, commonest first."""
        totals: Counter[str] = Counter()
        for (said, _), count in self.counts.items():
            totals[said] += count
        wrong = sorted((-count, *pair) for pair, count in self.counts.items() if pair[0] != pair[1])
        return [Confusion(said, heard, -count, totals[said]) for count, said, heard in wrong[:most]]


def confusions(said: Sequence[str], heard: Sequence[str]) -> Confusions:
    """Count the pairs in two lists with one label for each clip."""
    return Confusions(dict(Counter(zip(said, heard, strict=True))))

"""Detections in time: which were right, how late they came, and misses against false alarms."""

import heapq
import math
import statistics
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from harken.metrics.intervals import Interval, poisson, wilson
from harken.results import Word


@dataclass(frozen=True)
class Matching:
    """Pairs of a word said and a word heard, and the words of either kind that are left over."""

    hits: tuple[tuple[Word, Word], ...]
    misses: tuple[Word, ...]
    false_alarms: tuple[Word, ...]


@dataclass(frozen=True)
class OperatingPoint:
    """The errors when a detection needs a score of at least threshold."""

    threshold: float
    misses: int
    targets: int
    false_alarms: int
    hours: float

    @property
    def miss_rate(self) -> Interval:
        """The share of targets missed, with its 95% interval."""
        return wilson(self.misses, self.targets)

    @property
    def false_alarms_an_hour(self) -> Interval:
        """The rate of false alarms, with its 95% interval."""
        return poisson(self.false_alarms, self.hours)


@dataclass(frozen=True)
class Delay:
    """Seconds from the ends of words to their detections."""

    count: int
    median: float
    ninetieth_percentile: float


def match_events(said: Sequence[Word], heard: Sequence[Word], *, slack: float = 0.5) -> Matching:
    """Pair as many words as can be, one to one, so that a double fire earns one hit.

    A pair has one text, and the middle of the word heard is within slack seconds of the word said.
    """
    waiting = sorted(range(len(said)), key=lambda i: -said[i].start)
    begun: dict[str, list[tuple[float, int]]] = {}
    hits: dict[int, Word] = {}
    false_alarms = []
    for word in sorted(heard, key=lambda word: word.start + word.end):
        middle = (word.start + word.end) / 2
        while waiting and said[waiting[-1]].start - slack <= middle:
            i = waiting.pop()
            heapq.heappush(begun.setdefault(said[i].text, []), (said[i].end, i))
        # Taking the candidate that ends first leaves the most for later detections.
        candidates = begun.get(word.text, [])
        while candidates and candidates[0][0] + slack < middle:
            heapq.heappop(candidates)
        if candidates:
            hits[heapq.heappop(candidates)[1]] = word
        else:
            false_alarms.append(word)
    return Matching(
        tuple((said[i], word) for i, word in hits.items()),
        tuple(word for i, word in enumerate(said) if i not in hits),
        tuple(false_alarms),
    )


def tradeoff(
    targets: Sequence[float | None],
    false_alarms: Sequence[float],
    *,
    hours: float,
    thresholds: Sequence[float] | None = None,
) -> list[OperatingPoint]:
    """Errors at each threshold: by default at every score and at infinity, loosest first.

    Each target has the score of its detection, or None if it had none.
    """
    found, alarms = sorted(score for score in targets if score is not None), sorted(false_alarms)
    return [
        OperatingPoint(
            threshold,
            misses=len(targets) - len(found) + bisect_left(found, threshold),
            targets=len(targets),
            false_alarms=len(alarms) - bisect_left(alarms, threshold),
            hours=hours,
        )
        for threshold in thresholds or sorted({*found, *alarms, math.inf})
    ]


def delay(word_ends: Sequence[float], detected_at: Sequence[float]) -> Delay:
    """How late the detections came, from two lists of seconds with at least one in each."""
    delays = sorted(at - end for end, at in zip(word_ends, detected_at, strict=True))
    return Delay(len(delays), statistics.median(delays), delays[math.ceil(0.9 * len(delays)) - 1])

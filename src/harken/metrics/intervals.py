"""Confidence intervals for shares and for rates of rare events."""

import math
from dataclasses import dataclass
from statistics import NormalDist


@dataclass(frozen=True)
class Interval:
    """A measured value, and the bounds of its confidence interval."""

    value: float
    low: float
    high: float


def wilson(count: int, total: int, *, level: float = 0.95) -> Interval:
    """The share count / total with Wilson's score interval; 0 to 1 if total is 0."""
    if not 0 <= count <= total:
        raise ValueError(f"count must be from 0 to {total}, not {count}")
    if not total:
        return Interval(0.0, 0.0, 1.0)
    z = NormalDist().inv_cdf((1 + level) / 2)
    middle = (count + z * z / 2) / (total + z * z)
    spread = z * math.sqrt(count * (total - count) / total + z * z / 4) / (total + z * z)
    return Interval(
        count / total, middle - spread if count else 0.0, middle + spread if count < total else 1.0
    )


def poisson(count: int, hours: float, *, level: float = 0.95) -> Interval:
    """Events an hour, with Garwood's exact interval."""
    from scipy.special import gammaincinv

    if count < 0 or hours <= 0:
        raise ValueError(f"cannot give a rate for {count} events in {hours} hours")
    low = float(gammaincinv(count, (1 - level) / 2)) if count else 0.0
    high = float(gammaincinv(count + 1, (1 + level) / 2))
    return Interval(count / hours, low / hours, high / hours)

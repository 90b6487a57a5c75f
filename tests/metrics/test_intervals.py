import pytest
from scipy.stats import binomtest

from harken.metrics.intervals import Interval, poisson, wilson


@pytest.mark.parametrize(("count", "total"), [(0, 5), (1, 1), (81, 263), (999, 1000)])
def test_wilson_agrees_with_scipy(count, total):
    interval = wilson(count, total)
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(tuple(expected))


def test_no_trials_say_nothing():
    assert wilson(0, 0) == Interval(0, 0, 1)


@pytest.mark.parametrize(("count", "low", "high"), [(0, 0, 3.689), (10, 4.795, 18.390)])
def test_poisson_agrees_with_the_tables(count, low, high):
    rate = poisson(count, 2.0)
    assert (rate.value, rate.low, rate.high) == pytest.approx((count / 2, low / 2, high / 2), 1e-3)

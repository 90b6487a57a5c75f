import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harken.studio.cutting import cut_takes, last_take

RATE = 16_000


def glide(first_hz, last_hz):
    """Half a second that stands for a word."""
    phase = 2 * np.pi * np.cumsum(np.geomspace(first_hz, last_hz, RATE // 2)) / RATE
    return 0.2 * np.sin(phase)


UP, DOWN = glide(300, 3000), glide(3000, 300)


def recording(*parts):
    """Sounds, and pauses in seconds, in a quiet room."""
    pieces = [np.zeros(round(p * RATE)) if np.isscalar(p) else p for p in (0.5, *parts)]
    samples = np.concatenate(pieces)
    return (samples + np.random.default_rng(0).normal(0, 1e-3, len(samples))).astype(np.float32)


def lengths(samples):
    return [round((end - start) / RATE, 1) for start, end in cut_takes(samples, RATE)]


@pytest.mark.parametrize("pause", [0.55, 0.9, 1.4, 3])
def test_brisk_or_slow_repeats_are_cut(pause):
    assert lengths(recording(*[UP, pause] * 5)) == [1.0] * 5


@pytest.mark.parametrize(
    ("repeats", "inside", "between"), [(5, 0.4, 0.8), (5, 1, 1.6), (1, 1.2, 1)]
)
def test_a_pause_inside_a_phrase_does_not_split_it(repeats, inside, between):
    assert lengths(recording(*[UP, inside, DOWN, between] * repeats)) == [1.5 + inside] * repeats


def test_an_alarm_keeps_its_pattern():
    assert lengths(recording(*[UP, 0.5, UP, 0.5, UP, 1.5] * 3)) == [3.0] * 3


@pytest.mark.parametrize("swell_db", [0, 8, 18])
def test_a_steady_or_swelling_sound_stays_whole(swell_db):
    times = np.arange(20 * RATE) / RATE
    level = 10 ** (swell_db / 40 * np.sin(2 * np.pi * times / 5))
    noise = np.random.default_rng(0).normal(0, 0.02, len(times)) * level
    assert lengths(noise.astype(np.float32)) == [20.0]


def test_the_last_take():
    start, end = last_take(recording(DOWN, 2, UP, 0.4, DOWN, 2), RATE)
    assert (start / RATE, end / RATE) == pytest.approx((2.75, 4.65), abs=0.03)


@given(st.lists(st.tuples(st.integers(1, 9000), st.sampled_from([0, 1e-4, 0.5])), min_size=1))
def test_any_recording_gives_takes_in_order(stretches):
    rng = np.random.default_rng(0)
    samples = np.concatenate([rng.normal(0, level, n) for n, level in stretches]).astype("f4")
    spans = cut_takes(samples, 8000)
    edges = [0, *(edge for span in spans for edge in span), len(samples)]
    assert edges == sorted(edges)
    assert spans and all(start < end for start, end in [*spans, last_take(samples, 8000)])

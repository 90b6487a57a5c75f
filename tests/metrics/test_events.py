import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from harken import Word
from harken.metrics.events import Delay, delay, match_events, tradeoff

words = st.lists(
    st.builds(
        lambda text, start, length: Word(text, start, start + length, 1),
        st.sampled_from("ab"),
        st.integers(0, 8),
        st.integers(0, 4),
    ),
    min_size=1,
    max_size=8,
)


def test_a_double_fire_earns_one_hit():
    said = [Word("on", 1, 2, 1), Word("off", 5, 6, 1)]
    heard = [Word("on", 1, 1.4, 1), Word("on", 1.5, 2, 1), Word("on", 5, 6, 1)]
    matching = match_events(said, heard)
    assert matching.hits == ((said[0], heard[0]),)
    assert matching.misses == (said[1],)
    assert matching.false_alarms == tuple(heard[1:])


@given(words, words)
def test_no_matching_has_more_hits(said, heard):
    fits = np.array(
        [
            [
                a.text == b.text and a.start - 0.5 <= (b.start + b.end) / 2 <= a.end + 0.5
                for b in heard
            ]
            for a in said
        ]
    )
    most = fits[linear_sum_assignment(fits, maximize=True)].sum()
    matching = match_events(said, heard)
    assert len(matching.hits) == most == len(said) - len(matching.misses)
    assert len(matching.false_alarms) == len(heard) - most


def test_a_higher_threshold_trades_false_alarms_for_misses():
    curve = tradeoff([0.9, 0.4, None], [0.2, 0.6], hours=4)
    assert [(p.misses, p.false_alarms) for p in curve] == [(1, 2), (1, 1), (2, 1), (2, 0), (3, 0)]
    assert curve[0].false_alarms_an_hour.value == 0.5


def test_delay():
    assert delay([1, 2, 3], [1.25, 2.5, 4]) == Delay(3, 0.5, 1)

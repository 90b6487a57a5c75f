from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from harken.metrics.words import WordErrors, align_words, total_word_errors, word_errors

sentences = st.lists(st.sampled_from("abc"), max_size=7)


def test_each_kind_of_error_is_counted():
    assert word_errors(list("abcdef"), list("xbdefg")) == WordErrors(6, 1, 1, 1)


def test_a_shift_is_cheaper_than_two_substitutions():
    assert align_words(["a", "b"], ["b", "c"]) == [("a", None), ("b", "b"), (None, "c")]


def test_sentences_pool_by_word():
    errors = total_word_errors([["a"], ["a", "b", "c"]], [["b", "b", "b"], ["a", "b", "c"]])
    assert (errors.errors, errors.rate, errors.accuracy) == (3, 0.75, 0.25)


@given(sentences, sentences)
def test_the_alignment_is_the_cheapest(said, heard):
    @cache
    def cheapest(i, j):
        if not i or not j:
            return 7 * (i + j)
        paired = cheapest(i - 1, j - 1) + 10 * (said[i - 1] != heard[j - 1])
        return min(paired, 7 + cheapest(i - 1, j), 7 + cheapest(i, j - 1))

    errors, pairs = word_errors(said, heard), align_words(said, heard)
    cost = 10 * errors.substitutions + 7 * (errors.deletions + errors.insertions)
    assert cost == cheapest(len(said), len(heard))
    assert [a for a, _ in pairs if a] == said
    assert [b for _, b in pairs if b] == heard

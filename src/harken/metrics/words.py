"""Word errors, aligned as HTK's HResults aligns them."""

from collections.abc import Sequence
from dataclasses import dataclass

SUBSTITUTION_COST, DELETION_COST, INSERTION_COST = 10, 7, 7

Pair = tuple[str | None, str | None]
"""A word that was said and the word heard for it. None marks an insertion or a deletion."""


@dataclass(frozen=True)
class WordErrors:
    """The count of words that were said, and of each kind of error. Records add up with +."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "WordErrors") -> "WordErrors":
        return WordErrors(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def errors(self) -> int:
        """Errors of all kinds."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float:
        """Errors for each word said, which can pass 1. With no words, the count of errors."""
        return self.errors / max(self.words, 1)

    @property
    def accuracy(self) -> float:
        """HTK's word accuracy: 1 less the rate."""
        return 1 - self.rate


def align_words(said: Sequence[str], heard: Sequence[str]) -> list[Pair]:
    """The cheapest alignment of two sentences, in order."""
    costs = [[INSERTION_COST * j for j in range(len(heard) + 1)]]
    for word in said:
        above, row = costs[-1], [costs[-1][0] + DELETION_COST]
        for j, other in enumerate(heard):
            paired = above[j] + SUBSTITUTION_COST * (word != other)
            row.append(min(paired, above[j + 1] + DELETION_COST, row[j] + INSERTION_COST))
        costs.append(row)
    pairs: list[Pair] = []
    i, j = len(said), len(heard)
    while i or j:
        cost = costs[i][j]
        if (
            i
            and j
            and cost - costs[i - 1][j - 1] == SUBSTITUTION_COST * (said[i - 1] != heard[j - 1])
        ):
            i, j = i - 1, j - 1
            pairs.append((said[i], heard[j]))
        elif i and cost - costs[i - 1][j] == DELETION_COST:
            i -= 1
            pairs.append((said[i], None))
        else:
            j -= 1
            pairs.append((None, heard[j]))
    return pairs[::-1]


def word_errors(said: Sequence[str], heard: Sequence[str]) -> WordErrors:
    """The errors in one sentence, given as two lists of words."""
    pairs = align_words(said, heard)
    return WordErrors(
        words=len(said),
        substitutions=sum(None not in pair and pair[0] != pair[1] for pair in pairs),
        deletions=sum(pair[1] is None for pair in pairs),
        insertions=sum(pair[0] is None for pair in pairs),
    )


def total_word_errors(said: Sequence[Sequence[str]], heard: Sequence[Sequence[str]]) -> WordErrors:
    """The errors in many sentences, pooled."""
    return sum((word_errors(a, b) for a, b in zip(said, heard, strict=True)), WordErrors())

"""Fit spotted sounds to a grammar, one word at a time."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from harken.decode.grammar import Arc, WordGraph
from harken.results import Word

Utterances = list[tuple[Word, ...]]


class Sentences:
    """Takes each sound as the likeliest word that may come next, or that may start afresh."""

    def __init__(self, graph: WordGraph, labels: tuple[str, ...], least_confidence: float) -> None:
        self._finals, self._labels, self._least = graph.finals, labels, least_confidence
        self._arcs: dict[int, list[Arc]] = defaultdict(list)
        for arc in graph.arcs:
            self._arcs[arc.source].append(arc)
        self._node = self._complete = 0
        self._words: list[Word] = []

    def add(self, start: float, end: float, confidences: NDArray[np.float32]) -> Utterances:
        """The sentences that a sound, with these (labels,) confidences, brings to an end."""
        onward, afresh = self._best(self._node, confidences), self._best(0, confidences)
        arc = onward or afresh
        if arc is None:
            return []
        ended = [] if onward else self.close()
        self._node = arc.target
        self._words.append(Word(self._labels[arc.label], start, end, float(confidences[arc.label])))
        if self._node in self._finals:
            self._complete = len(self._words)
        return ended if self._arcs[self._node] else ended + self.close()

    def close(self) -> Utterances:
        """The longest whole sentence that has been heard, if any. The next word starts afresh."""
        sentence = tuple(self._words[: self._complete])
        self._node = self._complete = 0
        self._words = []
        return [sentence] if sentence else []

    def _best(self, node: int, confidences: NDArray[np.float32]) -> Arc | None:
        sure = [arc for arc in self._arcs[node] if confidences[arc.label] >= self._least]
        return max(sure, key=lambda arc: confidences[arc.label] * np.exp(arc.weight), default=None)

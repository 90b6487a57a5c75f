"""A grammar as a finite graph of labels."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from harken.errors import HarkenError

MAX_ARCS = 200_000
_MAX_STEPS = 2_000_000
# Weights left over while paths merge are rounded and bounded, so that loops close.
_LOWEST_WEIGHT = -20.0


class Arc(NamedTuple):
    """A step between nodes that says one label. Weight is a log probability."""

    source: int
    target: int
    label: int
    weight: float = 0.0


@dataclass(frozen=True)
class WordGraph:
    """Sentences as paths from node 0 to a final node."""

    nodes: int
    arcs: tuple[Arc, ...]
    finals: frozenset[int]

    def accepts(self, labels: Sequence[int]) -> bool:
        """Whether the labels are a whole sentence."""
        node: int | None = 0
        for label in labels:
            node = self._next_node.get((node, label))
        return node in self.finals

    @cached_property
    def _next_node(self) -> dict[tuple[int | None, int], int]:
        return {(arc.source, arc.label): arc.target for arc in self.arcs}


def any_word(labels: int) -> WordGraph:
    """Sentences of one label each. Label i ends at node i + 1."""
    arcs = tuple(Arc(0, label + 1, label) for label in range(labels))
    return WordGraph(labels + 1, arcs, frozenset(range(1, labels + 1)))


def word_loop(labels: int) -> WordGraph:
    """Any labels in any order."""
    return WordGraph(1, tuple(Arc(0, 0, label) for label in range(labels)), frozenset({0}))


def transcript(labels: Sequence[int]) -> WordGraph:
    """Just this sentence."""
    arcs = tuple(Arc(place, place + 1, label) for place, label in enumerate(labels))
    return WordGraph(len(labels) + 1, arcs, frozenset({len(labels)}))


class Step(NamedTuple):
    """A step as written: it says a label, opens or closes a tagged part, or is free."""

    target: int
    label: int | None = None
    weight: float = 0.0
    opens: bool = False
    tag: str | None = None


class _Mark(NamedTuple):
    """A step that opened or closed a tagged part after so many words, and the marks before it."""

    earlier: "_Mark | None"
    place: int
    step: Step


class _Match(NamedTuple):
    """A partial parse."""

    weight: float
    marks: _Mark | None


@dataclass(frozen=True, eq=False)
class Grammar:
    """A compiled grammar. `steps[n]` leave node n; sentences run from node 0 to node 1."""

    name: str
    labels: tuple[str, ...]
    steps: Sequence[Sequence[Step]] = field(repr=False)

    @cached_property
    def graph(self) -> WordGraph:
        """The same sentences with shared beginnings and endings, and no free steps."""
        return _merge_endings(self._merge_beginnings())

    def accepts(self, words: Sequence[str]) -> bool:
        """Whether the words are a whole sentence."""
        return self.graph.accepts([self._numbers.get(word, -1) for word in words])

    def interpret(self, words: Sequence[str]) -> tuple[tuple[str, ...], dict[str, str]]:
        """The tags of a sentence, and its slots: `{a=b}` sets a to b, `{a}` to the tagged words."""
        tags, slots, starts = [], {}, []
        for place, step in self._marks(words):
            if step.tag is None:
                starts.append(place)
                continue
            name, has_value, value = step.tag.partition("=")
            said = " ".join(words[starts.pop() : place])
            tags.append(step.tag)
            if name:
                slots[name.strip()] = value.strip() if has_value else said
        return tuple(tags), slots

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {label: number for number, label in enumerate(self.labels)}

    @cached_property
    def _has_tags(self) -> bool:
        return any(step.opens for steps in self.steps for step in steps)

    def _marks(self, words: Sequence[str]) -> list[tuple[int, Step]]:
        """The opening and closing steps on the heaviest parse, with the words before each."""
        if not self._has_tags:
            return []
        live = self._spread({0: _Match(0.0, None)}, 0)
        for place, word in enumerate(words, 1):
            moved: dict[int, _Match] = {}
            for node, step in self._spoken_steps(live):
                weight = live[node].weight + step.weight
                if self.labels[step.label or 0] == word and (
                    step.target not in moved or weight > moved[step.target].weight
                ):
                    moved[step.target] = _Match(weight, live[node].marks)
            live = self._spread(moved, place)
        marks, link = [], live[1].marks if 1 in live else None
        while link is not None:
            marks.append((link.place, link.step))
            link = link.earlier
        return marks[::-1]

    def _spoken_steps(self, nodes: dict[int, _Match]) -> Iterator[tuple[int, Step]]:
        return ((node, s) for node in nodes for s in self.steps[node] if s.label is not None)

    def _spread(self, live: dict[int, _Match], place: int) -> dict[int, _Match]:
        """Add the nodes that free steps reach. Weights are at most 0, so loops gain nothing."""
        queue = sorted((-match.weight, node) for node, match in live.items())
        while queue:
            cost, node = heapq.heappop(queue)
            weight, marks = live[node]
            if -cost < weight:
                continue
            for step in self.steps[node]:
                total = weight + step.weight
                if step.label is None and (
                    step.target not in live or total > live[step.target].weight
                ):
                    is_mark = step.opens or step.tag is not None
                    live[step.target] = _Match(
                        total, _Mark(marks, place, step) if is_mark else marks
                    )
                    heapq.heappush(queue, (-total, step.target))
        return live

    def _merge_beginnings(self) -> WordGraph:
        """The subset construction: at most one arc for each node and label."""
        subsets: list[tuple[tuple[int, float], ...]] = [((0, 0.0),)]
        numbers, arcs, finals, work = {subsets[0]: 0}, [], set(), 0
        for number, subset in enumerate(subsets):
            live = self._spread({node: _Match(weight, None) for node, weight in subset}, 0)
            if 1 in live:
                finals.add(number)
            moves: dict[int, dict[int, float]] = defaultdict(dict)
            for node, step in self._spoken_steps(live):
                targets, weight = moves[step.label or 0], live[node].weight + step.weight
                targets[step.target] = max(weight, targets.get(step.target, weight))
            for label, targets in sorted(moves.items()):
                best = max(targets.values())
                rest = ((n, max(round(w - best, 1), _LOWEST_WEIGHT)) for n, w in targets.items())
                reached = tuple(sorted(rest))
                if numbers.setdefault(reached, len(subsets)) == len(subsets):
                    subsets.append(reached)
                arcs.append(Arc(number, numbers[reached], label, round(best, 3)))
            work += sum(len(self.steps[node]) + 1 for node in live)
            if len(arcs) > MAX_ARCS or work > _MAX_STEPS:
                raise too_large(self.name)
        return WordGraph(len(subsets), tuple(arcs), frozenset(finals))


def too_large(name: str) -> HarkenError:
    """The refusal of a grammar that is over the limit."""
    return HarkenError(f"{name}: is too large once written out; the limit is {MAX_ARCS:,} words")


def _merge_endings(graph: WordGraph) -> WordGraph:
    """Drop dead ends, and join nodes that lead to the same nodes by the same words."""
    sources: dict[int, list[int]] = defaultdict(list)
    for arc in graph.arcs:
        sources[arc.target].append(arc.source)
    useful, queue = set(graph.finals), list(graph.finals)
    for node in queue:
        queue += [source for source in set(sources[node]) if source not in useful]
        useful.update(sources[node])
    leaving: dict[int, list[Arc]] = {node: [] for node in sorted(useful | {0})}
    for arc in graph.arcs:
        if arc.target in useful:
            leaving[arc.source].append(arc)
    twin = {node: node for node in leaving}
    first_with: dict[object, int] = {}
    for node in reversed(leaving):
        future = tuple((arc.label, arc.weight, twin[arc.target]) for arc in leaving[node])
        twin[node] = first_with.setdefault((node in graph.finals, node == 0, future), node)
    number = {node: i for i, node in enumerate(n for n in leaving if twin[n] == n)}
    arcs = tuple(
        Arc(number[node], number[twin[arc.target]], arc.label, arc.weight)
        for node in number
        for arc in leaving[node]
    )
    return WordGraph(len(number), arcs, frozenset(number[twin[node]] for node in graph.finals))

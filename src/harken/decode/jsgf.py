"""Compile a JSGF grammar for a model's labels."""

import difflib
import math
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from harken.data.clip import LabelIndex
from harken.decode.grammar import Grammar, Step, too_large
from harken.decode.jsgf_syntax import (
    Choice,
    LineError,
    Part,
    Reference,
    Repeat,
    Rule,
    Spoken,
    Tagged,
    parse_rules,
)
from harken.errors import HarkenError
from harken.files import read_text

MAX_GRAMMAR_BYTES = 4 << 20
MAX_NESTING = 200
MAX_PARTS = 600_000
"""Words, groups and references, with each use of a rule written out."""


def load_grammar(source: str | os.PathLike[str] | Grammar, labels: Sequence[str]) -> Grammar:
    """A path, JSGF text or a compiled grammar, for these labels. The last few are remembered."""
    if isinstance(source, Grammar):
        if source.labels != tuple(labels):
            raise HarkenError(f"{source.name}: was compiled for a model with other labels")
        return source
    if not (isinstance(source, str) and _is_jsgf(source)):
        text = read_text(Path(source), max_bytes=MAX_GRAMMAR_BYTES)
        return _compile(os.fspath(source), text, tuple(labels))
    if len(source) > MAX_GRAMMAR_BYTES:
        raise HarkenError(f"the grammar: is larger than the limit of {MAX_GRAMMAR_BYTES >> 20} MB")
    return _compile("the grammar", source.removeprefix("\ufeff"), tuple(labels))


def _is_jsgf(text: str) -> bool:
    return "\n" in text or text.startswith("#JSGF") or all(mark in text for mark in "<>=")


@lru_cache(maxsize=8)
def _compile(name: str, text: str, labels: tuple[str, ...]) -> Grammar:
    try:
        grammar = Grammar(name, labels, _Expander(name, parse_rules(text), labels).expand_all())
    except LineError as error:
        raise HarkenError(f"{name}, {error}") from None
    if not grammar.graph.arcs:
        raise HarkenError(f"{name}: allows no sentence")
    return grammar


class _Expander:
    """Writes rules out as steps. No part leads back to its start node or on from its end node."""

    def __init__(self, name: str, rules: Sequence[Rule], labels: Sequence[str]) -> None:
        self._name, self._labels, self._index = name, labels, LabelIndex(labels)
        self._rules: dict[str, Rule] = {}
        for rule in rules:
            if rule.name in {"NULL", "VOID"}:
                raise LineError(rule.line, f"<{rule.name}> is built in and cannot be defined")
            if (first := self._rules.setdefault(rule.name, rule)) is not rule:
                raise LineError(rule.line, f"<{rule.name}> is already defined on line {first.line}")
        self._steps: list[list[Step]] = [[], []]
        self._entries: dict[str, dict[int, int]] = {}
        self._inside: list[Rule] = []
        self._parts = 0

    def expand_all(self) -> list[list[Step]]:
        """The steps of the public rules, from node 0 to node 1."""
        public = [rule for rule in self._rules.values() if rule.is_public]
        if not public:
            raise HarkenError(f"{self._name}: has no public rule, such as: public <a> = on | off;")
        for rule in public:
            self._expand(Reference(rule.name, rule.line), 0, 1, 0.0, 0)
        # Nothing leads to the unused rules; they are written out so that their faults are found.
        for rule in self._rules.values():
            if rule.name not in self._entries:
                self._expand(Reference(rule.name, rule.line), self._node(), 1, 0.0, 0)
        return self._steps

    def _node(self) -> int:
        self._steps.append([])
        return len(self._steps) - 1

    def _expand(self, part: Part, start: int, end: int, weight: float, depth: int) -> None:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise too_large(self._name)
        if depth > MAX_NESTING:
            raise LineError(self._inside[-1].line, f"nests deeper than the limit of {MAX_NESTING}")
        match part:
            case Spoken():
                self._say(part, start, end, weight)
            case Reference():
                self._refer(part, start, end, weight, depth)
            case Choice(options):
                for own_weight, parts in options:
                    source = self._node() if own_weight == -math.inf else start
                    self._chain(parts, source, end, weight + own_weight, depth + 1)
            case Repeat(inner):
                first, last = self._node(), self._node()
                self._steps[start].append(Step(first, weight=weight))
                self._steps[last] += [Step(first), Step(end)]
                self._expand(inner, first, last, 0.0, depth + 1)
            case Tagged(inner, tag):
                first, last = self._node(), self._node()
                self._steps[start].append(Step(first, weight=weight, opens=True))
                self._steps[last].append(Step(end, tag=tag))
                self._expand(inner, first, last, 0.0, depth + 1)

    def _chain(
        self, parts: Sequence[Part], start: int, end: int, weight: float, depth: int
    ) -> None:
        if not parts:
            self._steps[start].append(Step(end, weight=weight))
        for place, part in enumerate(parts, 1):
            after = end if place == len(parts) else self._node()
            self._expand(part, start, after, weight, depth)
            start, weight = after, 0.0

    def _say(self, token: Spoken, start: int, end: int, weight: float) -> None:
        if (label := self._index.find(token.text)) is not None:
            self._steps[start].append(Step(end, label, weight))
            return
        words = token.text.split()
        if len(words) < 2 or any(self._index.find(word) is None for word in words):
            raise LineError(token.line, self._unknown(token.text))
        self._chain([Spoken(word, token.line) for word in words], start, end, weight, 0)

    def _unknown(self, text: str) -> str:
        fault, folded = f"{text[:80]!r} is not a label of the model", text[:80].casefold()
        for label in self._labels:
            if " " in label and folded in label.casefold().split():
                return f'{fault}; a label of several words needs quotes: "{label}"'
        close = difflib.get_close_matches(folded, self._labels, 1)
        return f"{fault}; did you mean {close[0]!r}?" if close else fault

    def _refer(self, use: Reference, start: int, end: int, weight: float, depth: int) -> None:
        if use.name in {"NULL", "VOID"}:
            self._steps[start] += [Step(end, weight=weight)] if use.name == "NULL" else []
            return
        # A rule's name may be qualified by its grammar's.
        rule = self._rules.get(use.name) or self._rules.get(use.name.rpartition(".")[2])
        if rule is None:
            raise LineError(use.line, f"the rule <{use.name[:80]}> is not defined")
        # Uses that end at one node share one copy. Right recursion is just such a use.
        entries = self._entries.setdefault(rule.name, {})
        if end not in entries:
            if any(rule is outer for outer in self._inside):
                raise LineError(
                    use.line,
                    f"<{rule.name}> can refer to itself only as its last part, outside any tag "
                    "or repeat; a finite graph cannot hold other recursion",
                )
            entries[end] = self._node()
            self._inside.append(rule)
            self._expand(rule.body, entries[end], end, 0.0, depth)
            self._inside.pop()
        self._steps[start].append(Step(entries[end], weight=weight))

"""Parse the text of a JSGF grammar into rules."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from harken.errors import HarkenError

_SYNTAX = r"""
    start: _HEADER? ("grammar" _NAME ";")? (rule | imported)*
    imported: "import" RULE ";"
    rule: [PUBLIC] RULE "=" choice ";"
    choice: option ("|" option)*
    option: [WEIGHT] item+
    ?item: WORD -> word | QUOTED -> quoted | RULE -> reference
        | "(" choice ")" | "[" choice "]" -> optional
        | item "*" -> star | item "+" -> plus | item TAG -> tagged

    PUBLIC: "public"
    _HEADER: /#JSGF[^;\n]*;/i
    _NAME: /[^\s;<\/]+/
    RULE: /<[^\s<>]+>/
    WORD: /[^\s;=|*+<>()\[\]{}\/"“”„\u200e\u200f]+/
    QUOTED: /"(?:[^"\\\n]|\\.)*"|[“„][^“”\n]*[“”]/
    TAG: /\{(?:[^}\\]|\\[\s\S])*\}/
    WEIGHT: /\/[^\/*\n][^\/\n]*\//
    %ignore /[\s\u200e\u200f]+/
    %ignore /\/\/[^\n]*|\/\*[\s\S]*?\*\//
"""
_HINTS = {
    "=": "is a ; missing before it?",
    '"': "is a quote left open?",
    "{": "is a tag left open?",
    "/": "is a weight or a comment left open?",
}


@dataclass(frozen=True)
class Spoken:
    """A token: a word, or the text between quotes."""

    text: str
    line: int


@dataclass(frozen=True)
class Reference:
    """The use of a rule."""

    name: str
    line: int


@dataclass(frozen=True)
class Choice:
    """Alternatives, each a log weight of at most 0 and a run of parts, which may be empty."""

    options: tuple[tuple[float, tuple["Part", ...]], ...]


@dataclass(frozen=True)
class Repeat:
    """A part said once or more."""

    part: "Part"


@dataclass(frozen=True)
class Tagged:
    """A part with a tag."""

    part: "Part"
    tag: str


Part = Spoken | Reference | Choice | Repeat | Tagged


@dataclass(frozen=True)
class Rule:
    """A definition."""

    name: str
    line: int
    is_public: bool
    body: Choice


class LineError(HarkenError):
    """A fault in a grammar, for the caller to put the file's name before."""

    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def parse_rules(text: str) -> list[Rule]:
    """The rules in order. The header and the grammar's name may be left out."""
    try:
        rules: Any = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise _unexpected(error.line, error.char) from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise LineError(error.line, "ends too soon; is a ; or a bracket missing?") from None
        raise _unexpected(error.line, error.token) from None
    return list(rules)


def _unexpected(line: int, text: str) -> LineError:
    hint = f"; {_HINTS[text[0]]}" if text[0] in _HINTS else ""
    return LineError(line, f"syntax error at {text[:40]!r}{hint}")


@cache
def _parser() -> Lark:
    return Lark(_SYNTAX, parser="lalr", transformer=_Parts())


def _inside(token: Token) -> str:
    """The text between a token's two delimiters, in NFC."""
    return unicodedata.normalize("NFC", token[1:-1])


def _unescaped(token: Token) -> str:
    return re.sub(r'\\([\\"}])', r"\1", _inside(token))


def _weight(token: Token) -> float:
    text = token[1:-1].strip()
    if re.fullmatch(r"\+?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?[fFdD]?", text):
        weight = float(text.rstrip("fFdD"))
        if math.isfinite(weight):
            return weight
    raise LineError(token.line, f"a weight must be a number such as 2 or 0.5, not {text[:40]!r}")


@v_args(inline=True)
class _Parts(Transformer[Token, tuple[Rule, ...]]):
    """Builds the records while the parser runs, so deep nesting needs no recursion here."""

    def start(self, *rules: Rule) -> tuple[Rule, ...]:
        return rules

    def imported(self, name: Token) -> None:
        raise LineError(name.line, f"cannot import {name}; copy its rules into this file")

    def rule(self, public: Token | None, name: Token, body: Choice) -> Rule:
        return Rule(_inside(name), name.line or 0, public is not None, body)

    def choice(self, *options: tuple[Token | None, tuple[Part, ...]]) -> Choice:
        written = [weight for weight, _ in options if weight is not None]
        if not written:
            return Choice(tuple((0.0, parts) for _, parts in options))
        if len(written) < len(options):
            raise LineError(written[0].line, "if one alternative has a weight, all need one")
        logs = [math.log(weight) if weight else -math.inf for weight in map(_weight, written)]
        if (largest := max(logs)) == -math.inf:
            raise LineError(written[0].line, "at least one weight must be more than 0")
        return Choice(tuple((log - largest, o[1]) for log, o in zip(logs, options, strict=True)))

    def option(self, weight: Token | None, *parts: Part) -> tuple[Token | None, tuple[Part, ...]]:
        return weight, parts

    def word(self, token: Token) -> Spoken:
        return Spoken(str(token), token.line or 0)

    def quoted(self, token: Token) -> Spoken:
        return Spoken(_unescaped(token), token.line or 0)

    def reference(self, token: Token) -> Reference:
        return Reference(_inside(token), token.line or 0)

    def optional(self, choice: Choice) -> Choice:
        return Choice((*choice.options, (0.0, ())))

    def plus(self, part: Part) -> Repeat:
        return Repeat(part)

    def star(self, part: Part) -> Choice:
        return Choice(((0.0, (Repeat(part),)), (0.0, ())))

    def tagged(self, part: Part, tag: Token) -> Tagged:
        return Tagged(part, _unescaped(tag).strip())

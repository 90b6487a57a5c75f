import contextlib
import itertools
import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harken import HarkenError
from harken.decode.jsgf import MAX_GRAMMAR_BYTES, load_grammar

LABELS = ("a", "b", "c", "zoom in", "įjunk", 'say "hi"', "public", "US", "us")
LIGHTS = """#JSGF V1.0 UTF-8 en;
/** A doc comment; with <marks> = in it. */
grammar com.example.lights;  // to the line's end
public <switch> = [c] <lights.state> {state} (a {room=hall} | b {room = big \\} one});
public <zoom> = "zoom in"+ {steps};
<state> = /3/ įjunk | /1f/ public;
"""


def rule(body):
    return load_grammar(f"public <s> = {body};", LABELS)


def sentences(grammar, longest=4):
    runs = (run for n in range(longest + 1) for run in itertools.product("abc", repeat=n))
    return {"".join(run) for run in runs if grammar.accepts(run)}


def weight(grammar, words):
    arcs = {(arc.source, LABELS[arc.label]): arc for arc in grammar.graph.arcs}
    node, total = 0, 0
    for word in words:
        node, total = arcs[node, word].target, total + arcs[node, word].weight
    return total


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a b | c", "ab c"),
        ("a (b | c)", "ab ac"),
        ("a [b] c", "ac abc"),
        ("a b*", "a ab abb abbb"),
        ("(a b)+", "ab abab"),
        ("a <NULL> b | c <VOID>", "ab"),
        ("/0/ a | /3.14e3/ b", "b"),
        ("a | b <s>", "a ba bba bbba"),
        ("a [<t>]; <t> = b <s>", "a aba"),
        ("<t> c; <t> = a [<t>]", "ac aac aaac"),
        ('A "a  B"', "aab"),
    ],
)
def test_sentences(body, expected):
    assert sentences(rule(body)) == set(expected.split())


def test_tags_become_slots():
    grammar = load_grammar(LIGHTS, LABELS)
    assert grammar.interpret(["c", "įjunk", "b"]) == (
        ("state", "room = big } one"),
        {"state": "įjunk", "room": "big } one"},
    )
    assert grammar.interpret(["zoom in"] * 2)[1] == {"steps": "zoom in zoom in"}
    assert grammar.interpret(["c", "unknown"]) == ((), {})


def test_tags_nest_and_follow_the_heaviest_parse():
    assert rule("(a {x} b) {y} {z}").interpret("ab")[1] == {"x": "a", "y": "a b", "z": "a b"}
    assert rule("/1/ a {light} | /2/ a {heavy}").interpret("a")[0] == ("heavy",)
    assert rule("a {first} | a {second}").interpret("a")[0] == ("first",)


def test_weights_are_relative_to_the_largest():
    grammar = rule("/8/ a b | /2/ a c | /4/ (/1/ b | /10/ c)")
    for words, share in [("ab", 1), ("ac", 0.25), ("b", 0.05), ("c", 0.5)]:
        assert weight(grammar, words) == pytest.approx(math.log(share), abs=0.05)


def test_words_match_in_nfc_and_in_any_clear_case():
    grammar = rule('I\u0328JUNK "say \\"hi\\"" “Zoom In” US us')
    assert grammar.accepts(["įjunk", 'say "hi"', "zoom in", "US", "us"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <s> = a\n | ijunk;", "line 3: 'ijunk' is not a label.*'įjunk'"),
        ("public <s> = zoom in;", 'line 2: .*needs quotes: "zoom in"'),
        ("public <s> = Us;", "line 2: 'Us' is not"),
        ("public <s> = a;\n<unused> = d;", "line 3: 'd' is not"),
        ("public <s> = <t>;", "line 2: the rule <t> is not defined"),
        ("public <s> = a\npublic <t> = b;", "line 3: .*; missing"),
        ("public <s> = (a | b;", "line 2: syntax error at ';'"),
        ("public <s> = a | | b;", r"line 2: syntax error at '\|'"),
        ("public <s> = a", "line 2: ends too soon"),
        ("public <s> = a {b;", "line 2: .*tag left open"),
        ("public <s> = <s> a | b;", "line 2: .*recursion"),
        ("public <s> = a <t> b | c;\n<t> = <s>;", "line 3: .*recursion"),
        ("public <s> = (a <s>)*;", "line 2: .*recursion"),
        ("public <s> = /1/ a | b;", "line 2: .*all need one"),
        ("public <s> = /-1/ a | /1/ b;", "line 2: a weight must be"),
        ("public <s> = /1e999/ a | /1/ b;", "line 2: a weight must be"),
        ("public <s> = /0/ a;", "line 2: .*more than 0"),
        ("public <s> = a;\n<s> = b;", "line 3: .*already defined on line 2"),
        ("<NULL> = a;", "line 2: .*built in"),
        ("import <other.*>;", "line 2: cannot import"),
        ("<s> = a;", "no public rule"),
        ("public <s> = a <s>;", "no sentence"),
        (f"public <s> = {'(' * 5000}a{')' * 5000};", "line 2: nests deeper"),
        (f"public <s> = a{'+' * 5000};", "line 2: nests deeper"),
        ("public " + "".join(f"<r{i}> = <r{i + 1}>;" for i in range(999)), "nests deeper"),
        ("/" * MAX_GRAMMAR_BYTES, "limit of 4 MB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_names_the_file_and_the_line(tmp_path, text, message):
    path = tmp_path / "my.gram"
    path.write_text(f"#JSGF V1.0;\n{text}", encoding="utf-8")
    with pytest.raises(HarkenError, match=rf"my\.gram.*{message}"):
        load_grammar(path, LABELS)


def test_a_small_text_cannot_grow_without_bound(monkeypatch):
    monkeypatch.setattr("harken.decode.jsgf.MAX_PARTS", 5000)
    monkeypatch.setattr("harken.decode.grammar.MAX_ARCS", 5000)
    doubling = "".join(f"<r{i}> = <r{i + 1}> <r{i + 1}>;" for i in range(60))
    for body in (f"<r0>; {doubling} <r60> = a", "(a | b)* a" + " (a | b)" * 40):
        with pytest.raises(HarkenError, match="too large"):
            rule(body)


def test_phrases_share_their_beginnings_and_endings():
    labels = tuple("0123456789")
    phrases = " | ".join(" ".join(f"{number:04}") for number in range(10_000))
    assert len(load_grammar(f"public <pin> = {phrases};", labels).graph.arcs) == 40


def test_a_file_is_compiled_again_only_when_it_changes(tmp_path):
    path = tmp_path / "my.gram"
    path.write_text("public <s> = a;\r\n", encoding="utf-8-sig")
    first = load_grammar(path, LABELS)
    assert load_grammar(str(path), list(LABELS)) is first is load_grammar(first, LABELS)
    path.write_text("public <s> = b;")
    assert sentences(load_grammar(path, LABELS)) == {"b"}
    with pytest.raises(HarkenError, match="other labels"):
        load_grammar(first, ("a",))


def combined(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda p: (f"{p[0][0]} {p[1][0]}", p[0][1] + p[1][1])),
        pairs.map(lambda p: (f"(/1/ {p[0][0]} | /3/ {p[1][0]})", f"({p[0][1]}|{p[1][1]})")),
        parts.map(lambda p: (f"[{p[0]}]", f"({p[1]})?")),
        parts.map(lambda p: (f"({p[0]})*", f"({p[1]})*")),
        parts.map(lambda p: (f"({p[0]})+ {{tag}}", f"({p[1]})+")),
    )


@settings(max_examples=150)
@given(st.recursive(st.sampled_from("abc").map(lambda w: (w, w)), combined, max_leaves=6))
def test_a_grammar_accepts_what_its_regular_expression_does(pair):
    body, pattern = pair
    grammar = rule(f"({body}) {{all}}")
    expected = {run for run in sentences(rule("(a | b | c)*")) if re.fullmatch(pattern, run)}
    assert sentences(grammar) == expected
    assert all(grammar.interpret(run)[1]["all"] == " ".join(run) for run in expected)
    assert all(arc.target != 0 for arc in grammar.graph.arcs)


@settings(max_examples=300)
@given(
    st.integers(0, len(LIGHTS)), st.integers(0, 5), st.text('<>()[]{}|*+;=/"\\\n0a ', max_size=4)
)
def test_a_damaged_grammar_gives_a_grammar_or_our_error(place, cut, junk):
    with contextlib.suppress(HarkenError):
        assert load_grammar(LIGHTS[:place] + junk + LIGHTS[place + cut :], LABELS).graph.arcs

import json
import sys

import pytest

from harken import HarkenError, Result, Word
from harken.listening import control
from harken.listening.actions import Actions, read_actions
from harken.listening.control import Controller

LABELS = ["café", "lights on", "sleep", "wake up"]
PYTHON = json.dumps(sys.executable)


def read(tmp_path, text):
    path = tmp_path / "actions.toml"
    path.write_text(text, encoding="utf-8")
    return read_actions(path, LABELS)


def said(*labels, tags=()):
    return Result(tuple(Word(label, 0, 1, 1) for label in labels), tags)


def test_labels_as_people_type_them(tmp_path):
    text = f'\ufeffwake = "Wake  Up"\r\n[actions]\r\n"CAFE\u0301" = [{PYTHON}, "a b"]\r\n'
    assert read(tmp_path, text) == Actions({"café": (sys.executable, "a b")}, wake={"wake up"})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a script with no suffix")
def test_a_program_is_found_beside_the_file(tmp_path):
    (tmp_path / "lamp").touch(mode=0o755)
    actions = read(tmp_path, 'actions."lights on" = ["./lamp"]')
    assert actions.commands == {"lights on": (str(tmp_path / "lamp"),)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[actions]\nlights on = []", "line 2"),
        ('[actions]\n"light on" = ["x"]', "'light on' is not a label.*lights on"),
        ('[actions]\n"lights on" = "echo a | b"', "needs a list"),
        ('[actions]\n"lights on" = ["no-such-program-here"]', "not found"),
        (f'[actions]\n"café" = [{PYTHON}]\n"Café" = [{PYTHON}]', "two actions"),
        ('[actions]\nwake = "wake up"', "must come before"),
        ('"lights on" = ["x"]', r"under a line that says \[actions\]"),
        ('sleep = "sleep"', "sleep for ever"),
        ("", "no actions"),
        ("wake = 3", "must be a label"),
        ('start_asleep = "no"', "true or false"),
        pytest.param("a = " + "[" * 100_000, "nested", id="deep"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(HarkenError, match=rf"actions\.toml: .*{cause}"):
        read(tmp_path, text)


def test_sleep_and_wake_take_effect_word_by_word():
    controller = Controller(Actions({}, {"sleep"}, {"wake up"}), warn=print)
    assert controller.admit(said("a", "sleep", "b")).text == "a sleep"
    assert controller.admit(said("c", "sleep", tags=("t",))) is None
    assert controller.admit(said("d", "wake up", "e")).text == "wake up e"


def test_one_label_can_toggle():
    controller = Controller(Actions({}, {"x"}, {"x"}, start_asleep=True), warn=print)
    assert controller.admit(said("a", "x", "b", "x", "c")).text == "x b x"


def test_failures_are_reported_and_programs_are_limited(monkeypatch):
    monkeypatch.setattr(control, "HEAD_START_SECONDS", 30)
    commands = {"a": (sys.executable, "-c", "raise SystemExit(3)"), "b": ("/no/such/program",)}
    warnings = []
    controller = Controller(Actions(commands), warn=warnings.append)
    controller.act(said("a", tags=("a", "b")))
    monkeypatch.setattr(control, "MAX_RUNNING", 0)
    controller.act(said("a"))
    for warning, cause in zip(warnings, ["status 3", "did not start", "skipped"], strict=True):
        assert cause in warning

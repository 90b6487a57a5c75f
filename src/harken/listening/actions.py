"""The actions file: which program each label runs, and which labels sleep and wake."""

import os
import shutil
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from harken.data.clip import clean_label
from harken.decode.grammar import Grammar
from harken.errors import HarkenError
from harken.files import read_text

MAX_BYTES = 1 << 20
Command = tuple[str, ...]


@dataclass(frozen=True)
class Actions:
    """Keys are labels of the model or tags of the grammar."""

    commands: Mapping[str, Command]
    sleep: frozenset[str] = frozenset()
    wake: frozenset[str] = frozenset()
    start_asleep: bool = False


def triggers(labels: Collection[str], grammar: Grammar | None) -> set[str]:
    """All that an action can be set on: the labels, and the grammar's tags."""
    steps = grammar.steps if grammar else ()
    return {*labels, *(step.tag for leaving in steps for step in leaving if step.tag)}


def read_actions(path: Path, names: Collection[str]) -> Actions:
    """Read a TOML file, whose every key must be one of names and every program must exist."""
    text = read_text(path, max_bytes=MAX_BYTES)
    try:
        return _parse(tomllib.loads(text), names, path.parent)
    except tomllib.TOMLDecodeError as error:
        raise HarkenError(
            f'{path}: {error}; a line should look like "lights on" = ["program", "argument"]'
        ) from error
    except RecursionError:
        raise HarkenError(f"{path}: is nested too deeply") from None
    except ValueError as error:
        raise HarkenError(f"{path}: {error}") from error


def _parse(table: dict[str, object], names: Collection[str], folder: Path) -> Actions:
    sleep, wake = (_names(table.pop(key, []), key, names) for key in ("sleep", "wake"))
    start_asleep, listed = table.pop("start_asleep", False), table.pop("actions", {})
    if table or not isinstance(listed, dict):
        key = next(iter(table), "actions")
        raise ValueError(f"{key!r} is not a setting; programs go under a line that says [actions]")
    if not isinstance(start_asleep, bool):
        raise ValueError("start_asleep must be true or false")
    if (sleep or start_asleep) and not wake:
        raise ValueError("it could sleep for ever; name a label in wake")
    commands: dict[str, Command] = {}
    for key, command in listed.items():
        if key in ("sleep", "wake", "start_asleep") and key not in names:
            raise ValueError(f"{key} must come before the line that says [actions]")
        if (name := _known(key, names)) in commands:
            raise ValueError(f"{name!r} has two actions")
        commands[name] = _command(key, command, folder)
    if not commands and not wake:
        raise ValueError("holds no actions; list them under a line that says [actions]")
    return Actions(commands, sleep, wake, start_asleep)


def _names(value: object, key: str, names: Collection[str]) -> frozenset[str]:
    listed = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in listed):
        raise ValueError(f"{key} must be a label or a list of labels")
    return frozenset(_known(str(name), names) for name in listed)


def _known(typed: str, names: Collection[str]) -> str:
    typed = clean_label(typed)
    alike = [name for name in names if name.casefold() == typed.casefold()]
    if typed not in names and len(alike) != 1:
        raise ValueError(f"{typed!r} is not a label or tag; there are: {', '.join(sorted(names))}")
    return typed if typed in names else alike[0]


def _command(key: str, value: object, folder: Path) -> Command:
    parts = value if isinstance(value, list) else []
    if not parts or not all(isinstance(part, str) and "\0" not in part for part in parts):
        raise ValueError(f'{key!r} needs a list of text, such as ["program", "argument"]')
    program = os.path.expanduser(parts[0])  # noqa: PTH111 (Path would drop a leading "./")
    is_path = Path(program).name != program
    found = shutil.which(folder.absolute() / program if is_path else program)
    if found is None:
        raise ValueError(f"{key!r} runs {parts[0]!r}, which was not found or is not a program")
    return (str(found), *parts[1:])

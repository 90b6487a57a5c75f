import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from harken.cli.main import main
from tests import tone_method


class Done(NamedTuple):
    code: int
    out: list[str]
    err: list[str]


@pytest.fixture
def harken(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["harken", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return Done(ended.value.code, out.splitlines(), err.splitlines())

    return run


@pytest.fixture
def tones(monkeypatch, tmp_path):
    """The path of a model that hears the tones "on" and "off"."""
    tone_method.install(monkeypatch.setitem)
    tone_method.model("on", "off").save(tmp_path / "m.harken")
    return tmp_path / "m.harken"


@pytest.fixture
def spawn():
    """Start the command line with the tone method, as a process of its own."""
    code = (
        "from tests import tone_method as t; t.install(); from harken.cli.main import main; main()"
    )

    def start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options):
        command = [sys.executable, "-c", code, *map(str, arguments)]
        root = Path(__file__).parents[2]
        return subprocess.Popen(command, cwd=root, stdout=stdout, stderr=stderr, **options)

    return start

"""The code blocks of docs/export.md, run as they stand on the synthetic demo recordings."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import harken
from harken.audio.read import read_audio
from harken.audio.write import write_wav
from harken.cli.demo import RECORDINGS

GUIDE = (Path(__file__).parents[1] / "docs" / "export.md").read_text(encoding="utf-8")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LABELS = {"lights on": "lights on", "open the door": "افتح الباب"}
pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")


def block(language, holding=""):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)
    (found,) = (code for code in blocks if holding in code)
    return found


def run(folder, *command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYTHONUTF8": "1"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def each_clip(folder, rate):
    """Put an untaught voice's clip of each label at clip.wav in turn, and yield the label."""
    for name, label in LABELS.items():
        source = RECORDINGS / "commands" / "test" / name / "synthetic-1.opus"
        write_wav(folder / "clip.wav", read_audio(source, rate), rate)
        yield label


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, takes = tmp_path_factory.mktemp("export"), tmp_path_factory.mktemp("takes")
    for name, label in LABELS.items():
        shutil.copytree(RECORDINGS / "commands" / "train" / name, takes / label)
    harken.train(takes, encoder="tiny").save(folder / "commands.harken")
    run(folder, "sh", "-ec", block("sh", "harken export"))
    return folder


@pytest.fixture
def address(folder):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_python_example_names_each_clip(folder):
    for label in each_clip(folder, 16_000):
        assert run(folder, sys.executable, "-c", block("python")) == f"{label}\n"


def test_the_python_example_refuses_a_clip_at_another_rate(folder):
    next(each_clip(folder, 44_100))
    with pytest.raises(AssertionError, match="must be mono, 16-bit and 16000 Hz"):
        run(folder, sys.executable, "-c", block("python"))


@pytest.mark.skipif(not (CHROMIUM and shutil.which("npm")), reason="needs chromium and npm")
def test_the_page_names_each_clip(folder, address):
    playwright = pytest.importorskip("playwright.sync_api")
    run(folder, "sh", "-ec", block("sh", "npm install"))
    (folder / "index.html").write_text(block("html"), encoding="utf-8")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        for label in each_clip(folder, 44_100):
            with browser.new_page() as page:
                page.on("pageerror", print)
                page.goto(address)
                playwright.expect(page.locator("body")).to_have_text(label, timeout=60_000)

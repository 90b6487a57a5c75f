"""Kill the real commands at random moments, and look at what is left on disk."""

import random
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import numpy as np

import harken
from harken.audio.write import wav_bytes
from harken.cli.demo import RECORDINGS
from harken.data.folders import read_label_folders

HARKEN = [sys.executable, "-c", "from harken.cli.main import main; main()"]
LABELS = ("on", "off")
RATE = 48_000


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([*HARKEN, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def studio(root):
    # With no such encoder training fails at once, which leaves the time to the takes.
    options = ["--port", "0", "--no-browser", "--encoder", root / "no encoder"]
    with running("studio", root, *options, stderr=subprocess.PIPE, encoding="utf-8") as process:
        address = re.search(r"http://\S+", process.stderr.readline())[0]
        with httpx.Client(base_url=f"{address}api/", trust_env=False, timeout=30) as client:
            yield process, client


def sizes(folder):
    """The size of each file in the folder that is there long enough to be measured."""
    found = {}
    for path in folder.iterdir():
        with suppress(FileNotFoundError):
            found[path] = path.stat().st_size
    return found


def kill_in_a_write(process, folder, *, least_bytes):
    """Kill as soon as a file in the folder is new or has another size."""
    before = sizes(folder)
    while process.poll() is None:
        now = sizes(folder).items()
        if any(size != before.get(path) and size >= least_bytes for path, size in now):
            process.kill()
            return
        time.sleep(1e-4)


class User:
    """Changes takes at random, and knows where each may be: under a label, binned or nowhere."""

    def __init__(self, root, rng):
        self.root, self.rng, self.places, self.done = root, rng, {}, []

    def shown(self, state):
        """The key of each take on the page, by its bytes."""
        keys = [take["key"] for command in state["commands"] for take in command["takes"]]
        takes = {(self.root / key).read_bytes(): key for key in keys}
        assert len(takes) == len(keys), "a take is there twice"
        return takes

    def change(self, client, takes):
        method = self.rng.choice(["POST", "POST", "PATCH", "DELETE"]) if takes else "POST"
        place = ".bin" if method == "DELETE" else self.rng.choice(LABELS)
        if method == "POST":
            noise = np.random.default_rng(len(self.places)).uniform(-0.5, 0.5, 2 * RATE)
            take = wav_bytes(noise, RATE)
            request = {"content": take, "params": {"to": place, "cut": "none"}}
        else:
            take = self.rng.choice(list(takes))
            request = {"params": {"key": takes[take], "to": place}}
        self.places.setdefault(take, {None}).add(place)
        answer = client.request(method, "takes", **request).raise_for_status()
        self.places[take] = {place}
        self.done.append(method)
        return self.shown(answer.json())

    def check(self, client):
        """Each take is whole and where it may be, and nothing else is shown or learned from."""
        takes = self.shown(client.get("state").json())
        learned = {clip.path for clip in read_label_folders(self.root)}
        assert learned == {self.root / key for key in takes.values()}
        found = {path.read_bytes(): ".bin" for path in self.root.glob(".bin/**/*.wav")}
        found |= {take: key.partition("/")[0] for take, key in takes.items()}
        assert [place for take, place in found.items() if take not in self.places] == []
        for take, allowed in self.places.items():
            place = found.get(take)
            assert place in allowed
            self.places[take] = {place}
        return takes


def test_a_killed_studio_keeps_every_acknowledged_take_whole(tmp_path):
    user, moments = User(tmp_path, random.Random(0)), random.Random(1)
    for label in LABELS:
        (tmp_path / label).mkdir()
    for life in range(3):
        with studio(tmp_path) as (process, client):
            takes = user.check(client)
            for _ in range(5):
                takes = user.change(client, takes)
            # A write is too short for chance to find, so every other kill is aimed at one.
            killer = (
                threading.Timer(moments.uniform(0, 0.3), process.kill)
                if life % 2
                else threading.Thread(
                    target=kill_in_a_write,
                    args=[process, tmp_path / "on"],
                    kwargs={"least_bytes": 0},
                )
            )
            killer.start()
            with suppress(httpx.TransportError):
                while True:
                    takes = user.change(client, takes)
            killer.join()
    with studio(tmp_path) as (_, client):
        user.check(client)
    assert set(user.done) == {"POST", "PATCH", "DELETE"}


def test_training_killed_while_it_saves_leaves_a_whole_model(tmp_path):
    takes, path = tmp_path / "takes", tmp_path / "models" / "commands.harken"
    (takes / "new").mkdir(parents=True)
    shutil.copy(RECORDINGS / "commands/train/lights on/synthetic-1.opus", takes / "new")
    path.parent.mkdir()
    path.write_bytes(old := b"the old model")
    with running("train", takes, "-o", path, "--encoder", "tiny") as process:
        # The check that the folder can be written makes a file of one byte.
        kill_in_a_write(process, path.parent, least_bytes=2)
    assert [*path.parent.glob(".*.partial")] or path.read_bytes() != old, "it never began to save"
    if path.read_bytes() != old:
        assert list(harken.load(path).labels) == ["new"]

"""The time from a new take to a ready model in `harken studio`, with ten commands.

    python benchmarks/studio.py --data CORPORA

The studio is its own process, and is asked over HTTP on loopback, as its page asks it. The
commands are one speaker's Arabic digits, five takes each.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from harken.data.clip import Clip
from harken.data.layouts import read_data


@contextmanager
def studio(folder: Path, encoder: str | None) -> Iterator[httpx.Client]:
    """Run `harken studio` on a free port."""
    command = [sys.executable, "-c", "from harken.cli.main import main; main()", "studio", folder]
    command += ["--port", "0", *(["--encoder", encoder] if encoder else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            address = next((word for word in line.split() if word.startswith("http://")), None)
            if address is None:
                raise SystemExit(line)
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def wait_until_ready(client: httpx.Client) -> None:
    """Follow the training to its end."""
    while (state := client.get("api/state", params={"wait": True}).json())["training"]:
        pass
    if not state["ready"]:
        raise SystemExit(state["error"])


def add_take(client: httpx.Client, clip: Clip) -> tuple[float, float]:
    """Seconds until the take is on disk, and until a model has learned it."""
    audio, started = clip.path.read_bytes(), time.perf_counter()
    client.post("api/takes", params={"to": clip.label}, content=audio).raise_for_status()
    saved = time.perf_counter() - started
    wait_until_ready(client)
    return saved, time.perf_counter() - started


def main() -> None:
    """Open a project, add takes one at a time and print the table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True, help="the unpacked corpora")
    parser.add_argument("--encoder", help="as for harken train")
    parser.add_argument("--takes", type=int, default=10, help="how many new takes, at most 10")
    options = parser.parse_args()

    clips = read_data(options.data / "arabic_commands")
    own = [clip for clip in clips if clip.speaker == clips[0].speaker]
    by_label = {label: [c for c in own if c.label == label] for label in {c.label for c in own}}
    chosen = [takes for _, takes in sorted(by_label.items()) if len(takes) > 5][:10]
    with tempfile.TemporaryDirectory() as folder:
        for takes in chosen:
            (label_folder := Path(folder, takes[0].label)).mkdir()
            for take in takes[:5]:
                shutil.copy(take.path, label_folder)
        started = time.perf_counter()
        with studio(Path(folder), options.encoder) as client:
            wait_until_ready(client)
            opened = time.perf_counter() - started
            times = [add_take(client, takes[5]) for takes in chosen[: options.takes]]

    saved, ready = zip(*times, strict=True)
    print(f"| With {len(chosen)} commands | Times | Median s | Slowest s |\n|---|---|---|---|")
    for name, seconds in [
        ("Start to first model", [opened]),
        ("New take to on disk", saved),
        ("New take to ready model", ready),
    ]:
        print(
            f"| {name} | {len(seconds)} | {statistics.median(seconds):.2f} | {max(seconds):.2f} |"
        )


if __name__ == "__main__":
    main()

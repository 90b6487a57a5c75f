"""How fast `harken serve` answers, and how many live streams it carries.

    python benchmarks/serve.py --data CORPORA

The server is its own process, on loopback, and shares the cores with the clients. It has ten
Arabic commands and hears English talk or a quiet room. Lag is the time for a ping, sent behind
the audio, to come back. Server CPU is read from /proc, so this needs Linux.
"""

import argparse
import asyncio
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.event import Eventable, async_read_event, write_event
from wyoming.ping import Ping, Pong
from wyoming.wake import Detect

import harken
from harken.audio.read import read_audio
from harken.audio.samples import Samples
from harken.data.layouts import read_data
from harken.serve.limits import MAX_CLIENTS

RATE = 16_000
HOST = "127.0.0.1"
LONGEST_LAG_SECONDS = 0.4


@dataclass(frozen=True)
class Served:
    """A running server."""

    pid: int
    port: int

    def cpu_seconds(self) -> float:
        """The CPU time of all its threads so far."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Load:
    """What so many live streams cost."""

    clients: int
    cpu_per_second: float
    median_lag: float
    high_lag: float


@contextmanager
def serving(model: Path) -> Iterator[Served]:
    """Run `harken serve` on a free port."""
    command = [sys.executable, "-c", "from harken.cli.main import main; main()", "serve", model]
    with subprocess.Popen([*command, "--uri", f"tcp://{HOST}:0"], stderr=subprocess.PIPE) as server:
        try:
            line = server.stderr.readline().decode()
            if "serving on" not in line:
                raise SystemExit(line)
            yield Served(server.pid, int(line.rpartition(":")[2]))
        finally:
            server.terminate()


def int16(samples: Samples) -> np.ndarray:
    """(samples,) audio as a microphone gives it."""
    return (np.clip(samples, -1, 1) * 32767).astype("<i2")


def wire(*messages: Eventable) -> bytes:
    """Events as they are sent. Encoding them ahead keeps the clients' own CPU small."""
    file = io.BytesIO()
    for message in messages:
        write_event(message.event(), file)
    return file.getvalue()


async def live(server: Served, audio: Samples, chunk_ms: int, clients: int, seconds: int) -> Load:
    """Send audio in real time, each client from its own place in it and on its own beat."""
    pieces = int16(audio[: len(audio) // RATE // 2 * RATE * 2]).reshape(-1, RATE * chunk_ms // 1000)
    chunks = [wire(AudioChunk(RATE, 2, 1, piece.tobytes())) for piece in pieces]
    links = [await asyncio.open_connection(HOST, server.port) for _ in range(clients)]
    ticks, ping_every = seconds * 1000 // chunk_ms, 1000 // chunk_ms
    lags: list[float] = []

    async def collect(reader: asyncio.StreamReader) -> None:
        while (event := await async_read_event(reader)) and event.data.get("text") != "end":
            if Pong.is_type(event.type):
                lags.append(time.monotonic() - float(event.data["text"]))

    collecting = asyncio.gather(*(collect(reader) for reader, _ in links))
    cpu, started = server.cpu_seconds(), time.monotonic()
    delays = [index * ping_every // clients for index in range(clients)]
    for tick in range(ticks + ping_every):
        due = started + tick * chunk_ms / 1000
        await asyncio.sleep(due - time.monotonic())
        ping = wire(Ping(str(due)))
        for index, (_, writer) in enumerate(links):
            if (step := tick - delays[index]) == 0:
                writer.write(wire(Detect(), AudioStart(RATE, 2, 1)))
            if 0 <= step < ticks:
                chunk = chunks[(index * len(chunks) // clients + step) % len(chunks)]
                # The pings drift against the model's own beat, so they meet every part of it.
                writer.write(chunk + ping if step % (ping_every - 1) == 0 else chunk)
    for _, writer in links:
        writer.write(wire(Ping("end")))
    await collecting
    cpu = server.cpu_seconds() - cpu
    for _, writer in links:
        writer.close()
    return Load(clients, cpu / clients / seconds, *np.percentile(lags, [50, 95]))


async def transcripts(server: Served, clip: Samples, clients: int) -> list[tuple[float, str]]:
    """Every client sends the whole clip at once; the seconds until its transcript, and the text."""

    async def ask(client: AsyncTcpClient) -> tuple[float, str]:
        started = time.monotonic()
        chunk = AudioChunk(RATE, 2, 1, int16(clip).tobytes())
        for message in (Transcribe(), AudioStart(RATE, 2, 1), chunk, AudioStop()):
            await client.write_event(message.event())
        text = Transcript.from_event(await client.read_event()).text
        return time.monotonic() - started, text

    async with AsyncExitStack() as stack:
        links = [AsyncTcpClient(HOST, server.port) for _ in range(clients)]
        return await asyncio.gather(*[ask(await stack.enter_async_context(c)) for c in links])


def most_streams(server: Served, audio: Samples, chunk_ms: int, seconds: int, most: int) -> Load:
    """The largest load whose 95th percentile of lag is under the limit, by bisection."""
    low, high, best = 0, most + 1, Load(0, np.nan, np.nan, np.nan)
    for _ in range(5):
        clients = (low + high + 1) // 2 if high - low > 1 else 0
        if not clients:
            break
        load = asyncio.run(live(server, audio, chunk_ms, clients, seconds))
        if load.high_lag <= LONGEST_LAG_SECONDS:
            low, best = clients, load
        else:
            high = clients
    return best


def peer_cpu_per_second(audio: Samples) -> float:
    """CPU seconds that openWakeWord, with one wake word, takes for a second in 80 ms chunks."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import openwakeword

    peer = openwakeword.Model(openwakeword.get_pretrained_model_paths()[:1])
    chunks = int16(audio[: 20 * RATE]).reshape(-1, 1280)
    peer.predict(chunks[0])
    started = time.process_time()
    for chunk in chunks:
        peer.predict(chunk)
    return (time.process_time() - started) / 20


def print_transcripts(server: Served, clip: Samples, label: str, most: int) -> None:
    """The table of times to a transcript."""
    print("| Clients at once | Right transcripts | Median ms | Slowest ms |\n|---|---|---|---|")
    for clients in (1, min(100, most)):
        times, texts = zip(*asyncio.run(transcripts(server, clip, clients)), strict=True)
        median, slowest = 1000 * np.median(times), 1000 * max(times)
        print(f"| {clients} | {texts.count(label)} | {median:.0f} | {slowest:.0f} |")


def print_live(server: Served, talk: Samples, seconds: int, most: int) -> None:
    """The table of live streams."""
    quiet = np.random.default_rng(0).normal(0, 1e-3, len(talk)).astype(np.float32)
    print("\n| Audio | Chunk ms | Live streams | CPU ms a second of audio | Median lag ms | 95% |")
    print("|---|---|---|---|---|---|")
    for name, audio, chunk_ms in [("talk", talk, 80), ("talk", talk, 10), ("quiet", quiet, 80)]:
        loads = [
            asyncio.run(live(server, audio, chunk_ms, n, seconds)) for n in (1, min(100, most))
        ]
        loads.append(most_streams(server, audio, chunk_ms, seconds, most))
        for load, note in zip(loads, ["", "", " (the most)"], strict=True):
            print(
                f"| {name} | {chunk_ms} | {load.clients}{note} | {1000 * load.cpu_per_second:.1f} "
                f"| {1000 * load.median_lag:.0f} | {1000 * load.high_lag:.0f} |",
                flush=True,
            )


def main() -> None:
    """Train a model, serve it and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data", type=Path, required=True, help="the unpacked corpora")
    parser.add_argument("--encoder", help="as for harken train")
    parser.add_argument("--seconds", type=int, default=6, help="the length of each trial")
    parser.add_argument("--most", type=int, default=MAX_CLIENTS, help="the most streams to try")
    options = parser.parse_args()

    clips = read_data(options.data / "arabic_commands")
    own = [clip for clip in clips if clip.speaker == clips[0].speaker]
    by_label = {label: [c for c in own if c.label == label] for label in {c.label for c in own}}
    chosen = [takes for _, takes in sorted(by_label.items()) if len(takes) > 5][:10]
    speech = [clip for clip in read_data(options.data / "librispeech") if clip.split == "test"]
    talk = np.concatenate([read_audio(clip.path, RATE) for clip in speech[::100]])
    takes = [take for takes in chosen for take in takes[:5]]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "commands.harken"
        harken.train(takes, language="ar", encoder=options.encoder).save(model)
        with serving(model) as server:
            unseen = chosen[0][5]
            print_transcripts(server, read_audio(unseen.path, RATE), unseen.label, options.most)
            print_live(server, talk, options.seconds, options.most)
    if find_spec("openwakeword"):
        cost, cores = peer_cpu_per_second(talk), len(os.sched_getaffinity(0))
        print(
            f"\nopenWakeWord takes {1000 * cost:.1f} ms a second with no server around it, "
            f"so {cores} cores would allow {cores / cost:.0f} streams."
        )


if __name__ == "__main__":
    main()

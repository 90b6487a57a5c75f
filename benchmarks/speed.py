"""Time every feature through Python, the command line, the server and the page.

    python -m benchmarks.speed --data CORPORA [--parts ...] [--encoders tiny base small]

CPU time counts all threads. Commands run as new processes, start-up included. It needs GNU time,
the packages that benchmarks.listening needs, and an idle Linux machine.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

import harken
from benchmarks.support import peers
from benchmarks.support.corpora import RATE, Corpora, audio, labels_of
from benchmarks.support.detection import CHUNK, listen
from benchmarks.support.run import options, print_table
from harken.audio.write import write_wav
from harken.data.clip import Clip
from harken.methods.fewshot.copies import forget_takes

HARKEN = Path(sys.executable).with_name("harken")


def timed(job: Callable[[], object]) -> list[str]:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return [f"{time.perf_counter() - wall:.2f}", f"{time.process_time() - cpu:.2f}", ""]


def command(*words: object, runs: int = 1, **environment: str) -> list[str]:
    """The wall seconds, CPU seconds and peak megabytes of the middle run."""
    figures = []
    for _ in range(runs):
        # GNU time forks from a small process, so the peak is the command's own and not this one's.
        line = ["/usr/bin/time", "-f", "%e %U %S %M", HARKEN, *map(str, words)]
        done = subprocess.run(
            line, env=os.environ | environment, capture_output=True, text=True, check=True
        )
        figures.append([float(figure) for figure in done.stderr.splitlines()[-1].split()])
    wall, user, system, kilobytes = sorted(figures)[runs // 2]
    return [f"{wall:.2f}", f"{user + system:.2f}", f"{kilobytes / 1024:.0f}"]


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@dataclass
class Bench:
    corpora: Corpora
    encoders: list[str]
    work: Path

    @cached_property
    def draw(self):
        return self.corpora.speaker_draw(self.corpora.arabic_speakers, 0)

    @cached_property
    def model(self) -> harken.Model:
        """Twenty commands, on the last of the encoders."""
        return harken.train(self.draw.takes, encoder=self.encoders[-1])

    @cached_property
    def saved(self) -> Path:
        self.model.save(self.work / "commands.harken")
        return self.work / "commands.harken"

    @cached_property
    def talk(self) -> np.ndarray:
        """Ten minutes: half English and half Czech."""
        return np.concatenate(
            [self.corpora.talk[name][0][: 300 * RATE] for name in ("English", "Czech")]
        )

    @cached_property
    def room(self) -> np.ndarray:
        """Ten minutes of hiss and hum, with a command every 100 s."""
        time_ = np.arange(600 * RATE) / RATE
        samples = np.random.default_rng(0).normal(0, 1e-3, len(time_)) + 2e-3 * np.sin(
            100 * np.pi * time_
        )
        for number, clip in enumerate(self.draw.trials[::40][:6]):
            samples[(50 + 100 * number) * RATE :][: len(audio(clip.path))] += audio(clip.path)
        return samples.astype(np.float32)

    def table(self, name: str, clips: list[Clip]) -> Path:
        rows = ["file_name,label", *(f"{clip.path.resolve()},{clip.label}" for clip in clips)]
        (self.work / f"{name}.csv").write_text("\n".join(rows))
        return self.work / f"{name}.csv"

    def streams(self) -> Iterator[list]:
        features, minute = peers.audio_features(), peers.pcm(self.talk[: 120 * RATE])
        chunks = [minute[start : start + CHUNK] for start in range(0, len(minute), CHUNK)]
        yield [
            "openWakeWord's embedding, 120 s in 80 ms chunks",
            *timed(lambda: list(map(features, chunks))),
        ]
        for encoder in self.encoders:
            model = harken.train(self.draw.takes, encoder=encoder)
            listen(model, self.talk[: 5 * RATE])
            for name, samples in {"talk": self.talk, "a quiet room": self.room}.items():
                yield [
                    f"Stream, {encoder}, 20 commands: 600 s of {name}",
                    *timed(lambda m=model, x=samples: listen(m, x)),
                ]

    def start(self) -> Iterator[list]:
        clip, fresh = (
            self.draw.trials[0].path,
            {name: str(self.work / name) for name in ("NUMBA_CACHE_DIR", "HARKEN_CACHE")},
        )
        yield ["`--help`", *command("--help", runs=5)]
        yield [
            "First `demo`: Numba's compile and the encoder's conversion",
            *command("demo", **fresh),
        ]
        yield ["Second `demo`", *command("demo", **fresh)]
        for encoder in self.encoders:
            saved = self.work / f"{encoder}.harken"
            table = self.table("commands", self.draw.takes)
            yield [
                f"`train`, {encoder}, 20 words x 5 takes",
                *command("train", table, "-o", saved, "--encoder", encoder, runs=3),
            ]
            name = f"`classify`, {encoder} ({saved.stat().st_size / 2**20:.0f} MB), one file"
            yield [name, *command("classify", saved, clip, runs=5)]
        yield ["`export`", *command("export", self.saved, "-o", self.work / "model.onnx")]

    def training(self) -> Iterator[list]:
        words = [
            c
            for c in self.corpora.read("speech_commands")
            if c.label in ("left", "right") and c.split == "train"
        ]
        tasks = {"1 label x 5 takes": self.draw.takes[:5], "20 labels x 5 takes": self.draw.takes}
        tasks["200 labels of two words x 5 takes"] = self.pairs()
        for count in (100, 1000):
            tasks[f"2 labels x {count:,} takes"] = words[:count] + words[-count:]
        _ = self.model
        for name, clips in tasks.items():
            forget_takes()
            yield [
                f"`harken.train`, {name}",
                *timed(lambda c=clips: harken.train(c, encoder=self.encoders[-1])),
            ]
        model = harken.train(tasks["200 labels of two words x 5 takes"], encoder=self.encoders[-1])
        yield ["Stream, 200 labels: 600 s of talk", *timed(lambda: listen(model, self.talk))]

    def pairs(self) -> list[Clip]:
        clips, takes = [], self.draw.takes
        for number, (a, b) in enumerate(itertools.product(range(20), range(10))):
            for take in range(5):
                first, second = audio(takes[5 * a + take].path), audio(takes[5 * b + take].path)
                clips.append(Clip(self.work / f"pairs/{number}-{take}.wav", label=f"pair {number}"))
                write_wav(clips[-1].path, np.concatenate([first[:-2400], second[2400:]]), RATE)
        return clips

    def files(self) -> Iterator[list]:
        clips = self.corpora.read("speech_commands")
        for count in (1000, 10_000):
            folder = self.work / f"{count} files"
            folder.mkdir()
            for number, clip in enumerate(clips[:count]):
                (folder / f"{number}.wav").symlink_to(clip.path.resolve())
            yield [f"`classify`, {count:,} files", *command("classify", self.saved, folder)]

    def long(self) -> Iterator[list]:
        yield [
            "openWakeWord's embedding, 600 s in batches",
            *timed(lambda: peers.embed_stream(self.talk)),
        ]
        for minutes in (1, 60, 600):
            with wave.open(str(self.work / "long.wav"), "wb") as file:
                file.setparams((1, 2, RATE, 0, "NONE", ""))
                for minute in range(minutes):
                    file.writeframes(
                        peers.pcm(self.talk[minute % 10 * 60 * RATE :][: 60 * RATE]).tobytes()
                    )
            yield [
                f"`recognize`, {minutes} min of talk",
                *command("recognize", self.saved, self.work / "long.wav"),
            ]

    def grammar(self) -> Iterator[list]:
        rng, labels = np.random.default_rng(0), labels_of(self.draw.takes)
        phrases = [" ".join(f'"{word}"' for word in rng.choice(labels, 4)) for _ in range(10_000)]
        text, model = (
            f"#JSGF V1.0; grammar large; public <phrase> = {' | '.join(phrases)};",
            self.model,
        )
        yield [
            "First stream with a grammar of 10,000 phrases",
            *timed(lambda: model.stream(grammar=text)),
        ]
        yield [
            "Stream with that grammar: 600 s of talk",
            *timed(lambda: listen(model, self.talk, grammar=text)),
        ]

    def day(self) -> Iterator[list]:
        """The same ten minutes, 144 times: each hour must give the same words and times."""
        stream, hours = self.model.stream(RATE), []

        def hour(number: int) -> None:
            words = (
                word for _ in range(6) for result in stream.feed(self.room) for word in result.words
            )
            hours.append([(word.text, round(word.start - 3600 * number, 3)) for word in words])

        for number in range(24):
            figures = timed(lambda n=number: hour(n))
            if number in (1, 23):
                same = len(set(hours[-1]) & set(hours[1]))
                name = f"Quiet hour {number + 1}: {len(hours[-1])} words, {same} as in hour 2"
                yield [name, *figures[:2], f"{resident_megabytes():.0f}"]


PARTS = ["streams", "start", "training", "files", "long", "grammar", "day"]
SCRIPTS = ["serve", "studio"]


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS + SCRIPTS, default=PARTS + SCRIPTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Corpora(arguments.data, arguments.half), arguments.encoders, Path(work))
        rows = (row for part in arguments.parts if part in PARTS for row in getattr(bench, part)())
        print_table(["What", "Wall, s", "CPU, s", "Peak, MB"], rows)
    for part in (part for part in arguments.parts if part in SCRIPTS):
        subprocess.run(
            [sys.executable, Path(__file__).with_name(f"{part}.py"), "--data", arguments.data],
            check=True,
        )


if __name__ == "__main__":
    main()

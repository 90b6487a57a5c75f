"""Misses, false alarms and delay at the default threshold, at 10 dB, from five takes a label.

    python -m benchmarks.listening --data CORPORA [--parts ...]

It needs Debian's fillets-ng-data-cs, asterisk-core-sounds-es-wav, asterisk-moh-opsound-wav
and espeak-ng.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

import harken
from benchmarks.support import peers
from benchmarks.support.corpora import TAKES, Corpora, audio, labels_of, pick
from benchmarks.support.detection import COLUMNS, Tally, listen
from benchmarks.support.run import options, print_table, remember_encodings
from harken.data.clip import Clip
from harken.methods.fewshot import proposer
from harken.methods.fewshot.encoder import STREAMED
from harken.metrics.events import match_events

NEAR_MISSES = {
    "alexa": ["Alex", "Alexis", "relax a", "electra", "a letter"],
    "computer": ["commuter", "compute", "pewter", "competitor", "recruiter"],
    "smart mirror": ["smart", "mirror", "smart meter", "small mirror", "start nearer"],
}
VOICES = ["en-us", "en-us+f3", "en-gb+m3", "en-gb-x-rp+f2", "en-us+m1", "en-gb+f4"]


def said(clips: list[Clip]) -> list:
    return [(clip.label, audio(clip.path)) for clip in clips]


def wake_draws(corpora: Corpora, draws: int) -> Iterator[tuple[list[Clip], list[Clip]]]:
    """Takes and trials of one word. The real wake words are kept for the test half."""
    if corpora.half == "tune":
        for number, word in enumerate(labels_of(corpora.arabic)):
            draw = corpora.speaker_draw([c for c in corpora.arabic if c.label == word], number)
            yield draw.takes, draw.trials[:: 1 + len(draw.trials) // 51]
        return
    clips = corpora.read("wake_words")
    for word in labels_of(clips):
        own = pick([clip for clip in clips if clip.label == word], 999, np.random.default_rng(0))
        for number in range(draws):
            yield own[number * TAKES : (number + 1) * TAKES], own[-200:]


def wake(corpora: Corpora, encoder: str, draws: int, *, with_peers: bool) -> Iterator[list]:
    ours, theirs, tuning = Tally(), Tally(), Corpora(corpora.data, "tune")
    for takes, trials in wake_draws(corpora, draws):
        model, stream = harken.train(takes, encoder=encoder), corpora.stream_of(said(trials))
        ours.hear(model, stream)
        ours.overhear(model, corpora)
        if with_peers:
            peaks = peers.wake_head(takes, [*tuning.talk["English"][:3], *tuning.noise])
            false = sorted(
                score for own in corpora.talk.values() for x in own for _, score in peaks(x)
            )
            fired = np.array(
                [
                    time
                    for time, score in peaks(stream[0])
                    if score > false[-1 - ours.false_alarms[-1]]
                ]
            )
            theirs.missed.append(
                sum(not ((fired > w.start) & (fired < w.end + 1)).any() for w in stream[1])
            )
            theirs.said.append(len(trials))
    yield [f"Wake words, {encoder}", *ours.cells()]
    if with_peers:
        yield ["Wake words, openWakeWord", *theirs.cells()[:2], "the same count", "", ""]


def commands(corpora: Corpora, encoder: str, draws: int, **_: bool) -> Iterator[list]:
    tally = Tally()
    for number in range(min(draws, 2)):
        draw = corpora.speaker_draw(
            corpora.arabic_speakers if corpora.half == "test" else corpora.arabic, number
        )
        model = harken.train(draw.takes, encoder=encoder)
        tally.hear(model, corpora.stream_of(said(pick(draw.trials, 300, np.random.default_rng(0)))))
        tally.overhear(model, corpora)
    yield [f"{len(model.labels)} Arabic commands, {encoder}", *tally.cells()]


def one_speaker(corpora: Corpora, encoder: str, draws: int, **_: bool) -> Iterator[list]:
    """Half of the digits are taught by one person, and heard through rooms."""
    digits = [clip for clip in corpora.arabic_speakers if clip.label in labels_of(corpora.fsdd)]
    if corpora.half == "tune":
        digits = [clip for clip in digits if clip in corpora.arabic]
    for name, clips in {
        "Arabic": digits,
        **({"FSDD": corpora.fsdd} if corpora.half == "test" else {}),
    }.items():
        own, others, fired, untaught, rng = Tally(), Tally(), 0, 0, np.random.default_rng(0)
        for speaker in sorted({clip.speaker for clip in clips})[: 2 * draws]:
            words = rng.permutation(labels_of(clips))[::2]
            mine = [[c for c in clips if (c.speaker, c.label) == (speaker, w)] for w in words]
            model = harken.train(
                [clip for takes in mine for clip in takes[:TAKES]], encoder=encoder
            )
            own.hear(
                model,
                corpora.stream_of(
                    said([c for takes in mine for c in takes[TAKES:]]), in_rooms=True
                ),
            )
            strangers = pick(
                [c for c in clips if c.speaker != speaker and c.label in words], 30, rng
            )
            others.hear(model, corpora.stream_of(said(strangers), in_rooms=True))
            unknown = pick(
                [c for c in clips if c.speaker == speaker and c.label not in words], 40, rng
            )
            fired += len(listen(model, corpora.stream_of(said(unknown), in_rooms=True)[0]))
            untaught += len(unknown)
        cells = own.cells()
        cells[2] = f"{fired / untaught:.1%} of {untaught} untaught words fire"
        yield [f"One {name} speaker, {encoder}: that speaker", *cells]
        yield [f"One {name} speaker, {encoder}: other speakers", *others.cells()]


def near_misses(corpora: Corpora, encoder: str, draws: int, **_: bool) -> Iterator[list]:
    """Synthetic voices say the word itself, as a control, and words that are nearly it."""
    control, fired, total = Tally(), 0, 0
    with tempfile.TemporaryDirectory() as folder:

        def speak(text: str) -> list:
            paths = [Path(folder, f"{text} {voice}.wav") for voice in VOICES]
            for voice, path in zip(VOICES, paths, strict=True):
                subprocess.run(
                    ["espeak-ng", "-v", voice, "-s", "150", "-w", path, text], check=True
                )
            return [(text, audio(path)) for path in paths]

        for takes, _ in wake_draws(Corpora(corpora.data, "test"), draws):
            model, word = harken.train(takes, encoder=encoder), takes[0].label
            control.hear(model, corpora.stream_of(speak(word), snr_db=30))
            near = [clip for text in NEAR_MISSES[word] for clip in speak(text)]
            fired, total = (
                fired + len(listen(model, corpora.stream_of(near, snr_db=30)[0])),
                total + len(near),
            )
    cells = control.cells()
    cells[2] = f"{fired / total:.1%} of {total} near misses fire"
    yield [f"Synthetic voices at 30 dB, {encoder}", *cells]


def passes(corpora: Corpora, encoder: str, draws: int, **_: bool) -> Iterator[list]:
    """What the gate and the cheap pass lose, against a second pass that is shown each word."""
    draw = corpora.speaker_draw(
        corpora.arabic_speakers if corpora.half == "test" else corpora.arabic, 0
    )
    tasks = [
        (draw.takes, pick(draw.trials, 300, np.random.default_rng(0))),
        *wake_draws(corpora, 1),
    ]
    tally = Tally()
    for takes, trials in tasks:
        model, (samples, words) = (
            harken.train(takes, encoder=encoder),
            corpora.stream_of(said(trials[:300:2])),
        )

        def propose_each_word(self, heard, words=words):
            self.now = getattr(self, "now", 0) + STREAMED.kept
            steps = (range(int(50 * word.start), int(50 * word.end)) for word in words)
            return [
                (own, np.inf)
                for own in steps
                if self.now - STREAMED.kept < own.stop + 6 <= self.now
            ]

        both = {word for word, _ in match_events(words, list(listen(model, samples))).hits}
        with mock.patch.object(proposer.Proposer, "step", propose_each_word):
            alone = {word for word, _ in match_events(words, list(listen(model, samples))).hits}
        tally.missed.append(len(alone - both))
        tally.said.append(len(alone))
    yield [
        f"Words that {encoder} hears when shown each, but not in a stream",
        *tally.cells()[:2],
        "",
        "",
        "",
    ]


PARTS = {
    "wake": wake,
    "commands": commands,
    "one-speaker": one_speaker,
    "near-misses": near_misses,
    "passes": passes,
}


def main() -> None:
    parser = options(__doc__, draws=3)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    corpora = Corpora(arguments.data, arguments.half)
    remember_encodings()
    rows = (
        row
        for place, encoder in enumerate(arguments.encoders)
        for part in arguments.parts
        for row in PARTS[part](
            corpora, encoder, arguments.draws, with_peers=not (arguments.no_peers or place)
        )
    )
    print_table(["Task", *COLUMNS], rows)


if __name__ == "__main__":
    main()

"""Everyday sounds from five clips a class, beside openWakeWord's embedding; and the export.

python -m benchmarks.sounds --data CORPORA
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import harken
from benchmarks.support import peers
from benchmarks.support.corpora import RATE, TAKES, Corpora, audio, labels_of, pick
from benchmarks.support.run import options, print_table, remember_encodings
from harken.data.clip import Clip

FOLDS = {
    "tune": {"esc10": ({1}, {2})},
    "test": {"esc10": ({1, 2}, {3, 4, 5}), "urbansound8k": ({2}, {10})},
}
"""The folds that teach, and those that test."""
MOST_TRIALS = 300


def compare(corpora: Corpora, name: str, arguments) -> Iterator[list]:
    clips, (teaching, testing) = corpora.read(name), FOLDS[corpora.half][name]
    trials = pick([c for c in clips if c.fold in testing], MOST_TRIALS, np.random.default_rng(0))
    right = defaultdict(list)
    for number in range(arguments.draws):
        rng, pool = np.random.default_rng(number), [c for c in clips if c.fold in teaching]
        takes = [
            c for w in labels_of(clips) for c in pick([c for c in pool if c.label == w], TAKES, rng)
        ]
        systems = {}
        for encoder in arguments.encoders:
            model = harken.train(takes, encoder=encoder)
            systems[f"harken, {encoder}", ""] = lambda x, m=model: (
                m.classify(x, sample_rate=RATE).label
            )
        for head, classify in (
            {} if arguments.no_peers else peers.embedding_heads(takes, ordered=False).items()
        ):
            systems["openWakeWord", head] = classify
        for system, classify in systems.items():
            right[system].append(
                100 * np.mean([classify(audio(c.path)) == c.label for c in trials])
            )
    for tool in dict.fromkeys(tool for tool, _ in right):
        best = max((own for system, own in right.items() if system[0] == tool), key=np.mean)
        yield [f"{name}, {len(trials)} clips", tool, np.mean(best), min(best), max(best)]
    if name == "esc10":
        yield from in_streams(model, trials[:100], corpora)


def in_streams(model: harken.Model, trials: list[Clip], corpora: Corpora) -> Iterator[list]:
    heard = [
        [w.text for w in model.recognize(np.pad(audio(c.path), RATE), sample_rate=RATE).words]
        for c in trials
    ]
    for what, test in {
        "is heard": lambda words, label: label in words,
        "is exactly one event": lambda words, label: words == [label],
        "gives a wrong event": lambda words, label: set(words) - {label},
    }.items():
        share = 100 * np.mean(
            [bool(test(words, c.label)) for words, c in zip(heard, trials, strict=True)]
        )
        yield [f"esc10 in a stream, {len(trials)} clips", what, share, "", ""]
    talk = [own[0][: 300 * RATE] for own in corpora.talk.values()]
    events = sum(len(model.recognize(samples, sample_rate=RATE).words) for samples in talk)
    yield [
        f"{sum(map(len, talk)) / RATE / 60:.0f} minutes of talk and music",
        "events",
        events,
        "",
        "",
    ]


def export_agreement(corpora: Corpora, encoder: str) -> list:
    """A model of words and sounds, on clips from 50 ms to over half a minute."""
    import onnxruntime

    rng, draw, sounds = (
        np.random.default_rng(0),
        corpora.speaker_draw(corpora.arabic, 0),
        corpora.read("esc10"),
    )
    model = harken.train([*draw.takes, *[c for c in sounds if c.fold == 1][:24:2]], encoder=encoder)
    clips = [
        corpora.noisy(audio(c.path), rng.choice([None, 10, 0]), 0)
        for c in pick(draw.trials, 160, rng)
    ]
    clips += [
        audio(c.path) for c in pick(sounds, 20, rng) + pick(corpora.read("librispeech"), 6, rng)
    ]
    clips += [samples[7000 : 7800 + 400 * i] for i, samples in enumerate(clips[:13])] + [
        np.concatenate(clips[:35])
    ]
    with tempfile.TemporaryDirectory() as folder:
        model.export(Path(folder, "model.onnx"))
        session = onnxruntime.InferenceSession(Path(folder, "model.onnx"))
    exported = (model.labels[session.run(None, {"audio": x[None]})[0].argmax()] for x in clips)
    same = [
        label == model.classify(x, sample_rate=RATE).label
        for label, x in zip(exported, clips, strict=True)
    ]
    return [f"export, {len(clips)} clips", "agrees with classify", 100 * np.mean(same), "", ""]


def main() -> None:
    arguments = options(__doc__, draws=5).parse_args()
    corpora = Corpora(arguments.data, arguments.half)
    remember_encodings()

    def rows() -> Iterator[list]:
        for name in FOLDS[corpora.half]:
            yield from compare(corpora, name, arguments)
        yield export_agreement(corpora, arguments.encoders[-1])

    print_table(["Clips", "What", "Percent", "Worst draw", "Best draw"], rows())


if __name__ == "__main__":
    main()

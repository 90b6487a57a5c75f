"""Word errors on strings of digits, beside PocketSphinx.

python -m benchmarks.connected --data CORPORA
"""

from collections.abc import Iterator

import numpy as np

import harken
from benchmarks.support import peers
from benchmarks.support.corpora import RATE, Corpora, audio, labels_of, pick
from benchmarks.support.run import options, print_table, remember_encodings
from harken.audio.pauses import bursts
from harken.audio.samples import Samples
from harken.data.clip import Clip
from harken.metrics.words import total_word_errors

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "oh")
FEW_TRANSCRIPTS = 80
Trial = tuple[tuple[str, ...], Samples]


def an4(corpora: Corpora) -> tuple[list[Clip], list[Trial]]:
    """Utterances of digits alone. For tuning, a quarter of the training speakers are held out."""
    clips = [clip for clip in corpora.read("an4") if set(clip.words) <= set(DIGITS)]
    tested = {clip.speaker for clip in clips if clip.split == "test"}
    if corpora.half == "tune":
        tested = set(sorted({clip.speaker for clip in clips} - tested)[::4])
    teaching = [c for c in clips if c.split == "train" and c.speaker not in tested]
    return teaching, [(c.words, audio(c.path)) for c in clips if c.speaker in tested]


def spliced(clips: list[Clip], count: int) -> list[Trial]:
    """Two to seven digits of one speaker, with at most 100 ms between them."""
    rng, speakers, trials = np.random.default_rng(0), sorted({clip.speaker for clip in clips}), []
    for number in range(count):
        chosen = pick(
            [c for c in clips if c.speaker == speakers[number % len(speakers)]],
            rng.integers(2, 8),
            rng,
        )
        cuts = []
        for clip in chosen:
            spans = bursts(audio(clip.path), RATE, pause_seconds=0.3)
            start, end = max(spans, key=lambda span: span[1] - span[0])
            cuts.append(audio(clip.path)[start : end + rng.integers(RATE // 10)])
        trials.append(
            (tuple(clip.label for clip in chosen), np.pad(np.concatenate(cuts), RATE // 4))
        )
    return trials


def rows(corpora: Corpora, encoder: str, *, with_peers: bool) -> Iterator[list]:
    teaching, trials = an4(corpora)
    digits = [clip for clip in corpora.arabic_speakers if clip.label in DIGITS]
    draw = corpora.speaker_draw(
        digits if corpora.half == "test" else [c for c in digits if c in corpora.arabic], 0
    )
    few = pick(teaching, FEW_TRANSCRIPTS, np.random.default_rng(0))
    tasks = [
        (f"AN4, {len(teaching)} transcripts", teaching, trials),
        (f"AN4, {len(few)} transcripts", few, trials),
        ("Spliced Arabic, five single takes", draw.takes, spliced(draw.trials, 60)),
    ]

    def errors(recognise, tested: list[Trial]) -> list[float]:
        said = [words for words, _ in tested]
        heard = (
            [recognise(corpora.noisy(x, snr_db, 0)).split() for _, x in tested]
            for snr_db in (None, 10)
        )
        return [100 * total_word_errors(said, own).rate for own in heard]

    for name, takes, tested in tasks:
        model, words = harken.train(takes, encoder=encoder), sum(len(said) for said, _ in tested)
        grammar = (
            f"#JSGF V1.0; grammar digits; public <string> = ({' | '.join(labels_of(takes))})+;"
        )
        for how, chosen in {
            "grammar": {"grammar": grammar},
            "grammar, no rejection": {"grammar": grammar, "reject": False},
            "no grammar": {},
        }.items():
            figures = errors(
                lambda x, m=model, c=chosen: m.recognize(x, sample_rate=RATE, **c).text, tested
            )
            yield [f"{name}; {words} words", f"harken {encoder}, {how}", *figures]
    if with_peers:
        tried = [
            errors(peers.pocketsphinx(DIGITS, repeat=True, insertion=cost), trials)
            for cost in (0.65, 1e-2, 1e-4)
        ]
        yield ["AN4", "PocketSphinx, its best of three insertion costs", *np.min(tried, axis=0)]


def main() -> None:
    arguments = options(__doc__).parse_args()
    corpora = Corpora(arguments.data, arguments.half)
    remember_encodings()
    table = (
        row
        for e in arguments.encoders
        for row in rows(corpora, e, with_peers=not arguments.no_peers)
    )
    print_table(["Taught from", "Word errors in percent", "Clean", "10 dB"], table)


if __name__ == "__main__":
    main()

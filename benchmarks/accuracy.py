"""Errors from five takes, on unseen speakers and noise, beside openWakeWord and PocketSphinx.

python -m benchmarks.accuracy --data CORPORA [--encoders tiny base small]
"""

from collections import defaultdict
from functools import cache

import numpy as np

import harken
from benchmarks.support import peers
from benchmarks.support.corpora import RATE, Corpora, Draw, audio, labels_of
from benchmarks.support.run import options, print_table, remember_encodings

SNRS_DB = (None, 10, 0)


def compare(
    name: str, draws: list[Draw], corpora: Corpora, encoders: list[str], *, with_peers: bool
) -> list[list]:
    @cache
    def heard(path, snr_db):
        return corpora.noisy(audio(path), snr_db, sum(path.name.encode()))

    sphinx = (
        peers.pocketsphinx(labels_of(draws[0].takes)) if with_peers and name != "Arabic" else None
    )
    by_sphinx = cache(lambda path, snr_db: sphinx(heard(path, snr_db)))
    errors = defaultdict(list)
    for draw in draws:
        systems = {}
        for encoder in encoders:
            model = harken.train(draw.takes, encoder=encoder)
            systems["harken", encoder] = lambda *c, m=model: (
                m.classify(heard(*c), sample_rate=RATE).label
            )
        for head, classify in peers.embedding_heads(draw.takes).items() if with_peers else ():
            systems["openWakeWord", head] = lambda *c, classify=classify: classify(heard(*c))
        if sphinx:
            systems["PocketSphinx", ""] = by_sphinx
        for system, classify in systems.items():
            errors[system].append(
                [
                    100 * np.mean([classify(c.path, snr) != c.label for c in draw.trials])
                    for snr in SNRS_DB
                ]
            )
    best = defaultdict(lambda: np.full(len(SNRS_DB), 100.0))
    for (tool, variant), figures in errors.items():
        row = f"harken, {variant}" if tool == "harken" else tool
        best[row] = np.minimum(best[row], np.mean(figures, axis=0))
    trials = sum(len(draw.trials) for draw in draws)
    return [
        [f"{name}, {trials:,} trials", row, *(f"{e:.2f}" for e in figures)]
        for row, figures in best.items()
    ]


def main() -> None:
    arguments = options(__doc__, draws=6).parse_args()
    corpora, numbers = Corpora(arguments.data, arguments.half), range(arguments.draws)
    remember_encodings()
    tasks = {
        "Arabic": [corpora.speaker_draw(corpora.arabic, number) for number in numbers],
        "Speech Commands": [corpora.english_draw(number) for number in numbers],
    }
    if arguments.half == "test":
        tasks["FSDD"] = [corpora.speaker_draw(corpora.fsdd, number) for number in numbers]
    rows = (
        row
        for name, draws in tasks.items()
        for row in compare(
            name, draws, corpora, arguments.encoders, with_peers=not arguments.no_peers
        )
    )
    print_table(["Words", "Errors in percent", "Clean", "10 dB", "0 dB"], rows)


if __name__ == "__main__":
    main()

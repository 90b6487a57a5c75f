"""Test the model on takes that it did not learn from: how well it does, and what looks wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harken.methods.fewshot.copies import Copies, Spoiling
from harken.methods.fewshot.encoder import WHOLE, Floats
from harken.methods.fewshot.lessons import Lessons
from harken.methods.fewshot.stage import Stage
from harken.methods.fewshot.takes import Take, first_of_each
from harken.methods.fewshot.words import SILENCE
from harken.results import Estimate, TakeProblem, TrainingReport

_FOLDS = 5
_MOST_TESTED = 400
_NOISY_COPY = 2
_ODD_SHARE = 0.6
_ALIKE_SHARE, _MOST_ALIKE = 0.12, 10


@dataclass(frozen=True)
class _Trial:
    """A held-out take: how well it fits its label, and its probabilities clean and in noise."""

    take: Take
    label: int
    fit: float | None
    probabilities: list[Floats]


def review(
    lessons: Lessons, takes: Sequence[Take], labels: Sequence[str], spoiling: Spoiling
) -> TrainingReport:
    """Estimates, odd takes and alike labels. Transcripts and lone takes are not tested."""
    folds, held_out = _folds(takes)
    numbers = {label: number for number, label in enumerate(labels)}
    tested = first_of_each(takes, max(_MOST_TESTED // len(labels), 2))
    trials = []
    for fold in folds:
        taught = {word for n, take in enumerate(takes) if n not in fold for word in take.clip.words}
        testable = [
            n
            for n in sorted(fold)
            if len(takes[n].clip.words) == 1 and takes[n].clip.words[0] in taught
        ]
        if not testable:
            continue
        stage = lessons.without(fold).stage()
        for number in testable:
            take, copies = takes[number], Copies(takes[number], spoiling)
            chosen = (0, _NOISY_COPY) if tested[number] else ()
            answers = [
                stage.probabilities(*copies.encoded(c, stage.encoder, WHOLE)) for c in chosen
            ]
            trials.append(
                _Trial(take, numbers[take.clip.words[0]], _fit(stage, lessons, number), answers)
            )
    scored = [trial for trial in trials if trial.probabilities] if len(labels) > 1 else []
    estimates = tuple(
        Estimate(
            sum(int(t.probabilities[i].argmax()) == t.label for t in scored),
            len(scored),
            f"{held_out}, {where}",
        )
        for i, where in enumerate(("as recorded", "in noise at about 8 dB") if scored else ())
    )
    return TrainingReport(
        estimates=estimates, problems=tuple(_odd(trials, labels)), alike=_alike(scored, labels)
    )


def _folds(takes: Sequence[Take]) -> tuple[list[set[int]], str]:
    """Whole speakers where they are known, since the takes of one speaker flatter each other."""
    speakers = list(dict.fromkeys(take.clip.speaker for take in takes))
    by_speaker = len(speakers) > 1 and None not in speakers
    place = {speaker: number for number, speaker in enumerate(speakers)}
    folds: list[set[int]] = [set() for _ in range(_FOLDS)]
    seen: Counter[tuple[str, ...]] = Counter()
    for number, take in enumerate(takes):
        folds[(place[take.clip.speaker] if by_speaker else seen[take.clip.words]) % _FOLDS].add(
            number
        )
        seen[take.clip.words] += 1
    return folds, "held-out speakers" if by_speaker else "held-out takes"


def _fit(stage: Stage, lessons: Lessons, number: int) -> float | None:
    """The mean cosine of a word's steps with their states, which were learned without it."""
    if number not in lessons.examples:
        return None
    path, vectors = lessons.paths[number], lessons.examples[number].copies[0].vectors
    means = stage.words.means[path[path != SILENCE]]
    cosines = (vectors[path != SILENCE] * means).sum(axis=1) / np.maximum(
        np.linalg.norm(means, axis=1), 1e-6
    )
    return float(cosines.mean())


def _odd(trials: Sequence[_Trial], labels: Sequence[str]) -> list[TakeProblem]:
    fellows: dict[int, list[_Trial]] = defaultdict(list)
    for trial in trials:
        fellows[trial.label].append(trial)
    problems = []
    for label, group in fellows.items():
        usual = np.median([trial.fit or 0 for trial in group])
        for trial in group if len(group) > 2 else ():
            best = int(trial.probabilities[0].argmax()) if trial.probabilities else label
            is_other = best != label and trial.probabilities[0][label] < 0.01
            if is_other or (trial.fit is not None and trial.fit < _ODD_SHARE * usual):
                hint = f"; it sounds like {labels[best]!r}" if is_other else ""
                problems.append(
                    trial.take.problem(
                        "odd", f"is unlike the other takes of {labels[label]!r}{hint}"
                    )
                )
    return problems


def _alike(trials: Sequence[_Trial], labels: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """The pairs that take each other's probability. One misfiled take does not make a pair."""
    lost: dict[int, list[Floats]] = defaultdict(list)
    for trial in trials:
        lost[trial.label].append(np.mean(trial.probabilities, axis=0))
    shares = np.zeros((len(labels), len(labels)))
    for label, rows in lost.items():
        shares[label] = np.sort(rows, axis=0)[: max(len(rows) - 1, 1)].mean(axis=0)
    shares = np.triu(shares + shares.T, 1)
    worst = np.argsort(-shares, axis=None)[:_MOST_ALIKE]
    pairs = zip(*np.unravel_index(worst, shares.shape), strict=True)
    return tuple((labels[a], labels[b]) for a, b in pairs if shares[a, b] >= _ALIKE_SHARE)

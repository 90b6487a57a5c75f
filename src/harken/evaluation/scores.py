"""Trials summed up as scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from harken.data.clip import Clip
from harken.evaluation.trials import Trial
from harken.metrics.confusions import Confusions, confusions
from harken.metrics.events import Delay, OperatingPoint, delay
from harken.metrics.intervals import Interval, wilson
from harken.metrics.words import WordErrors, total_word_errors


@dataclass(frozen=True)
class Scores:
    """The results at one SNR, where None is no added noise. What does not apply is None.

    Of the clips that were streamed: `missed` gave no right word, `extra` gave a wrong or second
    one, and `untaught` had a label that the model lacks and still fired.
    """

    snr_db: float | None
    labels: Confusions | None
    words: WordErrors | None
    missed: Interval | None
    extra: Interval | None
    untaught: Interval | None
    delay: Delay | None


@dataclass(frozen=True)
class Evaluation:
    """All that `evaluate` found. The curve runs from the loosest threshold to the strictest."""

    clips: int
    sensitivity: float
    clean: Scores
    noisy: tuple[Scores, ...]
    curve: tuple[OperatingPoint, ...]
    notes: tuple[str, ...]
    errors: tuple[str, ...]


def score(
    snr_db: float | None, trials: Sequence[tuple[Clip, Trial]], labels: Sequence[str]
) -> Scores:
    """The scores of a model with these labels."""
    known = set(labels)
    taught = [(c.label, t) for c, t in trials if c.label is not None and c.label in known]
    streamed = [(label, t.fired) for label, t in taught if t.fired is not None]
    others = [t.fired for c, t in trials if c.label not in known and t.fired is not None]
    spoken = [(_words(c.text), _words(t.text)) for c, t in trials if c.label is None]
    delays = [t.delay for _, t in taught if t.delay is not None]
    table = confusions([label for label, _ in taught], [t.label or "" for _, t in taught])
    return Scores(
        snr_db,
        labels=table if taught and len(labels) > 1 else None,
        words=total_word_errors(*zip(*spoken, strict=True)) if spoken else None,
        missed=_share([label not in fired for label, fired in streamed]),
        extra=_share([fired not in ((), (label,)) for label, fired in streamed]),
        untaught=_share([bool(fired) for fired in others]),
        delay=delay([0.0] * len(delays), delays) if delays else None,
    )


def _words(text: str | None) -> list[str]:
    return (text or "").casefold().split()


def _share(flags: Sequence[bool]) -> Interval | None:
    return wilson(sum(flags), len(flags)) if flags else None


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    """The evaluation, ready for JSON."""
    table, details = evaluation.clean.labels, {}
    if table:
        worst = [asdict(confusion) for confusion in table.worst()]
        details = {"worst_confusions": worst, "labels": table.labels, "confusions": table.matrix}
    return {
        "clips": evaluation.clips,
        "sensitivity": evaluation.sensitivity,
        **_scores_json(evaluation.clean),
        **details,
        "noisy": [{"snr_db": s.snr_db, **_scores_json(s)} for s in evaluation.noisy],
        "curve": [_point_json(point) for point in evaluation.curve],
        "notes": evaluation.notes,
        "errors": evaluation.errors,
    }


def _scores_json(scores: Scores) -> dict[str, Any]:
    record: dict[str, Any] = {}
    accuracy = scores.labels.accuracy if scores.labels else None
    shares = {"missed": scores.missed, "extra": scores.extra, "untaught": scores.untaught}
    for name, share in {"accuracy": accuracy, **shares}.items():
        record |= _interval_json(name, share) if share else {}
    if scores.words:
        record |= {"word_error_rate": scores.words.rate, "word_errors": asdict(scores.words)}
    return record | ({"delay": asdict(scores.delay)} if scores.delay else {})


def _point_json(point: OperatingPoint) -> dict[str, Any]:
    return {
        "sensitivity": round(1 - point.threshold, 6),
        "false_alarms": point.false_alarms,
        "hours": point.hours,
        **_interval_json("missed", point.miss_rate),
        **_interval_json("false_alarms_an_hour", point.false_alarms_an_hour),
    }


def _interval_json(name: str, interval: Interval) -> dict[str, Any]:
    return {name: interval.value, f"{name}_interval": [interval.low, interval.high]}

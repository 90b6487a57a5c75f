"""Try a model on a data folder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from harken.batch import Answer, Item, for_each
from harken.data.clip import Clip, LabelIndex, for_testing
from harken.data.folders import read_noise, recordings_at
from harken.data.layouts import read_data
from harken.errors import HarkenError
from harken.evaluation.scores import Evaluation, score
from harken.evaluation.trials import LOOSEST, Setup, Trial, try_background, try_clip
from harken.methods.base import DEFAULT_SENSITIVITY
from harken.metrics.events import OperatingPoint, tradeoff
from harken.model import Model
from harken.results import Progress, no_progress

SNRS = (20.0, 10.0, 5.0, 0.0)


def evaluate(
    model: Model,
    data: Path,
    *,
    noise: Path | None = None,
    snrs: Sequence[float] = SNRS,
    background: Path | None = None,
    grammar: Path | None = None,
    reject: bool = True,
    sensitivity: float = DEFAULT_SENSITIVITY,
    seed: int = 0,
    ray: str | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """Scores on the test split of data or, if it has none, on all of it. Bad files are listed."""
    rules = None if grammar is None else model.grammar(grammar)
    model.stream(grammar=rules, sensitivity=sensitivity)  # Refuses bad options once, not each clip.
    if not all(-100 <= snr <= 100 for snr in snrs):
        raise HarkenError("an SNR must be from -100 to 100 dB")
    clips, notes = _test_clips(model, data)
    if background and not any(clip.label in model.labels for clip in clips):
        raise HarkenError(f"{data}: misses against false alarms need clips of one label each")
    if grammar and all(clip.label for clip in clips):
        raise HarkenError(f"{data}: has no transcripts for the grammar to apply to")
    talk = recordings_at(background) if background else []
    sounds = read_noise(noise, model.sample_rate) if noise else []
    if noise and not sounds:
        notes.append(f"{noise}: holds only silence, so no noise was added")
    levels = [None, *(sorted(set(snrs), reverse=True) if sounds else [])]
    setup = Setup(levels, sounds, rules, reject, sensitivity, bool(talk), seed)

    errors: list[str] = []
    spread = partial(for_each, ray=ray, progress=progress)
    tried = _good(spread(partial(try_clip, setup), model, list(enumerate(clips))), errors)
    by_level = [[(clip, trials[i]) for (_, clip), trials in tried] for i in range(len(levels))]
    clean, *noisy = (score(*pair, model.labels) for pair in zip(levels, by_level, strict=True))
    curve: list[OperatingPoint] = []
    if talk:
        heard = _good(spread(try_background, model, talk, stage="Background"), errors)
        curve = _curve(model, by_level[0], [answer for _, answer in heard], sensitivity)
    return Evaluation(
        len(tried), sensitivity, clean, tuple(noisy), tuple(curve), tuple(notes), tuple(errors)
    )


def _test_clips(model: Model, data: Path) -> tuple[list[Clip], list[str]]:
    """The clips with their labels spelled as the model's, and notes on which they are."""
    labels, index = model.labels, LabelIndex(model.labels)
    clips = [
        clip if (n := index.find(clip.label or "")) is None else replace(clip, label=labels[n])
        for clip in for_testing(read_data(data))
    ]
    notes = []
    if clips[0].split != "test":
        used = "its validation clips" if clips[0].split == "validation" else "all its clips"
        notes.append(f"{data}: has no test split, so {used} were used")
        notes.append("Clips that the model was trained on make these figures too good")
    untaught = [clip.label for clip in clips if clip.label and index.find(clip.label) is None]
    names = ", ".join(sorted(set(untaught))[:5]) + (", ..." if len(set(untaught)) > 5 else "")
    if len(untaught) == len(clips):
        raise HarkenError(f"{data}: has none of the model's labels, only {names}")
    if untaught:
        notes.append(f"{len(untaught)} clips count only as untaught, being labelled {names}")
    return clips, notes


def _good(
    answers: Iterable[tuple[Item, Answer | HarkenError]], errors: list[str]
) -> list[tuple[Item, Answer]]:
    """The items that have an answer, of which there must be some. The rest add to errors."""
    good, before = [], len(errors)
    for item, answer in answers:
        if isinstance(answer, HarkenError):
            errors.append(str(answer))
        else:
            good.append((item, answer))
    if not good:
        raise HarkenError(errors[before])
    return good


def _curve(
    model: Model,
    trials: Sequence[tuple[Clip, Trial]],
    background: Sequence[tuple[float, list[float]]],
    sensitivity: float,
) -> list[OperatingPoint]:
    labels = set(model.labels)
    steps = {min(sensitivity, LOOSEST), *(step / 100 for step in range(1, 100))}
    return tradeoff(
        [trial.confidence for clip, trial in trials if clip.label in labels],
        [confidence for _, confidences in background for confidence in confidences],
        hours=sum(seconds for seconds, _ in background) / 3600,
        thresholds=sorted(1 - step for step in steps),
    )

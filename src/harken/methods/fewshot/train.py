"""Train a few-shot model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from harken.cores import in_threads
from harken.data.clip import Clip, for_training
from harken.data.folders import read_noise, recordings_at
from harken.errors import HarkenError
from harken.methods.base import TrainOptions
from harken.methods.fewshot.catalog import Pretrained, pretrained
from harken.methods.fewshot.copies import Spoiling
from harken.methods.fewshot.decoys import learn_decoys
from harken.methods.fewshot.frontend import RATE
from harken.methods.fewshot.recognizer import FewShot
from harken.methods.fewshot.review import review
from harken.methods.fewshot.sizes import CHEAP_SIZE, DEFAULT_SIZE
from harken.methods.fewshot.spotting import no_decoys
from harken.methods.fewshot.takes import Take, drop_duplicates, drop_wordless, read_takes
from harken.methods.fewshot.teaching import Teacher
from harken.results import TakeProblem, TrainingReport

MAX_LABELS = 5000


def train(clips: Sequence[Clip], options: TrainOptions) -> tuple[FewShot, TrainingReport]:
    """Learn the labels of the training clips."""
    clips = for_training(clips)
    labels = tuple(sorted({word for clip in clips for word in clip.words}))
    if len(labels) > MAX_LABELS:
        raise HarkenError(
            f"{clips[0].path.parent}: has {len(labels):,} labels; the limit is {MAX_LABELS:,}"
        )
    noise = read_noise(options.noise, RATE) if options.noise else []
    main, cheap, notes = _encoders(options)
    if options.noise and not noise:
        notes.append(f"{options.noise}: holds only silence, so synthetic noise was used")
    # The work is spread by take. BLAS's own threads would only spin beside that.
    with threadpool_limits(1, "blas"):
        model, report = _teach(
            clips,
            labels,
            Teacher(main, cheap, Spoiling(noise, options.seed), options.progress),
            options,
        )
    return model, replace(report, notes=(*notes, *report.notes))


def _encoders(options: TrainOptions) -> tuple[Pretrained, Pretrained, list[str]]:
    main = pretrained(options.encoder or DEFAULT_SIZE, options.progress)
    if main.size.name == CHEAP_SIZE:
        return main, main, []
    try:
        return main, pretrained(CHEAP_SIZE, options.progress), []
    except HarkenError:
        note = f"Whisper-{CHEAP_SIZE} could not be downloaded, so listening will take more CPU"
        return main, main, [note]


def _teach(
    clips: Sequence[Clip], labels: tuple[str, ...], teacher: Teacher, options: TrainOptions
) -> tuple[FewShot, TrainingReport]:
    background = [file for path in options.background for file in recordings_at(path)]
    takes, problems = _read(clips, labels, teacher)
    sounds = teacher.sound_labels(takes)
    takes, wordless = drop_wordless(takes, sounds)
    main, cheap = teacher.word_lessons(takes, labels, sounds)
    if sounds:
        main, cheap = (
            teacher.with_sounds(lessons, takes, labels, background) for lessons in (main, cheap)
        )
    stage, is_connected = main.stage(), any(len(take.clip.words) > 1 for take in takes)
    model = FewShot(
        labels, teacher.main.size.name, stage, cheap.stage(), no_decoys(stage.words), is_connected
    )
    if background and stage.words.labels:
        model = replace(model, decoys=learn_decoys(model, background, options.progress))
    report = review(main, takes, labels, teacher.spoiling)
    counts = Counter(word for take in takes for word in take.clip.words)
    notes = (
        [f"Learned as sounds, with no order in time: {', '.join(sorted(sounds))}"] if sounds else []
    )
    problems = (*problems, *wordless, *report.problems)
    return model, replace(
        report,
        takes={label: counts[label] for label in labels},
        problems=problems,
        notes=tuple(notes),
    )


def _read(
    clips: Sequence[Clip], labels: Sequence[str], teacher: Teacher
) -> tuple[list[Take], Sequence[TakeProblem]]:
    files = Counter(clip.label for clip in clips)
    read = in_threads(
        lambda clip: read_takes(clip, teacher.cheap.encoder, is_alone=files[clip.label] == 1),
        clips,
        "Reading the takes",
        teacher.progress,
    )
    takes, duplicates = drop_duplicates([take for own, _ in read for take in own])
    for label in sorted(set(labels) - {word for take in takes for word in take.clip.words}):
        path = next(clip.path for clip in clips if label in clip.words)
        raise HarkenError(f"{path}: is silent, and {label!r} has no other take that is not")
    return takes, [*(problem for _, own in read for problem in own), *duplicates]

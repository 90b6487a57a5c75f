"""Encode takes for the two stages, and work out what they teach."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harken.audio.read import read_audio
from harken.cores import in_threads
from harken.methods.fewshot.catalog import Pretrained
from harken.methods.fewshot.copies import Copies, Spoiling
from harken.methods.fewshot.encoder import STREAMED, WHOLE, Encoder, Floats
from harken.methods.fewshot.estimate import Example, learn, scatter
from harken.methods.fewshot.frontend import RATE, clip_mel
from harken.methods.fewshot.lessons import Lessons
from harken.methods.fewshot.sound_listener import WINDOW_STEPS
from harken.methods.fewshot.sounds import summarise
from harken.methods.fewshot.structure import Said, sounds_among
from harken.methods.fewshot.takes import Take, first_of_each
from harken.results import Progress

# With this many takes a label has variety enough, and one noisy copy of each will do.
_MANY_TAKES = 30
_MOST_JUDGED_TAKES, _MOST_CHEAP_TAKES = 20, 40
_MOST_SUMMARISED_TAKES, _MOST_BACKGROUND_WINDOWS = 500, 200
_WINDOW_COPIES = (0, 1, 0)
_WINDOWS_A_TAKE = len(_WINDOW_COPIES)


@dataclass(frozen=True)
class Teacher:
    """Turns takes into lessons for the main and the cheap stage."""

    main: Pretrained
    cheap: Pretrained
    spoiling: Spoiling
    progress: Progress

    def sound_labels(self, takes: Sequence[Take]) -> set[str]:
        """The labels whose takes do not suit a word's HMM."""
        in_transcripts = {
            word for take in takes if take.clip.label is None for word in take.clip.words
        }
        chosen = first_of_each(takes, _MOST_JUDGED_TAKES)
        judged = [
            t
            for t, keep in zip(takes, chosen, strict=True)
            if keep and t.clip.words[0] not in in_transcripts
        ]

        def hear(take: Take) -> Said:
            return Copies(take, self.spoiling).encoded(0, self.main.encoder, WHOLE)[0], take.loud

        said: dict[str, list[Said]] = defaultdict(list)
        for take, heard in zip(
            judged, in_threads(hear, judged, "Listening to the takes", self.progress), strict=True
        ):
            said[take.clip.words[0]].append(heard)
        return sounds_among(said)

    def word_lessons(
        self, takes: Sequence[Take], labels: Sequence[str], sounds: set[str]
    ) -> tuple[Lessons, Lessons]:
        """The main and cheap lessons. The main stage's alignment serves both."""
        numbers = {label: number for number, label in enumerate(labels)}
        counts = Counter(word for take in takes for word in take.clip.words)
        for_cheap = first_of_each(takes, _MOST_CHEAP_TAKES)

        def encode(number: int) -> tuple[Example, Example]:
            take, copies = takes[number], Copies(takes[number], self.spoiling)
            has_many = min(counts[word] for word in take.clip.words) > _MANY_TAKES
            chosen = (0, 1 + take.digest[0] % 3) if has_many else (0, 1, 2, 3)
            main = [copies.encoded(c, self.main.encoder, WHOLE)[0] for c in chosen]
            cheap = [
                copies.encoded(c, self.cheap.encoder, STREAMED)[0]
                for c in chosen
                if for_cheap[number]
            ]
            example = Example(tuple(numbers[word] for word in take.clip.words), take.loud, main)
            return example, replace(example, copies=cheap)

        spoken = [number for number, take in enumerate(takes) if take.clip.words[0] not in sounds]
        encoded = dict(
            zip(
                spoken,
                in_threads(encode, spoken, "Hearing them in noise", self.progress),
                strict=True,
            )
        )
        examples = {number: pair[0] for number, pair in encoded.items()}
        spread = scatter(list(examples.values()), _dimensions(self.main))
        first, paths = learn(list(examples.values()), len(labels), spread)
        main = Lessons(self.main, first, examples, dict(zip(spoken, paths, strict=True)), spread)
        examples = {number: pair[1] for number, pair in encoded.items() if pair[1].copies}
        spread = scatter(list(examples.values()), _dimensions(self.cheap))
        return main, replace(main, pretrained=self.cheap, examples=examples, spread=spread)

    def with_sounds(
        self,
        lessons: Lessons,
        takes: Sequence[Take],
        labels: Sequence[str],
        background: Sequence[Path],
    ) -> Lessons:
        """The lessons, with the summaries of the takes and of what must not fire."""
        encoder = lessons.pretrained.encoder
        chosen = first_of_each(takes, max(_MOST_SUMMARISED_TAKES // len(labels), 5))
        numbers = [n for n, take in enumerate(takes) if chosen[n] and len(take.clip.words) == 1]

        def summarise_take(number: int) -> tuple[int, list[Floats], float]:
            take, copies = takes[number], Copies(takes[number], self.spoiling)
            label = labels.index(take.clip.words[0])
            is_spoken = lessons.first[label + 1] > lessons.first[label]
            whole = [copies.encoded(c, encoder, WHOLE) for c in ((0, 2, 3) if is_spoken else (0,))]
            windows = [] if is_spoken else enumerate(_windows(take))
            parts = [
                copies.encoded(_WINDOW_COPIES[place], encoder, WHOLE, steps)
                for place, steps in windows
            ]
            level = float(np.median(whole[0][0].level[take.loud]))
            return label, [summarise(moments) for _, moments in whole + parts], level

        summaries = in_threads(summarise_take, numbers, "Summing up the sounds", self.progress)
        others = [
            summary
            for file in background
            for summary in _background_summaries(encoder, file, len(background))
        ]
        levels: list[list[float]] = [[] for _ in labels]
        by_number = {}
        for number, (label, own, level) in zip(numbers, summaries, strict=True):
            by_number[number] = label, own
            levels[label].append(level)
        return replace(
            lessons,
            summaries=by_number,
            others=others,
            levels=[min(own, default=0) for own in levels],
        )


def _dimensions(pretrained: Pretrained) -> int:
    return int(pretrained.statistics["projection"].shape[1])


def _windows(take: Take) -> list[range]:
    """Stretches as long as a stream's, about loud steps from all through the take."""
    latest = max(int(take.loud[-1]) + 4 - WINDOW_STEPS, 0)
    centres = np.quantile(take.loud, (np.arange(_WINDOWS_A_TAKE) + 0.5) / _WINDOWS_A_TAKE)
    starts = np.clip(centres.astype(int) - WINDOW_STEPS // 2, 0, latest).tolist()
    return [range(start, start + WINDOW_STEPS) for start in starts]


def _background_summaries(encoder: Encoder, file: Path, files: int) -> list[Floats]:
    mel = clip_mel(read_audio(file, RATE))
    starts = range(0, max(len(mel) - WINDOW_STEPS, 1), WINDOW_STEPS)
    stride = 1 + len(starts) * files // _MOST_BACKGROUND_WINDOWS
    return [
        summarise(encoder.encode(mel[start : start + 2 * WINDOW_STEPS])[1])
        for start in starts[::stride]
    ]

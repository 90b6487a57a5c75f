"""Read clips as takes: check them, cut voice memos apart, and crop the silence."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harken.audio.pauses import bursts, frame_levels
from harken.audio.read import read_native
from harken.audio.samples import Samples, resample, tidy
from harken.data.clip import Clip
from harken.errors import HarkenError
from harken.methods.fewshot.encoder import Encoder
from harken.methods.fewshot.frontend import RATE, SHORTEST_STEPS, STEP
from harken.methods.fewshot.structure import repeats
from harken.results import TakeProblem

MAX_TRANSCRIPT_SECONDS = 120
_LONGEST_SOUND_STEPS = 1500
_SHORTEST_WORD_STEPS, _PAUSE_STEPS, _AUDIBLE_DB = 4, 12, 35
_MARGIN_STEPS, _LEAST_MARGIN_STEPS = 12, 4
# Dither in a 16-bit file lies at about -96 dB.
_SILENT_DB = -84
_STEADY_DB = 5
_CLIPPED_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Take:
    """Audio of whole steps at RATE, and its loud steps. In a steady take nothing stands out."""

    clip: Clip
    subject: str
    """How a remark on it begins, if it is only part of its file."""
    samples: Samples
    loud: NDArray[np.intp]
    is_steady: bool
    digest: bytes

    def problem(self, kind: str, cause: str) -> TakeProblem:
        """Something wrong with this take."""
        return TakeProblem(str(self.clip.path), kind, self.subject + cause)


def read_takes(
    clip: Clip, encoder: Encoder, *, is_alone: bool
) -> tuple[list[Take], list[TakeProblem]]:
    """The takes in one clip. If it is its label's only one, even a repeated noise is cut apart."""
    native, rate = read_native(clip.path)
    samples = resample(tidy(native), rate, RATE)
    if frame_levels(np.pad(samples, (0, STEP)), RATE).max() < _SILENT_DB:
        return [], [TakeProblem(str(clip.path), "silent", "is silent, so it was left out")]
    if clip.label is None and len(samples) > MAX_TRANSCRIPT_SECONDS * RATE:
        raise HarkenError(
            f"{clip.path}: is over a transcript's limit of {MAX_TRANSCRIPT_SECONDS} s; cut it"
        )
    if len(clip.words) > 1 and len(samples) < len(clip.words) * _SHORTEST_WORD_STEPS * STEP:
        raise HarkenError(f"{clip.path}: is too short for the {len(clip.words)} words of its text")
    problems = []
    if _is_clipped(native):
        problems.append(TakeProblem(str(clip.path), "clipped", "is clipped; record it less loudly"))
    spans = repeats(samples, encoder, any_sound=is_alone) if clip.label else []
    takes = [
        cropped_take(clip, f"has a take at {a / RATE:.1f} s that ", samples[a:b]) for a, b in spans
    ]
    return takes or [cropped_take(clip, "", samples)], problems


def _is_clipped(samples: Samples) -> bool:
    """Whether the waveform often stays at its highest or lowest value, at any gain."""
    tolerance = 0.002 * float(np.ptp(samples))
    flat = (samples >= samples.max() - tolerance) | (samples <= samples.min() + tolerance)
    return bool((flat[2:] & flat[1:-1] & flat[:-2]).sum() > max(_CLIPPED_SHARE * len(samples), 8))


def cropped_take(clip: Clip, subject: str, samples: Samples) -> Take:
    """The samples as a take, with a little of the silence around them."""
    samples = np.pad(samples, (0, -len(samples) % STEP), "edge")
    levels = frame_levels(samples, RATE)
    spans = bursts(samples, RATE, pause_seconds=0.2) or [(0, len(samples))]
    loud = np.concatenate([np.arange(start // STEP, end // STEP) for start, end in spans])
    if max(loud[0], len(levels) - 1 - loud[-1]) < _PAUSE_STEPS and len(spans) == 1:
        # With no pause at either end, its quietest steps are the word's weak sounds, not the room.
        audible = np.flatnonzero(levels >= levels.max() - _AUDIBLE_DB)
        loud = np.arange(audible[0], audible[-1] + 1)
    loud = loud[loud < loud[0] + _LONGEST_SOUND_STEPS] if clip.label else loud
    start, end = max(loud[0] - _MARGIN_STEPS, 0), min(loud[-1] + 1 + _MARGIN_STEPS, len(levels))
    short_by = (SHORTEST_STEPS - (end - start) + 1) // 2
    before = max(_LEAST_MARGIN_STEPS - (loud[0] - start), short_by, 0)
    after = max(_LEAST_MARGIN_STEPS - (end - 1 - loud[-1]), short_by, 0)
    cropped = np.pad(samples[start * STEP : end * STEP], (before * STEP, after * STEP))
    is_steady = len(levels) > 25 and np.ptp(np.percentile(levels, [5, 97])) < _STEADY_DB
    return Take(
        clip,
        subject,
        cropped,
        loud - start + before,
        bool(is_steady),
        hashlib.sha256(cropped.data).digest(),
    )


def drop_duplicates(takes: Sequence[Take]) -> tuple[list[Take], list[TakeProblem]]:
    """Leave out audio that is filed under two labels, unless a label has nothing else."""
    kept, problems = [], []
    same_audio: dict[bytes, list[Take]] = defaultdict(list)
    fellows: dict[tuple[str, ...], list[Take]] = defaultdict(list)
    for take in takes:
        same_audio[take.digest].append(take)
        fellows[take.clip.words].append(take)
    own = {
        w: sum(len({t.clip.words for t in same_audio[t.digest]}) == 1 for t in group)
        for w, group in fellows.items()
    }
    for take in takes:
        twin = next((t for t in same_audio[take.digest] if t.clip.words != take.clip.words), None)
        if twin:
            fate = ", so it was left out" if own[take.clip.words] else ""
            problems.append(
                take.problem(
                    "duplicate", f"is the same audio as {twin.clip.path}, under another label{fate}"
                )
            )
        if not twin or not own[take.clip.words]:
            kept.append(take)
    return kept, problems


def drop_wordless(takes: Sequence[Take], sounds: set[str]) -> tuple[list[Take], list[TakeProblem]]:
    """Leave out a word's takes that hold only the room's steady noise, if it has others."""
    spoken = {word for take in takes if not take.is_steady for word in take.clip.words} - sounds
    wordless = [take for take in takes if take.is_steady and spoken.issuperset(take.clip.words)]
    problems = [
        take.problem("silent", "is silent but for steady noise, so it was left out")
        for take in wordless
    ]
    return [take for take in takes if take not in wordless], problems


def first_of_each(takes: Sequence[Take], most: int) -> list[bool]:
    """For each take, whether it is among the first `most` of any one of its labels."""
    seen: Counter[str] = Counter()
    chosen = []
    for own in (take.clip.words for take in takes):
        chosen.append(any(seen[word] < most for word in own))
        seen.update(own if chosen[-1] else ())
    return chosen

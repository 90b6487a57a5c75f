"""The words, speakers and noise of each benchmark, in a half for tuning and a half for quoting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from harken.audio.clips import load_clip
from harken.audio.noise import pick_noise, reverberate, scale_noise
from harken.audio.pauses import active_level, bursts
from harken.audio.read import read_audio
from harken.audio.samples import Samples
from harken.data.clip import Clip
from harken.data.folders import audio_files, read_noise
from harken.data.layouts import read_data
from harken.results import Word

RATE = 16_000
TAKES = 5
_ENGLISH = {
    "tune": ("zero", "one", "eight", "dog"),
    "test": ("up", "down", "go", "no", "on", "off", "bed", "cat", "happy"),
}
_CZECH = Path("/usr/share/games/fillets-ng/sound")
_SPANISH = Path("/usr/share/asterisk/sounds/es_MX_f_Allison")
_MUSIC = Path("/usr/share/asterisk/moh")


@cache
def audio(path: Path) -> Samples:
    return load_clip(path, RATE)


@dataclass(frozen=True)
class Draw:
    """Five takes of each label, and clips by other speakers."""

    takes: list[Clip]
    trials: list[Clip]


def pick(clips: Sequence[Clip], count: int, rng: np.random.Generator) -> list[Clip]:
    return [clips[i] for i in rng.permutation(len(clips))[:count]]


def labels_of(clips: Sequence[Clip]) -> list[str]:
    return sorted({word for clip in clips for word in clip.words})


@dataclass(frozen=True)
class Corpora:
    data: Path
    half: str

    def read(self, *names: str) -> list[Clip]:
        return [clip for name in names for clip in read_data(self.data / name)]

    def _own(self, names: Sequence[str]) -> Sequence[str]:
        return sorted(set(names))[self.half == "test" :: 2]

    @cached_property
    def arabic_speakers(self) -> list[Clip]:
        """All 20 words, by this half's 15 speakers."""
        clips = self.read("arabic_commands")
        speakers = self._own([clip.speaker for clip in clips])
        return [clip for clip in clips if clip.speaker in speakers]

    @cached_property
    def arabic(self) -> list[Clip]:
        """This half's 10 words, by its 15 speakers."""
        words = self._own(labels_of(self.arabic_speakers))
        return [clip for clip in self.arabic_speakers if clip.label in words]

    @cached_property
    def noise(self) -> list[Samples]:
        return read_noise(self.data / "noise" / ("test" if self.half == "test" else "train"), RATE)

    @cached_property
    def rooms(self) -> list[Samples]:
        folder = self.data / "rooms" / ("test" if self.half == "test" else "train")
        return [read_audio(path, RATE) for path in audio_files(folder)]

    def speaker_draw(self, clips: Sequence[Clip], number: int) -> Draw:
        """One take of each word from each of five speakers."""
        rng, speakers = np.random.default_rng(number), sorted({clip.speaker for clip in clips})
        teachers = (
            np.roll(speakers, number)[:TAKES]
            if len(speakers) < 10
            else rng.permutation(speakers)[:TAKES]
        )
        takes = [
            pick([c for c in clips if (c.label, c.speaker) == (label, speaker)], 1, rng)[0]
            for label in labels_of(clips)
            for speaker in teachers
        ]
        return Draw(takes, [clip for clip in clips if clip.speaker not in teachers])

    @cached_property
    def _english(self) -> tuple[list[Clip], list[Clip]]:
        words, rng = _ENGLISH[self.half], np.random.default_rng(0)
        clips = [
            clip for clip in self.read("speech_commands", "other_words") if clip.label in words
        ]
        held_out = "test" if self.half == "test" else "validation"
        trials = [
            pick([c for c in clips if (c.label, c.split) == (w, held_out)], 80, rng) for w in words
        ]
        return [c for c in clips if c.split not in ("test", held_out)], [
            c for own in trials for c in own
        ]

    def english_draw(self, number: int) -> Draw:
        (pool, trials), rng = self._english, np.random.default_rng(number)
        takes = [
            pick([c for c in pool if c.label == word], TAKES, rng) for word in _ENGLISH[self.half]
        ]
        return Draw(
            [Clip(c.path, c.label, speaker=c.speaker) for own in takes for c in own], trials
        )

    @cached_property
    def fsdd(self) -> list[Clip]:
        return [clip for clip in self.read("fsdd") if int(clip.path.stem.rpartition("_")[2]) < 15]

    def noisy(self, samples: Samples, snr_db: float | None, seed: int) -> Samples:
        """The clip with noise snr_db below the level of its loud part."""
        if snr_db is None:
            return samples
        noise = pick_noise(self.noise, len(samples), np.random.default_rng([seed, len(samples)]))
        return samples + scale_noise(noise, level=active_level(samples, RATE), snr_db=snr_db)

    def stream_of(
        self, clips: Sequence[tuple[str, Samples]], *, snr_db: float = 10, in_rooms: bool = False
    ) -> tuple[Samples, list[Word]]:
        """The clips at one level, a second apart, in unbroken noise; and when each word is said."""
        rng, pieces, words, length = np.random.default_rng(0), [], [], 0
        for group in range(0, len(clips), 8):
            said = []
            for text, samples in clips[group : group + 8]:
                padded = np.pad(samples, (RATE // 2, RATE // 2 + rng.integers(RATE // 2)))
                spans = bursts(samples, RATE, pause_seconds=0.3) or [(0, len(samples))]
                start, end = (
                    length + RATE // 2 + at for at in max(spans, key=lambda s: s[1] - s[0])
                )
                words.append(Word(text, start / RATE, end / RATE, 1))
                padded *= 0.05 / active_level(samples, RATE)
                said.append(
                    reverberate(padded, self.rooms[rng.integers(len(self.rooms))])
                    if in_rooms
                    else padded
                )
                length += len(padded)
            speech = np.concatenate(said)
            pieces.append(
                speech
                + scale_noise(pick_noise(self.noise, len(speech), rng), level=0.05, snr_db=snr_db)
            )
        return np.concatenate(pieces), words

    @cached_property
    def talk(self) -> dict[str, list[Samples]]:
        """Hours of talk and music that hold no wake word, in recordings of about ten minutes."""
        read = [c for c in self.read("librispeech") if (c.split == "test") == (self.half == "test")]
        czech = [path for path in audio_files(_CZECH) if path.parent.name == "cs"]
        third = len(czech) // 3
        sources = {"English": [c.path for c in read][::6], "Czech": czech[:third]}
        if self.half == "test":
            english = [c.path for c in read if not {"computer", "alexa"} & set(c.words)]
            sources = {
                "English": english,
                "Czech": czech[third:],
                "Spanish": audio_files(_SPANISH),
                "music": audio_files(_MUSIC),
            }
        return {name: list(_joined(paths)) for name, paths in sources.items()}


def _joined(paths: Sequence[Path]) -> Iterator[Samples]:
    held: list[Samples] = []
    for path in paths:
        held.append(read_audio(path, RATE))
        if sum(map(len, held)) > 600 * RATE or path == paths[-1]:
            yield np.concatenate(held)
            held = []

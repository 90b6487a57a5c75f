"""Phone states, model-labelled by PocketSphinx, for the speech that may train what ships."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harken.audio.read import read_audio
from harken.data.clip import Clip, for_training
from harken.data.layouts import read_data

RATE = 16_000
COMMAND_WORDS = ("left", "right", "yes", "stop", "five", "bird")
CLIPS_A_COMMAND = 250
SILENCE = 0


@dataclass(frozen=True)
class Aligned:
    """A recording, the tied phone state of each 10 ms, and (word, first, last + 1) frames."""

    clip: Clip
    states: NDArray[np.int16]
    words: list[tuple[str, int, int]]


def allowed_clips(data: Path) -> list[Clip]:
    """The training splits of the corpora whose licences let them train shipped weights."""
    commands = for_training(read_data(data / "speech_commands"))
    clips = for_training(read_data(data / "librispeech") + read_data(data / "an4"))
    for word in COMMAND_WORDS:
        said = [clip for clip in commands if clip.label == word]
        clips += said[:: max(1, len(said) // CLIPS_A_COMMAND)]
    return clips


def align_clips(clips: list[Clip]) -> list[Aligned]:
    """The clips whose words are all in the dictionary and could be aligned."""
    from pocketsphinx import Decoder

    decoder, aligned = Decoder(lm=None, bestpath=False, loglevel="FATAL"), []
    for clip in clips:
        pcm = (read_audio(clip.path, RATE).clip(-1, 1) * 32767).astype("<i2").tobytes()
        try:
            for prepare in (
                lambda c=clip: decoder.set_align_text(" ".join(c.words)),
                decoder.set_alignment,
            ):
                prepare()
                decoder.start_utt()
                decoder.process_raw(pcm, full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        states, words = np.full(len(pcm) // 320 + 1, SILENCE, np.int16), []
        for word in decoder.get_alignment():
            if word.name[0] not in "<[":
                words.append((word.name.partition("(")[0], word.start, word.start + word.duration))
                for state in (state for phone in word for state in phone):
                    states[state.start : state.start + state.duration] = int(state.name)
        if words:
            aligned.append(Aligned(clip, states, words))
    return aligned


def alignments(data: Path, work: Path) -> list[Aligned]:
    """All the aligned speech, kept in the work folder after the first call."""
    kept = work / "alignments.pickle"
    if not kept.exists():
        work.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(align_clips(allowed_clips(data))))
    return pickle.loads(kept.read_bytes())

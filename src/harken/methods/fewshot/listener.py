"""One stream: samples to blocks of spectrogram, for the listeners of words and of sounds."""

from collections.abc import Sequence

import numpy as np

from harken.audio.samples import Samples
from harken.features.mel import Framer
from harken.methods.fewshot.encoder import STREAMED
from harken.methods.fewshot.frontend import MEL, OVERHANG, STEP
from harken.methods.fewshot.gate import Gate
from harken.methods.fewshot.sound_listener import SoundListener
from harken.methods.fewshot.tape import Tape
from harken.methods.fewshot.word_listener import WordListener
from harken.results import Word

_BLOCK = STREAMED.kept * STEP
_RUN_OUT = (STREAMED.after + 4) * STEP


class FewShotListener:
    """Works on blocks at fixed places in the stream, so the chunks that it is fed change nothing."""

    def __init__(self, parts: Sequence[WordListener | SoundListener]) -> None:
        self._parts = parts
        self._framer = Framer(_BLOCK + OVERHANG, _BLOCK)
        self._tape, self._gate = Tape(sum(STREAMED)), Gate()

    def feed(self, samples: Samples) -> list[tuple[Word, ...]]:
        """The utterances that these (samples,) make final."""
        utterances = []
        for block in self._framer.feed(samples):
            mel = MEL.power(block)
            self._tape.append(mel)
            is_active = self._gate.is_open(mel)
            for part in self._parts:
                utterances += part.step(self._tape, is_active=is_active)
        return utterances

    def flush(self) -> list[tuple[Word, ...]]:
        """The remaining utterances. Silence first carries the last samples through the windows."""
        rest = self._framer.rest
        if not len(rest):
            return []
        length = _RUN_OUT + -(len(rest) + _RUN_OUT - OVERHANG) % _BLOCK
        utterances = self.feed(np.full(length, rest[-MEL.window :].mean(), np.float32))
        return utterances + [words for part in self._parts for words in part.flush(self._tape)]

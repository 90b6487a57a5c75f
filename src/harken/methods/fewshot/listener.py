"""One stream, heard by the listeners of words and of sounds."""

from collections.abc import Sequence

from harken.audio.samples import Samples
from harken.methods.fewshot.ear import Ear
from harken.methods.fewshot.encoder import STREAMED
from harken.methods.fewshot.sound_listener import SoundListener
from harken.methods.fewshot.tape import Tape
from harken.methods.fewshot.word_listener import WordListener
from harken.results import Word


class FewShotListener:
    """Shows each block to each of its parts."""

    def __init__(self, ear: Ear, parts: Sequence[WordListener | SoundListener]) -> None:
        self._ear, self._parts, self._tape = ear, parts, Tape(sum(STREAMED))

    def feed(self, samples: Samples) -> list[tuple[Word, ...]]:
        """The utterances that these (samples,) make final."""
        utterances = []
        for block in self._ear.feed(samples):
            self._tape.append(block.mel)
            for part in self._parts:
                utterances += part.step(self._tape, block)
        return utterances

    def flush(self) -> list[tuple[Word, ...]]:
        """The remaining utterances."""
        utterances = self.feed(self._ear.run_out())
        return utterances + [words for part in self._parts for words in part.flush(self._tape)]

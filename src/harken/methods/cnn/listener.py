"""Slide a network's window along a stream."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.decode.grammar import any_word
from harken.features.mel import Framer, Frames
from harken.methods.base import ListenOptions
from harken.methods.cnn.frontend import MEL, TAIL_FRAMES, log_mel, samples_of
from harken.methods.cnn.sentences import Sentences, Utterances
from harken.methods.cnn.spotting import Sound, Spotter, is_silent, sound_in

STEPS_A_WINDOW = 10
PAUSE_FRAMES = 43
# A window counts once the labels together have this much of it, and background the rest.
_LEAST_HEARD = 0.3


class SlidingListener:
    """Scores a window each tenth of its length. `score` gives each output's probability."""

    def __init__(
        self,
        score: Callable[[Frames], NDArray[np.float32]],
        labels: tuple[str, ...],
        frames: int,
        options: ListenOptions,
    ) -> None:
        least = 1 - options.sensitivity if options.reject else 0
        graph = options.grammar.graph if options.grammar else any_word(len(labels))
        self._score, self._labels, self._step = score, len(labels), frames // STEPS_A_WINDOW
        self._spotter, self._sentences = Spotter(frames, least), Sentences(graph, labels, least)
        self._framer = Framer(samples_of(frames), self._step * MEL.hop)
        # Silence on both sides lets the first and last sounds pass the middle of a window.
        self._margin = np.zeros(frames // 2 * MEL.hop, np.float32)
        self._frame, self._last_end = -(frames // 2), 0
        self._framer.feed(self._margin)

    def feed(self, samples: Samples) -> Utterances:
        """The utterances that these (samples,) make final."""
        utterances = []
        for stretch in self._framer.feed(samples):
            self._hear(log_mel(stretch)[:-TAIL_FRAMES])
            self._frame += self._step
            utterances += self._say(self._spotter.finished(self._frame))
            if not self._spotter.is_busy and self._frame > self._last_end + PAUSE_FRAMES:
                utterances += self._sentences.close()
        return utterances

    def flush(self) -> Utterances:
        """The remaining utterances."""
        utterances = self.feed(np.pad(self._margin, (0, MEL.window + self._step * MEL.hop)))
        return utterances + self._say(self._spotter.finished(math.inf)) + self._sentences.close()

    def _hear(self, window: Frames) -> None:
        if not is_silent(window):
            probabilities = self._score(window)[: self._labels]
            if probabilities.sum() >= _LEAST_HEARD:
                self._spotter.add(sound_in(window, self._frame, probabilities))

    def _say(self, sounds: list[Sound]) -> Utterances:
        utterances = []
        for sound in sounds:
            if sound.start > self._last_end + PAUSE_FRAMES:
                utterances += self._sentences.close()
            self._last_end = sound.end
            # A frame stands for the half of its samples that is nearest its middle.
            start, end = ((frame + 0.5) * MEL.hop / MEL.rate for frame in (sound.start, sound.end))
            utterances += self._sentences.add(start, end, sound.confidences)
        return utterances

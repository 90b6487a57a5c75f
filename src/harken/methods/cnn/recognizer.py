"""A trained cnn model, run with ONNX Runtime."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.audio.samples import Samples
from harken.errors import HarkenError
from harken.features.mel import Frames
from harken.methods.base import Listener, ListenOptions, Recognizer, Stored
from harken.methods.cnn.frontend import MEL, best_window, log_mel, seconds_of
from harken.methods.cnn.listener import SlidingListener
from harken.methods.cnn.network import Network
from harken.methods.odds import softmax
from harken.runtime import open_session


class CnnRecognizer(Recognizer):
    """Labels one window of log-mel features. An output past the labels stands for background."""

    sample_rate = MEL.rate

    def __init__(self, labels: tuple[str, ...], network: Network) -> None:
        self.labels, self.network = labels, network
        self._session = open_session(network.model())
        try:
            logits = self._logits(np.zeros((network.frames, MEL.bands), np.float32))
        except HarkenError as error:
            raise ValueError("its network does not take its features") from error
        if (
            logits.shape not in {(len(labels),), (len(labels) + 1,)}
            or not np.isfinite(logits).all()
        ):
            raise ValueError("its network does not score its labels")

    def _logits(self, window: Frames) -> NDArray[np.float32]:
        features = (window - self.network.mean) / self.network.divisor
        (logits,) = self._session.run(["logits"], {"features": features[None, None]})
        return np.asarray(logits[0], np.float32)

    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """(labels,) probabilities for the loudest window of the clip."""
        window = best_window(log_mel(samples), self.network.frames)
        return softmax(self._logits(window)[: len(self.labels)])

    def listener(self, options: ListenOptions) -> Listener:
        """A new stream, which slides a window along the audio."""
        return SlidingListener(
            lambda window: softmax(self._logits(window)), self.labels, self.network.frames, options
        )

    def store(self) -> Stored:
        """All that `restore` needs, apart from the labels."""
        return self.network.store()

    def describe(self) -> dict[str, Any]:
        """The network, how it was trained, and how much audio it hears at once."""
        network = self.network
        return {
            "arch": network.architecture.name,
            "multiscale": bool(network.architecture.dilations),
            "recipe": network.recipe,
            "epochs": network.epochs,
            "window_seconds": round(seconds_of(network.frames), 1),
        }

    def export(self) -> bytes:
        """An ONNX graph from `audio` [1, samples] to `probabilities` [1, labels]."""
        from harken.methods.cnn.export import with_front_end

        return with_front_end(self.network, len(self.labels))


def restore(labels: tuple[str, ...], stored: Stored) -> CnnRecognizer:
    """The recognizer in a model file."""
    return CnnRecognizer(labels, Network.from_stored(stored))

"""Run the encoder over mel frames, whole or in windows."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from harken.errors import HarkenError
from harken.features.mel import Frames
from harken.runtime import open_session

Floats = NDArray[np.float32]


class Windows(NamedTuple):
    """The encoder gives `kept` steps at a time, and sees so many more before and after."""

    before: int
    kept: int
    after: int


WHOLE = Windows(25, 250, 25)
STREAMED = Windows(12, 16, 4)


@dataclass(frozen=True)
class Heard:
    """The encoder's output, one row for each 20 ms step."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, steps: slice) -> "Heard":
        return Heard(self.values[steps])

    @property
    def vectors(self) -> Floats:
        """(steps, dimensions) of unit length, in which speakers and noise count for little."""
        return np.ascontiguousarray(self.values[:, :-3], np.float32)

    @property
    def background(self) -> Floats:
        """The (steps,) score of the best background centroid, speech or not."""
        return self.values[:, -3]

    @property
    def quiet(self) -> Floats:
        """The (steps,) score of the best centroid that is not speech."""
        return self.values[:, -2]

    @property
    def level(self) -> Floats:
        """The (steps,) natural log of the energy."""
        return self.values[:, -1]


class Encoder:
    """An encoder's graph, ready to run. Get one from `shared_encoder`."""

    def __init__(self, graph: NDArray[np.uint8], key: str) -> None:
        self.graph, self.key = graph, key
        self._session = open_session(graph.tobytes())

    def window(self, mel: Frames, first: int, end: int) -> tuple[Heard, Floats]:
        """Steps first to end of one (2 * steps, 80) window, and their moments.

        The moments are a weight, then the weighted sums of the sound layers and of their squares.
        """
        inputs: dict[str, NDArray[Any]] = {
            "mel": mel,
            "first": np.array([first]),
            "end": np.array([end]),
        }
        steps, moments = self._session.run(("steps", "moments"), inputs)
        if (
            steps.shape[:-1] != (end - first,)
            or not abs(float(steps.sum()) + moments.sum()) < np.inf
        ):
            raise HarkenError("the model's encoder is damaged: its output is not what it should be")
        return Heard(steps), moments

    def encode(
        self, mel: Frames, windows: Windows = WHOLE, *, phase: int = 0
    ) -> tuple[Heard, Floats]:
        """All steps of (2 * steps, 80) mel power, and their moments. Phase shifts the windows."""
        parts = list(self._windows(mel, windows, phase))
        steps = np.concatenate([heard.values for heard, _ in parts])
        return Heard(steps), np.sum([moments for _, moments in parts], axis=0)

    def _windows(self, mel: Frames, windows: Windows, phase: int) -> Iterator[tuple[Heard, Floats]]:
        steps = len(mel) // 2
        for start in range(-phase, steps, windows.kept):
            first, end = max(start, 0), min(start + windows.kept, steps)
            low, high = max(first - windows.before, 0), min(end + windows.after, steps)
            yield self.window(mel[2 * low : 2 * high], first - low, end - low)


_loaded: WeakValueDictionary[str, Encoder] = WeakValueDictionary()
_loading = threading.Lock()


def shared_encoder(graph: NDArray[np.uint8]) -> Encoder:
    """The one encoder in this process for a serialised graph, however many models use it."""
    key = hashlib.sha256(graph.data).hexdigest()
    with _loading:
        return _loaded.get(key) or _loaded.setdefault(key, Encoder(graph, key))

"""A trained network as plain data, and as an ONNX model."""

from dataclasses import dataclass

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from harken.methods.base import Stored
from harken.methods.cnn.architectures import MULTISCALE, Architecture
from harken.methods.cnn.frontend import LONGEST_SECONDS, MEL, frames_in
from harken.methods.cnn.job import Weights
from harken.runtime import model_type

OPSET = 18
_WEIGHT = "weights/"


@dataclass(frozen=True)
class Network:
    """A graph that takes its weights as inputs, those weights, and the (bands,) normalisation."""

    architecture: Architecture
    frames: int
    mean: NDArray[np.float32]
    divisor: NDArray[np.float32]
    graph: bytes
    weights: Weights
    recipe: str
    epochs: int

    def model(self) -> bytes:
        """The graph with its weights inside: `features` [1, 1, frames, bands] to `logits`."""
        try:
            # Importing all of `onnx` would double the time that `harken classify` takes.
            model = model_type().FromString(self.graph)
        except DecodeError as error:
            raise ValueError("its network is not ONNX") from error
        for port in model.graph.input[1:]:
            weight, kind = self.weights[port.name], port.type.tensor_type.elem_type
            model.graph.initializer.add(
                name=port.name, dims=weight.shape, data_type=kind, raw_data=weight.tobytes()
            )
        del model.graph.input[1:]
        return bytes(model.SerializeToString())

    def store(self) -> Stored:
        """All that `from_stored` needs."""
        settings = {
            "arch": self.architecture.name,
            "multiscale": bool(self.architecture.dilations),
            "frames": self.frames,
            "recipe": self.recipe,
            "epochs": self.epochs,
        }
        arrays = {_WEIGHT + name: weight for name, weight in self.weights.items()}
        graph = np.frombuffer(self.graph, np.uint8)
        return Stored(
            settings, {"mean": self.mean, "divisor": self.divisor, "graph": graph, **arrays}
        )

    @classmethod
    def from_stored(cls, stored: Stored) -> "Network":
        """The network in a model file, which is not trusted."""
        settings, divisor = stored.settings, stored.array("divisor", np.float32, MEL.bands)
        frames = int(settings["frames"])
        if not frames_in(1) <= frames <= frames_in(LONGEST_SECONDS) or divisor.min() <= 0:
            raise ValueError("its front end is out of range")
        return cls(
            Architecture(str(settings["arch"]), MULTISCALE if settings["multiscale"] else ()),
            frames,
            stored.array("mean", np.float32, MEL.bands),
            divisor,
            stored.array("graph", np.uint8, None).tobytes(),
            {
                name.removeprefix(_WEIGHT): array
                for name, array in stored.arrays.items()
                if name.startswith(_WEIGHT)
            },
            str(settings["recipe"]),
            int(settings["epochs"]),
        )

"""Write ONNX graphs as nested calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

_OPSETS = (onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid("com.microsoft", 1))
FLOAT, INT, BOOL = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL
Ports = Mapping[str, tuple[int, Sequence[int | str | None]]]
"""The type and shape of each input or output, by name."""


class Graph:
    """An ONNX graph under construction. An input is a value's name, or an array to store."""

    def __init__(self, prefix: str = "v") -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[onnx.TensorProto] = []
        self._prefix = prefix

    def op(self, kind: str, *inputs: str | ArrayLike, name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        return self.ops(kind, [name or f"{self._prefix}{len(self.nodes)}"], *inputs, **attributes)[
            0
        ]

    def ops(
        self, kind: str, names: list[str], *inputs: str | ArrayLike, **attributes: Any
    ) -> list[str]:
        """Add a node that has several outputs, and return their names."""
        sources = [x if isinstance(x, str) else self._store(x) for x in inputs]
        self.nodes.append(onnx.helper.make_node(kind, sources, names, **attributes))
        return names

    def _store(self, values: ArrayLike) -> str:
        array, name = np.asarray(values), f"{self._prefix}w{len(self.tensors)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.tensors.append(onnx.numpy_helper.from_array(array, name))
        return name

    def graph(self, inputs: Ports, outputs: Ports) -> onnx.GraphProto:
        """The finished graph, which can be the body of a loop."""
        ends = (
            [onnx.helper.make_tensor_value_info(name, *port) for name, port in end.items()]
            for end in (inputs, outputs)
        )
        return onnx.helper.make_graph(
            self.nodes, self._prefix, next(ends), next(ends), self.tensors
        )

    def model(self, inputs: Ports, outputs: Ports) -> bytes:
        """The finished graph as a serialised model."""
        model = onnx.helper.make_model(
            self.graph(inputs, outputs), opset_imports=_OPSETS, ir_version=9
        )
        content: bytes = model.SerializeToString()
        return content

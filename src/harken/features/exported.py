"""The front end as ONNX nodes, for exported models. It needs only the commonest operators."""

import numpy as np

from harken.features.mel import MelSpec
from harken.onnx_graph import BOOL, FLOAT, Graph


def tidy_nodes(graph: Graph, audio: str) -> tuple[str, str]:
    """[1, samples] audio without zeros at its ends or a DC offset, and its [1] length."""
    op, each_end = graph.op, [0, 1, 0, 1]
    marks = op("Pad", op("Cast", op("Cast", audio, to=BOOL), to=FLOAT), each_end)
    first = op("Max", op("Sub", op("ArgMax", marks, axis=1, keepdims=0), [1]), [0])
    end = op("ArgMax", marks, axis=1, keepdims=0, select_last_index=1)
    core = op("Slice", audio, first, end, [1])
    length = op("Shape", core, start=1)
    offset = op("Div", op("ReduceSum", op("Pad", core, each_end)), op("Cast", length, to=FLOAT))
    return op("Sub", core, offset), length


def power_nodes(graph: Graph, audio: str, spec: MelSpec) -> str:
    """`spec.power` of [1, samples] audio, as [1, frames, bands]."""
    bins = np.flatnonzero(spec.filters.any(axis=0))
    waves = np.exp(-2j * np.pi * np.outer(bins, np.arange(spec.window)) / spec.fft) * spec.weights
    basis = np.concatenate([waves.real, waves.imag])
    # With no mean of its own, a wave ignores the mean of the frame.
    basis -= basis.mean(axis=1, keepdims=True)
    spectrum = graph.op(
        "Conv", graph.op("Unsqueeze", audio, [1]), basis[:, None], strides=[spec.hop]
    )
    energy = graph.op("Transpose", graph.op("Mul", spectrum, spectrum), perm=[0, 2, 1])
    return graph.op("MatMul", energy, np.tile(spec.filters[:, bins].T, (2, 1)))

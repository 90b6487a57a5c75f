"""Join Whisper's layers and the shipped statistics into the encoder's graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.methods.fewshot.sizes import Size
from harken.methods.fewshot.weights import Weights
from harken.methods.fewshot.whisper import WhisperGraph
from harken.onnx_graph import FLOAT, INT, Ports

_INPUTS: Ports = {"mel": (FLOAT, ["frames", 80]), "first": (INT, [1]), "end": (INT, [1])}
# Loud steps count for more in a sound's statistics, so the silence around it counts for little.
_POOLING_POWER = 0.3


def encoder_graph(
    size: Size, weights: Weights, statistics: Mapping[str, NDArray[Any]], *, exact: bool = False
) -> bytes:
    """A graph from `mel` to the `steps` and `moments` of steps `first` to `end`; see `Encoder`."""
    graph = WhisperGraph(weights, exact=exact)
    speech, level = _tapped(graph, size)
    projection, centroids = (
        statistics[name].astype(np.float32) for name in ("projection", "centroids")
    )
    projected = graph.linear(speech, projection, -statistics["mean"] @ projection)
    vectors = graph.op("LpNormalization", projected, axis=1)
    matches = graph.linear(vectors, centroids.T, -0.5 * np.square(centroids).sum(axis=1))
    quiet = graph.op("Slice", matches, [0], statistics["quiet_count"].reshape(1), [1])
    best = [graph.op("ReduceMax", scores, [1]) for scores in (matches, quiet)]
    graph.op("Concat", vectors, *best, level, axis=1, name="steps")
    return graph.model(
        _INPUTS, {"steps": (FLOAT, ["kept", "values"]), "moments": (FLOAT, ["moments"])}
    )


def layers_graph(size: Size, weights: Weights) -> bytes:
    """Like `encoder_graph`, but `steps` are the raw layers that the statistics are made from."""
    graph = WhisperGraph(weights)
    graph.op("Identity", _tapped(graph, size)[0], name="steps")
    return graph.model(
        _INPUTS, {"steps": (FLOAT, ["kept", "values"]), "moments": (FLOAT, ["moments"])}
    )


def _tapped(graph: WhisperGraph, size: Size) -> tuple[str, str]:
    """Adds `moments`. Returns the joined speech layers, and the (kept, 1) log energy."""
    layers = graph.layers("mel", ("first", "end"), [*size.speech_layers, *size.sound_layers])
    by_step = graph.op("Slice", graph.op("Reshape", "mel", [-1, 160]), "first", "end")
    level = graph.op("Log", graph.op("Add", graph.op("ReduceSum", by_step, [1]), 1e-20))
    weight = graph.op("Transpose", graph.op("Exp", graph.op("Mul", level, _POOLING_POWER)))
    sound = graph.op("Concat", *(layers[n] for n in size.sound_layers), axis=1)
    sums = [graph.op("MatMul", weight, x) for x in (sound, graph.op("Mul", sound, sound))]
    moments = graph.op("Concat", graph.op("ReduceSum", weight), *sums, axis=1)
    graph.op("Squeeze", moments, [0], name="moments")
    return graph.op("Concat", *(layers[n] for n in size.speech_layers), axis=1), level

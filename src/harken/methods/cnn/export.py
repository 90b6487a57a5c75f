"""One ONNX file from samples to probabilities: the front end, then the network."""

import onnx
import onnx.compose

from harken.features.exported import power_nodes, tidy_nodes
from harken.methods.cnn.frontend import MEL, POWER_FLOOR, centring_weights, samples_of
from harken.methods.cnn.network import Network
from harken.onnx_graph import FLOAT, Graph


def with_front_end(network: Network, labels: int) -> bytes:
    """A model from `audio` [1, samples] to `probabilities` [1, labels]."""
    graph = Graph("front")
    centred = graph.op("Sub", _best_window(graph, network.frames), network.mean)
    graph.op("Unsqueeze", graph.op("Div", centred, network.divisor), [1], name="net_features")
    inner = onnx.compose.add_prefix(onnx.load_from_string(network.model()), "net_").graph
    graph.nodes += inner.node
    graph.tensors += inner.initializer
    logits = graph.op("Slice", "net_logits", [0], [labels], [1])
    graph.op("Softmax", logits, axis=1, name="probabilities")
    return graph.model({"audio": (FLOAT, [1, "samples"])}, {"probabilities": (FLOAT, [1, labels])})


def _best_window(graph: Graph, frames: int) -> str:
    """`best_window` of the `log_mel` of the audio, as [1, frames, bands]."""
    op, window_samples = graph.op, samples_of(frames)
    audio, length = tidy_nodes(graph, "audio")
    power = power_nodes(graph, op("Pad", audio, [0, 0, 0, window_samples]), MEL)
    log_mel = op("Log", op("Add", power, POWER_FLOOR))
    levels = op("Unsqueeze", op("ReduceMean", log_mel, [2], keepdims=0), [1])
    scores = op("Conv", levels, centring_weights(frames)[None, None])
    spare = op("Div", op("Max", op("Sub", length, [window_samples]), [0]), [MEL.hop])
    allowed = op("Slice", scores, [0], op("Add", spare, [1]), [2])
    start = op("Reshape", op("ArgMax", allowed, axis=2), [1])
    return op("Slice", log_mel, start, op("Add", start, [frames]), [1])

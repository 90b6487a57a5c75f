"""One ONNX file from samples to probabilities: the front end, then the network."""

import numpy as np
import onnx
import onnx.compose
import onnx.parser
from onnx import numpy_helper

from harken.methods.cnn.frontend import MEL, POWER_FLOOR, centring_weights, samples_of
from harken.methods.cnn.network import OPSET, Network

# This trims zeros and takes out the offset as `tidy` does, then follows `log_mel` and
# `best_window`. The transform is a convolution, so it needs only the commonest operators.
_FRONT_END = """
harken (float[1, samples] audio) => (float[1, {labels}] probabilities) {{
    is_sound = Cast<to = 9>(audio)
    sound = Cast<to = 1>(is_sound)
    marks = Pad(sound, one_each_end)
    first_mark = ArgMax<axis = 1, keepdims = 0>(marks)
    end_mark = ArgMax<axis = 1, keepdims = 0, select_last_index = 1>(marks)
    before = Sub(first_mark, one)
    first = Max(before, zero)
    core = Slice(audio, first, end_mark, one)
    padded_core = Pad(core, one_each_end)
    core_sum = ReduceSum(padded_core)
    length = Sub(end_mark, first)
    count = Cast<to = 1>(length)
    offset = Div(core_sum, count)
    tidy = Sub(core, offset)

    padded = Pad(tidy, padding)
    wave = Unsqueeze(padded, one)
    spectrum = Conv<strides = [{hop}]>(wave, basis)
    energy = Mul(spectrum, spectrum)
    by_frame = Transpose<perm = [0, 2, 1]>(energy)
    power = MatMul(by_frame, filters)
    floored = Add(power, floor)
    log_mel = Log(floored)

    levels = ReduceMean<keepdims = 0>(log_mel, two)
    curve = Unsqueeze(levels, one)
    scores = Conv(curve, centring)
    spare_samples = Sub(length, window_samples)
    some_spare = Max(spare_samples, zero)
    spare_frames = Div(some_spare, hop)
    choices = Add(spare_frames, one)
    allowed = Slice(scores, zero, choices, two)
    best = ArgMax<axis = 2>(allowed)
    start = Reshape(best, one)
    end = Add(start, frames)
    window = Slice(log_mel, start, end, one)

    shifted = Sub(window, mean)
    normalised = Div(shifted, divisor)
    net_features = Unsqueeze(normalised, one)
    label_logits = Slice(net_logits, zero, labels, one)
    probabilities = Softmax<axis = 1>(label_logits)
}}
"""
_NODES_AFTER_NETWORK = 2


def with_front_end(network: Network, labels: int) -> onnx.ModelProto:
    """A model from `audio` [1, samples] to `probabilities` [1, labels]."""
    inner = onnx.compose.add_prefix(onnx.load_from_string(network.model()), "net_")
    graph = onnx.parser.parse_graph(_FRONT_END.format(labels=labels, hop=MEL.hop))
    after = list(graph.node[-_NODES_AFTER_NETWORK:])
    del graph.node[-_NODES_AFTER_NETWORK:]
    graph.node.extend([*inner.graph.node, *after])
    graph.initializer.extend([*inner.graph.initializer, *_constants(network, labels)])
    opsets = [onnx.helper.make_opsetid("", OPSET)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=inner.ir_version)


def _constants(network: Network, labels: int) -> list[onnx.TensorProto]:
    window_samples = samples_of(network.frames)
    bins = np.flatnonzero(MEL.filters.any(axis=0))
    waves = np.exp(-2j * np.pi * np.outer(bins, np.arange(MEL.window)) / MEL.fft) * MEL.weights
    basis = np.concatenate([waves.real, waves.imag])
    floats = {
        # With no mean of its own, a wave ignores the mean of the frame.
        "basis": (basis - basis.mean(axis=1, keepdims=True))[:, None],
        "filters": np.tile(MEL.filters[:, bins].T, (2, 1)),
        "floor": POWER_FLOOR,
        "centring": centring_weights(network.frames)[None, None],
        "mean": network.mean,
        "divisor": network.divisor,
    }
    integers = {
        "zero": [0],
        "one": [1],
        "two": [2],
        "one_each_end": [0, 1, 0, 1],
        "padding": [0, 0, 0, window_samples],
        "window_samples": [window_samples],
        "hop": [MEL.hop],
        "frames": [network.frames],
        "labels": [labels],
    }
    return [
        *(numpy_helper.from_array(np.asarray(v, np.float32), name) for name, v in floats.items()),
        *(numpy_helper.from_array(np.asarray(v, np.int64), name) for name, v in integers.items()),
    ]

"""`classify` as one ONNX graph: the front end, the encoder, Viterbi and the sounds' regression."""

from collections import defaultdict

import numpy as np
import onnx
from numpy.typing import NDArray

from harken.decode.graph import StateGraph
from harken.features.exported import power_nodes, tidy_nodes
from harken.methods.fewshot.encoder import WHOLE, Floats
from harken.methods.fewshot.frontend import MEL, OVERHANG, SHORTEST_STEPS, STEP
from harken.methods.fewshot.sounds import SHARPNESS, Sounds
from harken.methods.fewshot.stage import IMPOSSIBLE, SOUND_SHARPNESS, WORD_SHARPNESS, Stage
from harken.methods.fewshot.words import Words
from harken.onnx_graph import BOOL, FLOAT, INT, Graph


def export_graph(stage: Stage) -> bytes:
    """`Stage.probabilities` as a model from `audio` [1, samples] to `probabilities`."""
    graph, labels = Graph("clip"), len(stage.words.takes)
    op, is_word = graph.op, np.diff(stage.words.first) > 0
    vectors, moments = _encode(graph, stage, *_mel(graph))
    logits = op("Identity", np.zeros(labels))
    if is_word.any():
        totals = _totals(graph, stage.words, vectors)
        logits = op("Mul", op("Sub", totals, op("ReduceMax", totals)), WORD_SHARPNESS)
    if stage.sounds:
        by_summary = op("Mul", _sound_scores(graph, stage.sounds, moments), SOUND_SHARPNESS)
        best_word = op("ReduceMax", op("Where", is_word, by_summary, IMPOSSIBLE))
        logits = op("Where", is_word, op("Add", logits, best_word), by_summary)
    op("Softmax", op("Unsqueeze", logits, [0]), name="probabilities")
    return graph.model({"audio": (FLOAT, [1, "samples"])}, {"probabilities": (FLOAT, [1, labels])})


def _mel(graph: Graph) -> tuple[str, str]:
    """`clip_mel`, and the [1] number of steps."""
    op = graph.op
    audio, length = tidy_nodes(graph, "audio")
    before = op("Div", op("Max", op("Sub", [SHORTEST_STEPS * STEP], length), [0]), [2])
    steps = op("Max", op("Div", length, [STEP]), [SHORTEST_STEPS])
    padded = op(
        "Pad", audio, op("Concat", [0], before, [0], [SHORTEST_STEPS * STEP + OVERHANG], axis=0)
    )
    used = op("Slice", padded, [0], op("Add", op("Mul", steps, [STEP]), [OVERHANG]), [1])
    return op("Squeeze", power_nodes(graph, used, MEL), [0]), steps


def _encode(graph: Graph, stage: Stage, mel: str, steps: str) -> tuple[str, str]:
    """`Encoder.encode`: the (steps, dimensions) vectors, and the moments."""
    body, size = Graph("window"), stage.words.means.shape[1]
    op = body.op
    first = op("Mul", "turn", [WHOLE.kept])
    end = op("Min", op("Add", first, [WHOLE.kept]), steps)
    low = op("Max", op("Sub", first, [WHOLE.before]), [0])
    op("Slice", mel, op("Mul", low, [2]), op("Mul", op("Add", end, [WHOLE.after]), [2]), name="mel")
    op("Sub", first, low, name="first")
    op("Sub", end, low, name="end")
    encoder = onnx.ModelProto.FromString(stage.encoder.graph.tobytes()).graph
    body.nodes += encoder.node
    body.tensors += encoder.initializer
    # Every turn must give the same shape, so the last window's steps are padded and later cut.
    spare = op("Concat", [0, 0], op("Sub", [WHOLE.kept], op("Sub", end, first)), [0], axis=0)
    outputs = {
        op("Identity", "going"): (BOOL, []),
        op("Pad", op("Slice", "steps", [0], [size], [1]), spare): (FLOAT, [WHOLE.kept, size]),
        op("Identity", "moments"): (FLOAT, [None]),
    }
    turns = graph.op(
        "Squeeze", graph.op("Div", graph.op("Add", steps, [WHOLE.kept - 1]), [WHOLE.kept])
    )
    looped = body.graph({"turn": (INT, []), "going": (BOOL, [])}, outputs)
    vectors, moments = graph.ops(
        "Loop", ["window_vectors", "window_moments"], turns, True, body=looped
    )
    joined = graph.op("Slice", graph.op("Reshape", vectors, [-1, size]), [0], steps)
    return joined, graph.op("ReduceSum", moments, [0], keepdims=0)


def _totals(graph: Graph, words: Words, vectors: str) -> str:
    """`Words.totals`. One extra state, the last, stands for the time before the clip."""
    states, body = words.one_word, Graph("step")
    count = len(states.column)
    into_states, into_labels = _predecessors(states)
    scores = graph.op("Add", graph.op("MatMul", vectors, words.weights.T), words.bias)
    moved = body.op(
        "Add", _best_of(body, "so_far", into_states), body.op("Gather", "scores", states.column)
    )
    after = body.op("Concat", moved, [IMPOSSIBLE], axis=0)
    inputs = {"so_far": (FLOAT, [count + 1]), "scores": (FLOAT, [len(words.bias)])}
    step = body.graph(inputs, {after: (FLOAT, [count + 1])})
    start = np.append(np.full(count, IMPOSSIBLE), 0.0)
    return _best_of(
        graph, graph.op("Scan", start, scores, body=step, num_scan_inputs=1), into_labels
    )


Sources = tuple[NDArray[np.int64], Floats]
"""For each target, the states that lead to it and those arcs' weights, padded to one width."""


def _best_of(graph: Graph, scores: str, sources: Sources) -> str:
    return graph.op(
        "ReduceMax",
        graph.op("Add", graph.op("Gather", scores, sources[0]), sources[1]),
        [1],
        keepdims=0,
    )


def _predecessors(states: StateGraph) -> tuple[Sources, Sources]:
    """The ways into each state, with the junctions folded away, and into each label's end."""
    count, nodes = len(states.column), len(states.first) - 1
    ways: dict[int, list[tuple[int, float]]] = defaultdict(list, {states.start: [(count, 0.0)]})
    for node in range(nodes):
        for arc in range(states.first[node], states.first[node + 1]):
            origins = [(node, 0.0)] if node < count else ways[node]
            ways[states.target[arc]] += [(origin, w + states.weight[arc]) for origin, w in origins]

    def padded(targets: range) -> Sources:
        width = max(len(ways[target]) for target in targets)
        rows = np.array([ways[t] + [(count, IMPOSSIBLE)] * (width - len(ways[t])) for t in targets])
        return rows[..., 0].astype(np.int64), rows[..., 1].astype(np.float32)

    return padded(range(count)), padded(range(count + 1, nodes))


def _sound_scores(graph: Graph, sounds: Sounds, moments: str) -> str:
    """`Sounds.scores` of `summarise`."""
    op, size = graph.op, len(sounds.centre) // 2
    means = op("Div", moments, op("Slice", moments, [0], [1]))
    mean, square = (op("Slice", means, [start], [start + size]) for start in (1, 1 + size))
    deviation = op("Sqrt", op("Max", op("Sub", square, op("Mul", mean, mean)), 1e-6))
    direction = op(
        "LpNormalization", op("Sub", op("Concat", mean, deviation, axis=0), sounds.centre)
    )
    likeness = op(
        "Exp", op("Mul", op("Sub", op("MatMul", direction, sounds.exemplars.T), 1.0), SHARPNESS)
    )
    return op("MatMul", likeness, sounds.shares.T)

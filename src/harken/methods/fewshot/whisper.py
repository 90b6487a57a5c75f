"""Whisper's first layers as an int8 ONNX graph, built without torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harken.onnx_graph import Graph

Weights = Mapping[str, NDArray[np.float32]]
_POSITIONS = 300
_HEAD_WIDTH = 64
_PEAK = 1.0
_RANGE_DB = 80
# Processors without VNNI add two 8-bit products in 16 bits, which overflows with larger weights.
_LARGEST_WEIGHT = 63


class WhisperGraph(Graph):
    """Adds Whisper's layers. With exact, the weights stay float32."""

    def __init__(self, weights: Weights, *, exact: bool = False) -> None:
        super().__init__()
        self._weights, self._exact = weights, exact
        self._width = len(weights["conv1.bias"])

    def layers(self, mel: str, keep: tuple[str, str], taps: Sequence[int]) -> dict[int, str]:
        """From (2 * steps, 80) mel power to each tapped layer's normalised (kept, width) output.

        Keep is the first step to give out and the one after the last, each of shape (1,).
        """
        hidden, tapped = self._stem(mel), {}
        for layer in range(1, max(taps) + 1):
            is_last = layer == max(taps)
            hidden = self._layer(hidden, f"layers.{layer - 1}.", keep if is_last else None)
            if layer in taps:
                kept = hidden if is_last else self.op("Slice", hidden, *keep, [1])
                normed = self.op("LayerNormalization", kept, np.ones(self._width))
                tapped[layer] = self.op("Squeeze", normed, [0])
        return tapped

    def linear(self, x: str, matrix: NDArray[Any], bias: NDArray[Any]) -> str:
        """x times an (inputs, outputs) matrix, plus an (outputs,) bias."""
        if self._exact:
            return self.op("Add", self.op("MatMul", x, matrix), bias)
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        whole = np.round(matrix / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, whole, scale, "", bias, domain="com.microsoft")

    def _gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def _stem(self, mel: str) -> str:
        # The level is set from this input alone, so gain does not matter and no future is needed.
        logs = self.op("Log", self.op("Max", mel, 1e-20))
        below_peak = self.op("Sub", logs, self.op("ReduceMax", logs))
        floored = self.op("Max", below_peak, -_RANGE_DB / 10 * np.log(10))
        x = self.op("Add", self.op("Mul", floored, 0.25 / np.log(10)), 1 + _PEAK / 4)
        x = self._convolution(self._convolution(x, "conv1.", stride=1), "conv2.", stride=2)
        table = self._weights["embed_positions.weight"][:_POSITIONS]
        positions = self.op("Slice", table, [0], self.op("Shape", x, end=1))
        return self.op("Unsqueeze", self.op("Add", x, positions), [0])

    def _convolution(self, x: str, name: str, *, stride: int) -> str:
        padded = self.op("Pad", x, [1, 0, 1, 0])
        shifts = [
            self.op("Slice", padded, [start], [end], [0], [stride])
            for start, end in ((0, -2), (1, -1), (2, 1 << 30))
        ]
        kernel = self._weights[name + "weight"]
        matrix = kernel.transpose(2, 1, 0).reshape(-1, len(kernel))
        joined = self.op("Concat", *shifts, axis=1)
        return self._gelu(self.linear(joined, matrix, self._weights[name + "bias"]))

    def _layer(self, x: str, name: str, keep: tuple[str, str] | None) -> str:
        asking = normed = self._norm(x, name + "self_attn_layer_norm.")
        if keep:
            x, asking = (self.op("Slice", value, *keep, [1]) for value in (x, normed))
        projected = [
            self._dense(source, f"{name}self_attn.{part}_proj.")
            for source, part in ((asking, "q"), (normed, "k"), (normed, "v"))
        ]
        heads = self._width // _HEAD_WIDTH
        mixed = self.op("MultiHeadAttention", *projected, num_heads=heads, domain="com.microsoft")
        x = self.op("Add", x, self._dense(mixed, name + "self_attn.out_proj."))
        wide = self._gelu(self._dense(self._norm(x, name + "final_layer_norm."), name + "fc1."))
        return self.op("Add", x, self._dense(wide, name + "fc2."))

    def _norm(self, x: str, name: str) -> str:
        gain, bias = self._weights[name + "weight"], self._weights[name + "bias"]
        return self.op("LayerNormalization", x, gain, bias)

    def _dense(self, x: str, name: str) -> str:
        matrix = self._weights[name + "weight"].T
        return self.linear(x, matrix, self._weights.get(name + "bias", np.zeros(matrix.shape[1])))

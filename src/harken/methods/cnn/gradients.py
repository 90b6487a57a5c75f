"""One forward and backward pass: eager, across workers, or as a CUDA graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from harken.methods.cnn.hardware import Hardware


class Gradients:
    """Sets the `grad` of a network's weights from one batch."""

    def __init__(self, network: nn.Module, hardware: Hardware) -> None:
        self._weights, self._hardware = list(network.parameters()), hardware
        self._network = DistributedDataParallel(network) if hardware.workers > 1 else network

    def __call__(self, x: Tensor, targets: Tensor) -> Tensor:
        """The loss on (batch, 1, frames, bands) input and (batch, classes) probabilities."""
        for weight in self._weights:
            weight.grad = None
        with self._hardware.autocast():
            logits = self._network(x)
        loss = functional.cross_entropy(logits.float(), targets)
        loss.backward()  # type: ignore[no-untyped-call]
        return loss.detach()


class GraphedGradients(Gradients):
    """The same for batches of one shape, with one launch in place of thousands."""

    def __init__(self, network: nn.Module, hardware: Hardware, x: Tensor, targets: Tensor) -> None:
        super().__init__(network, hardware)
        self._x, self._targets = x.clone(), targets.clone()
        statistics = [buffer.clone() for buffer in network.buffers()]
        # cuDNN picks its kernels on first use, which a capture does not allow.
        side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                super().__call__(self._x, self._targets)
        torch.cuda.current_stream().wait_stream(side)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph):
            self._loss = super().__call__(self._x, self._targets)
        for buffer, before in zip(network.buffers(), statistics, strict=True):
            buffer.copy_(before)

    def __call__(self, x: Tensor, targets: Tensor) -> Tensor:
        """The loss. Each replay overwrites it, and the gradients, in place."""
        self._x.copy_(x)
        self._targets.copy_(targets)
        self._graph.replay()
        return self._loss

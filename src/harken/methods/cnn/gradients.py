"""One forward and backward pass, in one process or across workers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.func import functional_call
from torch.nn import functional
from torch.nn.parallel import DistributedDataParallel

from harken.methods.cnn.hardware import Hardware


def _cast(tensors: Sequence[Tensor], dtype: torch.dtype) -> tuple[Tensor, ...]:
    copies = [torch.empty_like(tensor, dtype=dtype) for tensor in tensors]
    torch._foreach_copy_(copies, list(tensors))
    return tuple(copies)


class _CastTogether(Function):
    """Autocast launches two kernels for each layer's weights. This launches a few for all."""

    @staticmethod
    def forward(ctx: Any, dtype: torch.dtype, *weights: Tensor) -> tuple[Tensor, ...]:
        return _cast(weights, dtype)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_cast(grads, torch.float32)


class Gradients:
    """Sets the `grad` of a network's weights from one batch."""

    def __init__(self, network: nn.Module, hardware: Hardware, *, cast_together: bool) -> None:
        self._weights, self._hardware = list(network.parameters()), hardware
        self._network = DistributedDataParallel(network) if hardware.workers > 1 else network
        self._kernels = {
            name: weight
            for name, weight in self._network.named_parameters()
            if cast_together and weight.ndim > 1
        }

    def __call__(self, x: Tensor, targets: Tensor) -> Tensor:
        """The loss on (batch, 1, frames, bands) input and (batch, classes) probabilities."""
        for weight in self._weights:
            weight.grad = None
        with self._hardware.autocast():
            logits = self._forward(x)
        loss = functional.cross_entropy(logits.float(), targets)
        loss.backward()  # type: ignore[no-untyped-call]
        return loss.detach()

    def _forward(self, x: Tensor) -> Any:
        if not self._kernels:
            return self._network(x)
        cast = _CastTogether.apply(self._hardware.dtype, *self._kernels.values())  # type: ignore[no-untyped-call]
        return functional_call(self._network, dict(zip(self._kernels, cast, strict=True)), (x,))

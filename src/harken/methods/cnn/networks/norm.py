"""Batch norm with ReLU, fused for bfloat16 training on a CPU.

Every layer of a dense block normalises the same earlier channels, and so finds the same means
and variances. `FusedStack` measures them once, and sends the gradient through them once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import Function

from harken.methods.cnn.networks import kernels
from harken.methods.cnn.networks.kernels import Bits, Floats

# The loops use one thread, so PyTorch's own threaded kernels are left to larger machines.
MAX_FUSED_THREADS = 4
EPSILON = 1e-5
MOMENTUM = 0.1


def _fusable(module: nn.Module, x: Tensor) -> bool:
    few_threads = torch.get_num_threads() <= MAX_FUSED_THREADS
    return module.training and x.is_cpu and x.dtype == torch.bfloat16 and few_threads


def _bits(x: Tensor) -> Bits:
    """(batch, channels, frames, bands) as (rows, channels); a view if x is channels-last."""
    rows = x.detach().permute(0, 2, 3, 1).contiguous().view(torch.uint16)
    return rows.numpy().reshape(-1, x.shape[1])


def _empty(grid: tuple[int, ...], channels: int) -> tuple[Tensor, Bits]:
    """A new channels-last map over (batch, frames, bands), and its rows."""
    rows = torch.empty(*grid, channels, dtype=torch.bfloat16)
    return rows.permute(0, 3, 1, 2), rows.view(torch.uint16).numpy().reshape(-1, channels)


@dataclass(frozen=True)
class _Batch:
    """One batch's activations and their per-channel moments."""

    grid: tuple[int, ...]
    x: Bits
    mean: Floats
    variance: Floats

    def forward(self, ctx: Any, norm: "NormReLU") -> Tensor:
        """Normalise as many leading channels as `norm` has, and note what backward needs."""
        channels, rows = norm.num_features, len(self.x)
        ctx.batch, ctx.mean = self, self.mean[:channels]
        ctx.precision = 1 / np.sqrt(self.variance[:channels] + np.float32(EPSILON))
        ctx.scale = norm.weight.detach().numpy() * ctx.precision
        ctx.shift = norm.bias.detach().numpy() - ctx.mean * ctx.scale
        mean, variance = norm.get_buffer("running_mean"), norm.get_buffer("running_var")
        kernels.track(mean.numpy(), self.mean, 1.0, MOMENTUM)
        kernels.track(variance.numpy(), self.variance, rows / max(rows - 1, 1), MOMENTUM)
        out, bits = _empty(self.grid, channels)
        kernels.scale_relu(self.x, ctx.scale, ctx.shift, bits)
        return out

    def backward(
        self, ctx: Any, grad: Bits, total: Floats | None
    ) -> tuple[Tensor, Tensor, Floats, Floats]:
        """Gradients of weight and bias, and the slope and offset in x of the indirect part."""
        bias, centred = kernels.relu_sums(grad, self.x, ctx.scale, ctx.shift, ctx.mean, total)
        weight, share = centred * ctx.precision, ctx.scale / np.float32(len(grad))
        slope = share * weight * ctx.precision
        offset = share * bias - slope * ctx.mean
        return torch.from_numpy(weight), torch.from_numpy(bias), slope, offset


class _NormReLU(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: "NormReLU") -> Tensor:
        bits = _bits(x)
        return _Batch((len(x), *x.shape[2:]), bits, *kernels.moments(bits)).forward(ctx, norm)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        batch, grad = ctx.batch, _bits(grads[0])
        weight, bias, slope, offset = batch.backward(ctx, grad, None)
        out, bits = _empty(batch.grid, grad.shape[1])
        kernels.input_grad(grad, batch.x, ctx.scale, ctx.shift, slope, offset, bits)
        del ctx.batch
        return out, weight, bias, None


class NormReLU(nn.BatchNorm2d):
    """`BatchNorm2d`, then ReLU."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, eps=EPSILON, momentum=MOMENTUM)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to the same shape."""
        if _fusable(self, input):
            out: Tensor = _NormReLU.apply(input, self.weight, self.bias, self)  # type: ignore[no-untyped-call]
            return out
        return super().forward(input).relu_()


@dataclass(frozen=True)
class _Shared:
    """A dense block's channels, and the gradient that its layers have sent them so far."""

    batch: _Batch
    total: Floats
    slope: Floats
    offset: Floats


class _Append(Function):
    """Add channels. The token makes autograd finish all their readers before this step."""

    @staticmethod
    def forward(ctx: Any, token: Tensor, x: Tensor, shared: _Shared, first: int) -> Tensor:
        ctx.shared, ctx.first, ctx.channels = shared, first, x.shape[1]
        batch, bits, span = shared.batch, _bits(x), slice(first, first + x.shape[1])
        batch.x[:, span] = bits
        batch.mean[span], batch.variance[span] = kernels.moments(bits)
        return torch.empty(0)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        shared = ctx.shared
        out, bits = _empty(shared.batch.grid, ctx.channels)
        kernels.stacked_grad(
            shared.total, shared.batch.x, shared.slope, shared.offset, ctx.first, bits
        )
        del ctx.shared
        return grads[0], out, None, None


class _Read(Function):
    @staticmethod
    def forward(
        ctx: Any, token: Tensor, weight: Tensor, bias: Tensor, norm: NormReLU, shared: _Shared
    ) -> Tensor:
        ctx.shared = shared
        return shared.batch.forward(ctx, norm)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        shared = ctx.shared
        weight, bias, slope, offset = shared.batch.backward(ctx, _bits(grads[0]), shared.total)
        shared.slope[: len(slope)] += slope
        shared.offset[: len(offset)] += offset
        del ctx.shared, ctx.batch
        return torch.empty(0), weight, bias, None, None


class Stack:
    """Feature maps stacked as channels, for one pass through a dense block."""

    def __init__(self) -> None:
        self._maps: list[Tensor] = []

    def append(self, x: Tensor) -> None:
        """Stack (batch, channels, frames, bands) on what is there."""
        self._maps = [torch.cat([*self._maps, x], 1) if self._maps else x]

    def read(self, norm: NormReLU) -> Tensor:
        """Everything stacked so far, through `norm`."""
        out: Tensor = norm(self._maps[0])
        return out


class FusedStack(Stack):
    """A `Stack` in one buffer of `width` channels, with their moments measured once."""

    def __init__(self, grid: tuple[int, ...], width: int) -> None:
        _, bits = _empty(grid, width)
        mean, variance, slope, offset = np.zeros((4, width), np.float32)
        total = torch.zeros(bits.shape).numpy()
        self._shared = _Shared(_Batch(grid, bits, mean, variance), total, slope, offset)
        self._token, self._filled = torch.empty(0), 0

    def append(self, x: Tensor) -> None:
        """Stack (batch, channels, frames, bands) on what is there."""
        self._token = _Append.apply(self._token, x, self._shared, self._filled)  # type: ignore[no-untyped-call]
        self._filled += x.shape[1]

    def read(self, norm: NormReLU) -> Tensor:
        """Everything stacked so far, through `norm`."""
        out: Tensor = _Read.apply(self._token, norm.weight, norm.bias, norm, self._shared)  # type: ignore[no-untyped-call]
        return out


def start_stack(block: nn.Module, x: Tensor, width: int) -> Stack:
    """The fastest stack that can hold x and grow to `width` channels."""
    stack = FusedStack((len(x), *x.shape[2:]), width) if _fusable(block, x) else Stack()
    stack.append(x)
    return stack

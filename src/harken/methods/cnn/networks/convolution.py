"""Convolutions that become matrix products where those are faster on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn import functional

# oneDNN's weight gradient takes up to four times as long on wide maps with this few cells.
TINY_MAP, WIDE = 24, 128


def _rows(x: Tensor) -> Tensor:
    return x.permute(0, 2, 3, 1)


class _TinyMap(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, layer: nn.Conv2d) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.stride, ctx.padding = layer.stride, layer.padding
        return functional.conv2d(x, weight, None, layer.stride, layer.padding)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (pad_frames, pad_bands) = ctx.saved_tensors, ctx.padding
        outputs, inputs, frames, bands = weight.shape
        padded = functional.pad(_rows(x), (0, 0, pad_bands, pad_bands, pad_frames, pad_frames))
        patches = padded.unfold(1, frames, ctx.stride[0]).unfold(2, bands, ctx.stride[1])
        columns = patches.permute(0, 1, 2, 4, 5, 3).reshape(-1, frames * bands * inputs)
        weight_grad = _rows(grads[0]).reshape(-1, outputs).T @ columns
        x_grad, _, _ = torch.ops.aten.convolution_backward(
            *(grads[0], x, weight, None, ctx.stride, ctx.padding, (1, 1), False, (0, 0), 1),
            (True, False, False),
        )
        return x_grad, weight_grad.view(outputs, frames, bands, inputs).permute(0, 3, 1, 2), None


class Conv(nn.Conv2d):
    """A `Conv2d` with no bias that keeps the map's size, but for its stride."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int | tuple[int, int],
        *,
        stride: int | tuple[int, int] = 1,
        groups: int = 1,
    ) -> None:
        frames, bands = (size, size) if isinstance(size, int) else size
        padding = (frames // 2, bands // 2)
        super().__init__(inputs, outputs, size, stride, padding, groups=groups, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        """(batch, inputs, frames, bands) to (batch, outputs, frames, bands), less the stride."""
        if self.training and input.is_cpu and input.dtype == torch.bfloat16 and self.groups == 1:
            if self.kernel_size == self.stride == (1, 1):
                return functional.linear(_rows(input), self.weight.flatten(1)).permute(0, 3, 1, 2)
            if input.shape[2] * input.shape[3] <= TINY_MAP and self.out_channels >= WIDE:
                out: Tensor = _TinyMap.apply(input, self.weight.to(input.dtype), self)  # type: ignore[no-untyped-call]
                return out
        return super().forward(input)

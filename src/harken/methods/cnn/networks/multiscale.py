"""The paper's multiscale input: dilated views of a spectrogram, stacked as channels."""

import torch
from torch import Tensor, nn


class Multiscale(nn.Module):
    """One 3x3 convolution for each dilation, side by side."""

    def __init__(self, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.views = nn.ModuleList(nn.Conv2d(1, 1, 3, padding=d, dilation=d) for d in dilations)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, 1, frames, bands) to (batch, dilations, frames, bands), channels-last."""
        return torch.stack([view(x)[:, 0] for view in self.views], 3).permute(0, 3, 1, 2)

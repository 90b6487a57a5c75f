"""The default network: a few plain 2-D convolutions, then residual ones over time.

It has no depthwise layers, which save arithmetic but train slowly on a CPU.
"""

from torch import Tensor, nn

from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.norm import NormReLU


class Compact(nn.Module):
    """Finds local patterns anywhere in frequency, then reads their order in time."""

    def __init__(self, *, channels: int, classes: int, bands: int, width: int = 128) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            *(Conv(channels, 16, 3, stride=(1, 2)), NormReLU(16)),
            *(Conv(16, 32, 3, stride=2), NormReLU(32)),
            *(Conv(32, 32, 3), NormReLU(32)),
            *(Conv(32, 64, 3, stride=(1, 2)), NormReLU(64)),
            *(Conv(64, 64, 3, stride=(1, 2)), NormReLU(64)),
            *(nn.Conv2d(64, width, (1, bands // 16), bias=False), NormReLU(width)),
        )
        self.temporal = nn.ModuleList(
            nn.Sequential(Conv(width, width, (5, 1)), NormReLU(width)) for _ in range(4)
        )
        self.head = nn.Linear(width, classes)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to (batch, classes) logits."""
        x = self.spectral(x)
        for block in self.temporal:
            x = x + block(x)
        logits: Tensor = self.head((x.mean((2, 3)) + x.amax((2, 3))) / 2)
        return logits

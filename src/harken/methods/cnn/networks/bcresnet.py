"""BC-ResNet (Kim et al. 2021): broadcasted residual learning for keyword spotting."""

from torch import Tensor, nn

from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.layers import Pooled
from harken.methods.cnn.networks.norm import NormReLU

# The published network cuts 40 bands into 5 sub-bands; 64 bands divide into 4.
SUB_BANDS = 4
# Blocks, width at scale 1, and frequency stride of each stage. Dilation doubles with each.
STAGES = ((2, 8, 1), (2, 12, 2), (4, 16, 2), (4, 20, 1))


class SubSpectralNorm(nn.Module):
    """Batch norm with its own statistics and weights for each sub-band."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm2d(SUB_BANDS * channels)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to the same shape, staying channels-last."""
        batch, channels, frames, bands = x.shape
        split = x.permute(0, 2, 3, 1).reshape(batch, frames, SUB_BANDS, -1, channels)
        stacked = split.transpose(2, 3).reshape(batch, frames, -1, SUB_BANDS * channels)
        normed: Tensor = self.norm(stacked.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        split = normed.reshape(batch, frames, -1, SUB_BANDS, channels).transpose(2, 3)
        return split.reshape(batch, frames, bands, channels).permute(0, 3, 1, 2)


class BroadcastBlock(nn.Module):
    """A convolution over frequency, then one over time that all bands share."""

    def __init__(self, inputs: int, width: int, *, stride: int, dilation: int) -> None:
        super().__init__()
        self.keeps_shape = inputs == width and stride == 1
        widen = [] if self.keeps_shape else [Conv(inputs, width, 1), NormReLU(width)]
        self.spectral = nn.Sequential(
            *widen,
            Conv(width, width, (1, 3), stride=(1, stride), groups=width),
            SubSpectralNorm(width),
        )
        self.temporal = nn.Sequential(
            nn.Conv2d(width, width, (3, 1), 1, (dilation, 0), (dilation, 1), width, bias=False),
            nn.BatchNorm2d(width),
            nn.SiLU(),
            Conv(width, width, 1),
            nn.Dropout2d(0.1),
        )

    def forward(self, x: Tensor) -> Tensor:
        """(batch, inputs, frames, bands) to (batch, width, frames, bands / stride)."""
        spectral = self.spectral(x)
        total: Tensor = spectral + self.temporal(spectral.mean(3, keepdim=True))
        return (total + x if self.keeps_shape else total).relu()


def bcresnet(scale: int, *, channels: int, classes: int) -> Pooled:
    """BC-ResNet-`scale`."""
    inputs = 16 * scale
    layers: list[nn.Module] = [Conv(channels, inputs, 5, stride=(1, 2)), NormReLU(inputs)]
    for stage, (blocks, base, stride) in enumerate(STAGES):
        for block in range(blocks):
            step = 1 if block else stride
            layers.append(BroadcastBlock(inputs, base * scale, stride=step, dilation=1 << stage))
            inputs = base * scale
    layers += [
        nn.Conv2d(inputs, inputs, 5, padding=(2, 0), groups=inputs, bias=False),
        Conv(inputs, 32 * scale, 1),
        NormReLU(32 * scale),
    ]
    return Pooled(layers, 32 * scale, classes)

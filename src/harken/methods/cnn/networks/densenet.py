"""DenseNet (Huang et al. 2017) for spectrograms."""

from torch import Tensor, nn

from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.layers import Pooled, he_initialise, image_stem
from harken.methods.cnn.networks.norm import NormReLU, start_stack


class DenseBlock(nn.Module):
    """Layers that each read all before them, and the norm and ReLU that follow the block."""

    def __init__(self, inputs: int, layers: int, growth: int) -> None:
        super().__init__()
        self.width = inputs + layers * growth
        widths = range(inputs, self.width, growth)
        self.norms = nn.ModuleList(NormReLU(width) for width in widths)
        self.bodies = nn.ModuleList(
            nn.Sequential(
                Conv(width, 4 * growth, 1), NormReLU(4 * growth), Conv(4 * growth, growth, 3)
            )
            for width in widths
        )
        self.last_norm = NormReLU(self.width)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, inputs, frames, bands) to (batch, width, frames, bands)."""
        stack = start_stack(self, x, self.width)
        for norm, body in zip(self.norms, self.bodies, strict=True):
            stack.append(body(stack.read(norm)))  # type: ignore[arg-type]
        return stack.read(self.last_norm)


def densenet(blocks: tuple[int, ...], *, growth: int, channels: int, classes: int) -> Pooled:
    """A DenseNet with `blocks[i]` layers in block i."""
    width = 2 * growth
    layers = image_stem(channels, width)
    for index, depth in enumerate(blocks):
        if index:
            # A 1x1 convolution commutes with an average, and costs a quarter as much after it.
            layers += [nn.AvgPool2d(2), Conv(width, width // 2, 1)]
            width //= 2
        layers.append(DenseBlock(width, depth, growth))
        width += depth * growth
    network = Pooled(layers, width, classes)
    he_initialise(network, by_outputs=False)
    return network

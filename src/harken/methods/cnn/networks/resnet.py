"""ResNet (He et al. 2016) for spectrograms."""

from torch import nn

from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.layers import Pooled, Residual, he_initialise, image_stem
from harken.methods.cnn.networks.norm import NormReLU

STEM = 64


def _block(inputs: int, width: int, outputs: int, stride: int) -> Residual:
    body: list[nn.Module]
    if outputs == width:
        body = [Conv(inputs, width, 3, stride=stride), NormReLU(width), Conv(width, outputs, 3)]
    else:
        body = [Conv(inputs, width, 1), NormReLU(width)]
        body += [Conv(width, width, 3, stride=stride), NormReLU(width), Conv(width, outputs, 1)]
    shortcut: list[nn.Module] = []
    if stride != 1 or inputs != outputs:
        shortcut = [Conv(inputs, outputs, 1, stride=stride), nn.BatchNorm2d(outputs)]
    return Residual([*body, nn.BatchNorm2d(outputs)], shortcut)


def resnet(stages: tuple[int, ...], *, bottleneck: bool, channels: int, classes: int) -> Pooled:
    """A ResNet with `stages[i]` blocks of width 64 * 2**i."""
    layers, inputs = image_stem(channels, STEM), STEM
    for stage, blocks in enumerate(stages):
        width = STEM << stage
        outputs = 4 * width if bottleneck else width
        for block in range(blocks):
            layers.append(_block(inputs, width, outputs, 2 if stage and not block else 1))
            inputs = outputs
    network = Pooled(layers, inputs, classes)
    he_initialise(network, by_outputs=True)
    return network

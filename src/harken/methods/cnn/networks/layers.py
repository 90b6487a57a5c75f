"""Pieces that several networks share."""

from torch import Tensor, nn

from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.norm import NormReLU


def image_stem(channels: int, width: int) -> list[nn.Module]:
    """The opening of ResNet and DenseNet, which quarters both sides of the map."""
    return [Conv(channels, width, 7, stride=2), NormReLU(width), nn.MaxPool2d(3, 2, 1)]


class Pooled(nn.Module):
    """Layers, a global average, and one linear layer."""

    def __init__(self, layers: list[nn.Module], width: int, classes: int) -> None:
        super().__init__()
        self.features = nn.Sequential(*layers)
        self.head = nn.Linear(width, classes)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to (batch, classes) logits."""
        logits: Tensor = self.head(self.features(x).mean((2, 3)))
        return logits


class Residual(nn.Module):
    """relu(body(x) + shortcut(x))."""

    def __init__(self, body: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.body = nn.Sequential(*body)
        self.shortcut = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        """(batch, channels, frames, bands) to the body's output shape."""
        total: Tensor = self.body(x) + self.shortcut(x)
        return total.relu_()


def he_initialise(network: nn.Module, *, by_outputs: bool) -> None:
    """Draw every convolution's weights as He et al. (2015) do."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out" if by_outputs else "fan_in")

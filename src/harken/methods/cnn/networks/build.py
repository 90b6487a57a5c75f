"""Make a network from its name, and give it the weights of another."""

import inspect
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module

import torch
from torch import nn

from harken.errors import HarkenError
from harken.methods.cnn.architectures import Architecture
from harken.methods.cnn.job import Weights
from harken.methods.cnn.networks.bcresnet import bcresnet
from harken.methods.cnn.networks.compact import Compact
from harken.methods.cnn.networks.densenet import densenet
from harken.methods.cnn.networks.multiscale import Multiscale
from harken.methods.cnn.networks.resnet import resnet
from harken.methods.cnn.networks.sbcnn import SBCNN

MAKERS: dict[str, Callable[..., nn.Module]] = {
    "sbcnn": SBCNN,
    "resnet18": partial(resnet, (2, 2, 2, 2), bottleneck=False),
    "resnet34": partial(resnet, (3, 4, 6, 3), bottleneck=False),
    "resnet50": partial(resnet, (3, 4, 6, 3), bottleneck=True),
    "densenet121": partial(densenet, (6, 12, 24, 16), growth=32),
    "densenet161": partial(densenet, (6, 12, 36, 24), growth=48),
    "densenet169": partial(densenet, (6, 12, 32, 32), growth=32),
    "bcresnet": partial(bcresnet, 2),
    "compact": Compact,
}


def build(architecture: Architecture, *, classes: int, frames: int, bands: int) -> nn.Module:
    """A fresh network from (batch, 1, frames, bands) to (batch, classes) logits."""
    dilations = architecture.dilations
    sizes = {"channels": len(dilations) or 1, "classes": classes, "frames": frames, "bands": bands}
    if architecture.is_custom:
        body = _custom(architecture.name, sizes)
    else:
        body = _make(MAKERS[architecture.name], sizes)
    return nn.Sequential(Multiscale(dilations) if dilations else nn.Identity(), body)


def _make(maker: Callable[..., nn.Module], sizes: Mapping[str, int]) -> nn.Module:
    wanted = inspect.signature(maker).parameters
    return maker(**{name: size for name, size in sizes.items() if name in wanted})


def _custom(name: str, sizes: Mapping[str, int]) -> nn.Module:
    module, _, attribute = name.partition(":")
    # A console script, unlike `python -m`, does not look in the current folder.
    sys.path.append("")
    try:
        network = _make(getattr(import_module(module), attribute), sizes)
        batch = torch.zeros(2, sizes["channels"], sizes["frames"], sizes["bands"])
        shape = tuple(network.eval()(batch).shape)
    except Exception as error:  # The user's code may raise anything.
        cause = str(error).partition("\n")[0]
        raise HarkenError(
            f"arch {name}: {type(error).__name__}: {cause}; it must be a torch.nn.Module whose "
            f"arguments are among {', '.join(sizes)}"
        ) from error
    finally:
        sys.path.pop(len(sys.path) - 1 - sys.path[::-1].index(""))
    if shape != (2, sizes["classes"]):
        raise HarkenError(f"arch {name}: gave shape {shape} for 2 clips, not (2, classes)")
    return network.train()


def head_of(network: nn.Module) -> nn.Module:
    """The last layer that has weights."""
    return [layer for layer in network.modules() if list(layer.parameters(recurse=False))][-1]


def weights_of(network: nn.Module) -> Weights:
    """A copy of the network's parameters and running statistics."""
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def transfer(network: nn.Module, weights: Weights) -> None:
    """Load all but the last layer, and but a dense layer whose size follows the clip length."""
    own, head = network.state_dict(), head_of(network)
    if own.keys() != weights.keys():
        raise HarkenError("init: its layers are not those of this network")
    for name, value in own.items():
        path = name.rpartition(".")[0]
        layer = network.get_submodule(path)
        resized = (
            isinstance(layer, nn.Linear) and layer.weight.shape != weights[f"{path}.weight"].shape
        )
        if layer is head or resized:
            continue
        if value.shape != weights[name].shape:
            raise HarkenError(f"init: its layer {path} has another size than in this network")
        value.copy_(torch.tensor(weights[name]))

"""The optimisers of a recipe."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import SGD, AdamW, Optimizer

from harken.methods.cnn.networks.build import head_of
from harken.methods.cnn.networks.sbcnn import SBCNN
from harken.methods.cnn.recipes import Recipe

MOMENTUM = 0.9
# Salamon and Bello add 0.001 times the squared weights to the loss, and its gradient is twice that.
SBCNN_DENSE_DECAY = 0.002
# Past this many output channels, orthogonalising an update costs more than finding it.
MUON_WIDTHS = range(16, 193)


class Muon(Optimizer):
    """Momentum whose update to each weight matrix is made orthogonal (Jordan et al. 2024).

    Updates are scaled to the size of AdamW's, so that one learning rate serves both.
    """

    def __init__(
        self, weights: Iterable[Tensor], *, lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the weights, those of one shape together."""
        (group,) = self.param_groups
        alike = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        for weights in alike.values():
            grads = torch.stack([weight.grad.movedim(1, -1) for weight in weights])
            state = self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(grads)
            ahead = grads.lerp_(state["momentum"].lerp_(grads, 1 - MOMENTUM), MOMENTUM)
            updates = orthogonalise(ahead.flatten(2).to(self._dtype))
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            for weight, update in zip(weights, updates.view(grads.shape), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.movedim(-1, 1), alpha=-group["lr"] * size)


def orthogonalise(x: Tensor) -> Tensor:
    """(count, rows, columns) matrices with their singular values moved near 1 (Newton-Schulz)."""
    if x.shape[1] > x.shape[2]:
        return orthogonalise(x.mT).mT.contiguous()
    x = x / (torch.linalg.vector_norm(x, dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


def make_optimisers(network: nn.Module, recipe: Recipe, dtype: torch.dtype) -> list[Optimizer]:
    """Optimisers that between them update every weight. Each group's `peak` is its full rate."""
    head = list(head_of(network).parameters())
    body = [weight for weight in network.parameters() if all(weight is not w for w in head)]
    last = {"params": head, "lr": recipe.head_rate, "weight_decay": recipe.head_decay}
    optimisers = (
        _sgd(network, body, last, recipe)
        if recipe.optimiser == "sgd"
        else _muon(body, last, recipe, dtype)
    )
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["peak"] = group["lr"]
    return optimisers


def _sgd(
    network: nn.Module, body: list[nn.Parameter], last: dict[str, Any], recipe: Recipe
) -> list[Optimizer]:
    dense = [
        w
        for layer in network.children()
        if isinstance(layer, SBCNN)
        for w in layer.hidden.parameters()
    ]
    groups: list[dict[str, Any]] = [
        {"params": [w for w in body if all(w is not other for other in dense)]},
        {"params": dense, "weight_decay": SBCNN_DENSE_DECAY},
        {**last, "weight_decay": SBCNN_DENSE_DECAY} if dense else last,
    ]
    return [SGD(groups, recipe.rate, MOMENTUM, weight_decay=recipe.decay, fused=True)]


def _muon(
    body: list[nn.Parameter], last: dict[str, Any], recipe: Recipe, dtype: torch.dtype
) -> list[Optimizer]:
    def suits_muon(weight: Tensor) -> bool:
        return weight.ndim > 1 and weight.shape[1] >= 8 and len(weight) in MUON_WIDTHS

    groups: list[dict[str, Any]] = [
        {"params": [w for w in body if w.ndim > 1 and not suits_muon(w)]},
        {"params": [w for w in body if w.ndim <= 1], "weight_decay": 0.0},
        last,
    ]
    optimisers: list[Optimizer] = [
        AdamW(groups, recipe.rate, weight_decay=recipe.decay, fused=True)
    ]
    if matrices := [weight for weight in body if suits_muon(weight)]:
        optimisers.append(Muon(matrices, lr=recipe.rate, weight_decay=recipe.decay, dtype=dtype))
    return optimisers

# ruff: noqa: E402
import copy

import pytest

torch = pytest.importorskip("torch")

from harken.methods.cnn.architectures import MULTISCALE, NETWORKS, Architecture
from harken.methods.cnn.networks import norm
from harken.methods.cnn.networks.bcresnet import SubSpectralNorm
from harken.methods.cnn.networks.build import MAKERS, build, head_of, transfer, weights_of
from harken.methods.cnn.networks.convolution import Conv
from harken.methods.cnn.networks.densenet import DenseBlock
from harken.methods.cnn.networks.multiscale import Multiscale
from harken.methods.cnn.optimisers import orthogonalise

COUNTS = {
    "sbcnn": (226_074, 227_914),
    "resnet18": (11_175_370, 11_184_818),
    "resnet34": (21_283_530, 21_292_978),
    "resnet50": (23_522_250, 23_531_698),
    "densenet121": (6_957_834, 6_967_282),
    "densenet161": (26_484_682, 26_498_834),
    "densenet169": (12_494_858, 12_504_306),
}


def count(network):
    return sum(weight.numel() for weight in network.parameters())


def error(got, wanted):
    return float((got.float() - wanted).norm() / wanted.norm())


@pytest.mark.parametrize("name", COUNTS)
def test_parameter_counts(name):
    with torch.device("meta"):
        both = [
            build(Architecture(name, dilations), classes=10, frames=171, bands=64)
            for dilations in ((), MULTISCALE)
        ]
    assert tuple(map(count, both)) == COUNTS[name]


def test_sbcnn_at_its_original_size():
    assert count(build(Architecture("sbcnn"), classes=10, frames=128, bands=128)) == 241_434


def test_every_name_has_a_maker():
    assert set(MAKERS) == set(NETWORKS)


@pytest.mark.parametrize("name", ["sbcnn", "resnet18", "densenet121", "bcresnet", "compact"])
def test_learns_from_its_shortest_input(name):
    architecture = Architecture(name, MULTISCALE)
    frames = max(architecture.min_frames, 8)
    network = build(architecture, classes=3, frames=frames, bands=64)
    logits = network(torch.randn(2, 1, frames, 64))
    logits.sum().backward()
    assert logits.shape == (2, 3)
    assert all(weight.grad is not None for weight in network.parameters())


def test_multiscale_channels_reach_as_far_as_their_dilation():
    layer, impulse = Multiscale(MULTISCALE), torch.zeros(1, 1, 11, 11)
    impulse[0, 0, 5, 5] = 1
    response = layer(impulse) - layer(0 * impulse)
    for channel, dilation in enumerate(MULTISCALE):
        rows = response[0, channel].abs().sum(1).nonzero().flatten().tolist()
        assert rows == [5 - dilation, 5, 5 + dilation]


def bfloat16_errors(layer, shape):
    """How far the output, the gradients and the running statistics are from those in float32."""
    torch.manual_seed(0)
    layer = copy.deepcopy(layer)
    for weight in layer.parameters():
        weight.data += 0.1 * torch.randn_like(weight) * (weight.ndim == 1)
    fast = copy.deepcopy(layer)
    x = (torch.randn(shape) + 2).bfloat16()
    exact, rounded = x.float().requires_grad_(), x.clone().requires_grad_()
    wanted = layer(exact)
    with torch.autocast("cpu", torch.bfloat16):
        got = fast(rounded)
    # A gradient that follows the output makes the paths through mean and variance matter.
    grad = torch.randn_like(wanted) + wanted.detach()
    wanted.backward(grad)
    got.backward(grad.bfloat16())
    pairs = [(got.detach(), wanted.detach()), (rounded.grad, exact.grad)]
    pairs += [(a.grad, b.grad) for a, b in zip(fast.parameters(), layer.parameters(), strict=True)]
    pairs += [(a, b) for a, b in zip(fast.buffers(), layer.buffers(), strict=True) if b.ndim]
    return torch.tensor([error(*pair) for pair in pairs])


def test_fused_norm_matches_pytorch(monkeypatch):
    monkeypatch.setattr(norm, "MAX_FUSED_THREADS", 10**6)
    assert bfloat16_errors(norm.NormReLU(37), (6, 37, 5, 7)).max() < 0.01


def test_fused_dense_block_rounds_no_worse_than_pytorch(monkeypatch):
    torch.manual_seed(0)
    block = DenseBlock(24, 3, 8)
    monkeypatch.setattr(norm, "MAX_FUSED_THREADS", 0)
    theirs = bfloat16_errors(block, (16, 24, 6, 8))
    monkeypatch.setattr(norm, "MAX_FUSED_THREADS", 10**6)
    ours = bfloat16_errors(block, (16, 24, 6, 8))
    assert not torch.equal(ours, theirs)
    assert (ours < 1.2 * theirs + 0.002).all()


@pytest.mark.parametrize(("size", "stride"), [(1, 1), (3, 1), (3, 2), ((5, 1), 1), (1, 2)])
def test_convolution_by_matrix_product_matches_pytorch(size, stride):
    assert bfloat16_errors(Conv(8, 128, size, stride=stride), (4, 8, 5, 4)).max() < 0.01


def test_each_sub_band_is_normalised_alone():
    x = torch.randn(6, 3, 5, 8) * torch.arange(1, 9) + torch.arange(8)
    wanted = [torch.nn.BatchNorm2d(3)(part) for part in x.chunk(4, 3)]
    torch.testing.assert_close(SubSpectralNorm(3)(x), torch.cat(wanted, 3))


@pytest.mark.parametrize(("name", "fresh"), [("compact", ("head",)), ("sbcnn", ("head", "hidden"))])
def test_transfer_between_lengths_keeps_all_but_the_last_layers(name, fresh):
    architecture = Architecture(name, MULTISCALE)
    source = build(architecture, classes=4, frames=171, bands=64)
    source(torch.randn(2, 1, 171, 64))
    target = build(architecture, classes=4, frames=106, bands=64)
    before, given = weights_of(target), weights_of(source)
    transfer(target, given)
    assert head_of(target) is target[1].head
    for key, value in weights_of(target).items():
        assert (value == (before if key.split(".")[1] in fresh else given)[key]).all()


@pytest.mark.parametrize("shape", [(2, 16, 90), (1, 90, 16)])
def test_orthogonalise_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(
        orthogonalise(torch.randn(shape) * torch.linspace(10, 50, shape[2]))
    )
    assert 0.6 < values.min() <= values.max() < 1.3

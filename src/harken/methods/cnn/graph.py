"""A trained PyTorch network as an ONNX graph."""

import io
import warnings

import torch
from torch import nn

from harken.errors import HarkenError
from harken.methods.cnn.frontend import MEL
from harken.methods.cnn.network import OPSET


def trace(network: nn.Module, frames: int) -> bytes:
    """A graph from `features` [1, 1, frames, bands] to `logits`. It takes its weights as inputs.

    A model file then holds the weights once, under their PyTorch names, for `--init` to read.
    """
    buffer, device = io.BytesIO(), next(network.parameters()).device
    try:
        # The TorchScript exporter is deprecated, but needs no other package and is far quicker.
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (torch.zeros(1, 1, frames, MEL.bands, device=device),),
                buffer,  # type: ignore[arg-type]
                input_names=["features"],
                output_names=["logits"],
                opset_version=OPSET,
                export_params=False,
                do_constant_folding=False,
                dynamo=False,
            )
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise HarkenError(f"the network cannot be saved as ONNX: {cause}") from error
    return buffer.getvalue()

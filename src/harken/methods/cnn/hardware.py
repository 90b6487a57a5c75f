"""Where training runs: the device, its fastest number type, and the workers of `torchrun`."""

import atexit
import ctypes
import os
import platform
from dataclasses import dataclass

import torch
from torch import distributed, nn

# From glibc's malloc.h.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


@dataclass(frozen=True)
class Hardware:
    """This worker's device and number type, and its place among the workers."""

    device: torch.device
    dtype: torch.dtype
    rank: int = 0
    workers: int = 1

    def autocast(self) -> torch.autocast:
        """A context in which layers compute in `dtype`."""
        # A CUDA graph must not hold on to cached copies of the weights.
        enabled = self.dtype != torch.float32
        return torch.autocast(self.device.type, torch.bfloat16, enabled, cache_enabled=False)

    def share_statistics(self, network: nn.Module) -> None:
        """Give every worker the first one's running statistics."""
        if self.workers > 1:
            for buffer in network.buffers():
                distributed.broadcast(buffer, 0)

    def wait(self) -> None:
        """Wait until every worker is here."""
        if self.workers > 1:
            distributed.barrier()


def _reuse_freed_memory() -> None:
    """Stop glibc from handing each step's buffers back, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 1 << 30)


def find_hardware() -> Hardware:
    """A GPU if there is one, bfloat16 if it is native, and the other workers if there are any."""
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, native = torch.device("cpu"), torch.cpu._is_avx512_bf16_supported()
        _reuse_freed_memory()
    dtype = torch.bfloat16 if native else torch.float32
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return Hardware(device, dtype)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)
    return Hardware(device, dtype, distributed.get_rank(), distributed.get_world_size())

"""A training step as a CUDA graph: one launch in place of thousands."""

from collections.abc import Callable

import torch


class Replay:
    """Runs a step once as it is, records it the second time, and from then on replays that."""

    def __init__(self) -> None:
        current = torch.cuda.current_stream()
        # The default stream cannot be recorded. Graphs that were recorded on one stream share
        # cuBLAS's workspace, so those that run side by side must each keep to their own.
        on_default = current == torch.cuda.default_stream()
        self._stream = torch.cuda.Stream() if on_default else current  # type: ignore[no-untyped-call]
        self._graph: torch.cuda.CUDAGraph | None = None
        self._warm = False

    def __call__(self, step: Callable[[], None]) -> None:
        """Do the step, which must read and write the same tensors every time."""
        if not self._warm:
            # cuDNN and the optimisers set themselves up on first use, which must not be recorded.
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                step()
            torch.cuda.current_stream().wait_stream(self._stream)
            self._warm = True
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream):
                step()
        self._graph.replay()

    def forget(self) -> None:
        """Free the graph now: the garbage collector might do so while another is recorded."""
        self._graph = None

"""Run ONNX graphs that may come from strangers, on one thread each."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import util
from importlib.machinery import PathFinder
from typing import Any, Protocol

from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from harken.errors import HarkenError

# ONNX Runtime reports its use to Microsoft unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

MAX_NODES = 20_000
MAX_NETWORK_BYTES = 4 << 30
"""The memory that all the networks in a process may work in."""
_SETTINGS = {
    # Otherwise four bytes of the graph can choose another format, which is not checked here.
    "session.load_model_format": "ONNX",
    "session.use_env_allocators": "1",
}
_DOMAINS = {"", "ai.onnx", "com.microsoft"}
_LOADS_CODE = {"EPContext", "Snpe"}
_PLAIN_FIELDS = {"name", "type", "doc_string", "f", "i", "s", "t", "floats", "ints", "strings"}


class Port(Protocol):
    """An input or output of a graph."""

    name: str
    type: str
    shape: list[int | str | None]


class Session:
    """A graph that is ready to run. Threads can share one."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session = session

    def get_inputs(self) -> list[Port]:
        """The graph's inputs."""
        return list(self._session.get_inputs())

    def get_outputs(self) -> list[Port]:
        """The graph's outputs."""
        return list(self._session.get_outputs())

    def run(self, outputs: Sequence[str] | None, inputs: Mapping[str, NDArray[Any]]) -> list[Any]:
        """The named outputs, or all with None."""
        try:
            return list(self._session.run(outputs, inputs))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise HarkenError("the model's network is damaged or needs too much memory") from error


def open_session(graph: bytes) -> Session:
    """A session for a serialised graph. Raises ValueError if that is broken or not plain."""
    try:
        _check_plain(model_type().FromString(graph))
    except DecodeError as error:
        raise ValueError("its network is not ONNX") from error
    _limit_memory()
    options = onnxruntime.SessionOptions()
    # Callers spread work over cores themselves; a thread pool here would only spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    for name, value in _SETTINGS.items():
        options.add_session_config_entry(name, value)
    try:
        session = onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,
            # Folding runs nodes as the graph loads, in memory that the limit does not cover.
            disabled_optimizers=["ConstantFolding"],
        )
    except Exception as error:
        raise ValueError("ONNX Runtime cannot run its network") from error
    return Session(session)


@cache
def _limit_memory() -> None:
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    limit = onnxruntime.OrtArenaCfg({"max_mem": MAX_NETWORK_BYTES})
    onnxruntime.set_default_logger_severity(4)
    onnxruntime.create_and_register_allocator(memory, limit)


@cache
def model_type() -> Any:
    """`onnx.ModelProto` from its generated module alone; all of `onnx` takes ten times as long."""
    package = util.find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise ModuleNotFoundError("No module named 'onnx.onnx_ml_pb2'")
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.ModelProto


def _check_plain(model: Any) -> None:
    """Refuse what could read other files, load code or run for ever."""
    nodes = model.graph.node
    if len(nodes) > MAX_NODES:
        raise ValueError(f"its network has more than the limit of {MAX_NODES:,} nodes")
    attributes = [attribute for node in nodes for attribute in node.attribute]
    tensors = [*model.graph.initializer, *(a.t for a in attributes if a.HasField("t"))]
    if (
        model.functions
        or model.graph.sparse_initializer
        or any(field.name not in _PLAIN_FIELDS for a in attributes for field, _ in a.ListFields())
        or any(tensor.external_data or tensor.data_location for tensor in tensors)
        or any(node.domain not in _DOMAINS or node.op_type in _LOADS_CODE for node in nodes)
    ):
        raise ValueError("its network has loops or refers to other files")

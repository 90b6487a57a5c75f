"""Run ONNX graphs that may come from strangers, on one thread each."""

import onnx
import onnxruntime
from google.protobuf.message import DecodeError


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session for a serialised graph. Raises ValueError if that is broken or not plain."""
    try:
        _check_plain(onnx.ModelProto.FromString(graph))
    except DecodeError as error:
        raise ValueError("its network is not ONNX") from error
    options = onnxruntime.SessionOptions()
    # Callers spread work over cores themselves; a thread pool here would only spin.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ValueError("ONNX Runtime cannot run its network") from error


def _check_plain(model: onnx.ModelProto) -> None:
    """Refuse what could read other files, load code or run for ever."""
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    tensors = [*model.graph.initializer, *(a.t for a in attributes if a.HasField("t"))]
    kinds = onnx.AttributeProto
    plain = {kinds.INT, kinds.INTS, kinds.FLOAT, kinds.FLOATS, kinds.STRING, kinds.TENSOR}
    if (
        model.functions
        or model.graph.sparse_initializer
        or any(attribute.type not in plain or attribute.HasField("g") for attribute in attributes)
        or any(tensor.external_data or tensor.data_location for tensor in tensors)
        or any(node.op_type == "EPContext" for node in model.graph.node)
    ):
        raise ValueError("its network has loops or refers to other files")

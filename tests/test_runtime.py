import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from harken import HarkenError
from harken.runtime import MAX_NODES, open_session

X = {"x": np.ones(2, np.float32)}


def value(name):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)


def network(nodes, *weights):
    graph = helper.make_graph(nodes, "g", [value("x")], [value("y")], weights)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    return model.SerializeToString()


def adder(weight):
    return network([helper.make_node("Add", ["x", "w"], ["y"])], weight)


PLAIN = adder(numpy_helper.from_array(np.float32([1, 2]), "w"))


def test_a_plain_graph_runs():
    assert open_session(PLAIN).run(None, X)[0].tolist() == [2, 3]


def test_a_graph_cannot_read_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other").write_bytes(bytes(8))
    weight = TensorProto(name="w", dims=[2], data_type=TensorProto.FLOAT, data_location=1)
    weight.external_data.add(key="location", value="other")
    for graph in (adder(weight), network([helper.make_node("Constant", [], ["y"], value=weight)])):
        with pytest.raises(ValueError, match="other files"):
            open_session(graph)


def test_a_graph_cannot_loop():
    body = helper.make_graph([], "body", [], [])
    with pytest.raises(ValueError, match="loops"):
        open_session(network([helper.make_node("Loop", ["", "", "x"], ["y"], body=body)]))


def test_a_graph_cannot_take_memory_without_bound():
    nodes = [
        helper.make_node("ConstantOfShape", ["shape"], ["huge"]),
        helper.make_node("ReduceSum", ["huge"], ["y"]),
    ]
    session = open_session(network(nodes, numpy_helper.from_array(np.int64([5 << 28]), "shape")))
    with pytest.raises(HarkenError, match="too much memory"):
        session.run(None, X)
    assert open_session(PLAIN).run(None, X)[0].tolist() == [2, 3]


def test_too_many_nodes_are_refused():
    with pytest.raises(ValueError, match="limit"):
        open_session(network([helper.make_node("Relu", ["x"], ["y"])] * (MAX_NODES + 1)))


@pytest.mark.parametrize("graph", [b"", b"<html>", PLAIN[:30], b"\x14\0\0\0ORTM" + bytes(50)])
def test_junk_is_a_value_error(graph):
    with pytest.raises(ValueError, match="network"):
        open_session(graph)


def test_opening_is_silent_and_light_and_leaves_onnx_usable():
    code = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None)\n"
        f"from harken.runtime import open_session; open_session({PLAIN!r})\n"
        "print('onnx' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])\n"
        f"import onnx; onnx.checker.check_model(onnx.load_from_string({PLAIN!r}).graph and "
        "onnx.helper.make_model(onnx.helper.make_graph([], 'g', [], [])))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False 1\n", "")

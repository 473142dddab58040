"""Graphs of any number of nodes, in the forms that tend to make a compiler quadratic."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SHAPE = [1, 4, 4, 4]


class Builder:
    """A graph with the input "x"."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.outputs: list[str] = []

    def node(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attrs))
        return name

    def weight(self, *shape: int) -> str:
        """Each holds another number, so that no two nodes are duplicates."""
        array = np.full(shape, 0.25 + len(self.weights) * 1e-6, np.float32)
        self.weights.append(numpy_helper.from_array(array, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def model(self, last: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", *SHAPE[1:]])]
        outputs = [helper.make_empty_tensor_value_info(name) for name in [*self.outputs, last]]
        graph = helper.make_graph(self.nodes, "large", inputs, outputs, self.weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def _residual_block(g: Builder, x: str) -> str:
    return g.node("Add", x, g.node("Relu", g.node("Conv", x, g.weight(4, 4, 1, 1))))


def _another_output(g: Builder, x: str) -> str:
    g.outputs.append(g.node("Mul", "x", g.weight()))
    return x


def _branch(g: Builder, x: str) -> str:
    name = f"inner{len(g.nodes)}"
    nodes = [helper.make_node("Neg", [x], [name])]
    body = helper.make_graph(nodes, "branch", [], [helper.make_empty_tensor_value_info(name)])
    condition = g.node("Greater", g.node("ReduceMax", x), g.weight())
    return g.node("If", condition, then_branch=body, else_branch=body)


# Each adds a few nodes after the latest value, and returns the next.
STEPS: dict[str, Callable[[Builder, str], str]] = {
    "views": lambda g, x: g.node("Flatten", x),
    "elementwise": lambda g, x: g.node("Tanh", g.node("Add", x, g.weight())),
    "transposes": lambda g, x: g.node("Sin", g.node("Transpose", x, perm=[0, 2, 3, 1])),
    "convolutions": _residual_block,
    "shared input": lambda g, x: g.node(
        "Softmax", g.node("Add", g.node("Transpose", x, perm=[0, 2, 3, 1]), "x")
    ),
    "shape chains": lambda g, x: g.node("Reshape", g.node("Softmax", x), g.node("Shape", x)),
    "many outputs": _another_output,
    "branches": _branch,
}


def large_graph(kind: str, node_count: int) -> onnx.ModelProto:
    g = Builder()
    x = "x"
    while len(g.nodes) < node_count:
        x = STEPS[kind](g, x)
    return g.model(x)

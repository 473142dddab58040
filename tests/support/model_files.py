"""Model files, well and badly made, and what the runnel command makes of them."""

import numpy as np
from graphs import Graph
from onnx import helper

LOCAL = "local"


def model_with_weights(*weights):
    """A model that gives out these TensorProtos."""
    g = Graph()
    g.weights += weights
    return g.output(*[g.Identity(weight.name) for weight in weights]).model()


def model_with_node(node):
    """A model of one node, from the float32 matrix "x" to "y"."""
    g = Graph()
    g.input(np.zeros((2, 3), np.float32), name="x")
    g.nodes.append(node)
    return g.output("y").model()


def constant_node(**attrs):
    return helper.make_node("Constant", [], ["y"], **attrs)


def define(name, inputs, body):
    """A function of the domain LOCAL. `body` takes a graph and the inputs, and returns results."""
    g = Graph()
    results = body(g, *inputs)
    opsets = [helper.make_opsetid("", g.opset), helper.make_opsetid(LOCAL, 1)]
    return helper.make_function(LOCAL, name, inputs, results, g.nodes, opsets)


def varint(number):
    low, high = number % 128, number // 128
    return bytes([low + 128]) + varint(high) if high else bytes([low])


def field_header(number, length):
    return varint(number << 3 | 2) + varint(length)


def field(number, payload):
    """A length-prefixed protobuf field."""
    return field_header(number, len(payload)) + payload


def save(check, model):
    """Takes a ModelProto or any bytes."""
    path = check.folder / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path


def outputs_of(check, path, *arguments):
    """The outputs, in order, of a model that needs no inputs but those in `arguments`."""
    result = check.command("run", path, *arguments, "-o", check.folder / "outputs.npz")
    assert result.returncode == 0, result.stderr
    with np.load(check.folder / "outputs.npz") as outputs:
        return list(outputs.values())


def refusal(check, path):
    """The message of a load that must fail, after the path that it must begin with."""
    result = check.command("info", path)
    assert result.returncode == 1, result.stderr
    _, found, message = result.stderr.partition(f"{path}: ")
    assert found, result.stderr
    return message

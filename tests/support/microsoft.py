"""Building nodes of ONNX Runtime's own domain, and small models for its tools to work on."""

import numpy as np
import onnx
from graphs import Graph
from onnx import TensorProto, helper

HIDDEN, HEADS, VOCABULARY = 32, 4, 50


def microsoft(g, op, *operands, **attrs):
    return g.node(op, *operands, domain="com.microsoft", **attrs)


class Converted:
    """A model that a tool has rewritten, which `check` takes like a Graph."""

    def __init__(self, proto, feeds):
        self.proto = proto
        self.outputs = proto.graph.output
        self.feeds = {
            port.name: feeds[port.name].astype(
                helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
            )
            for port in proto.graph.input
        }
        self.ops = {node.op_type for node in proto.graph.node}

    def model(self):
        return self.proto


def typed_model(g):
    """The tools want named nodes, and types on all values."""
    model = g.model()
    for number, node in enumerate(model.graph.node):
        node.name = f"node_{number}"
    for output in model.graph.output:
        output.type.tensor_type.elem_type = TensorProto.FLOAT
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def weights(g, *shape):
    return g.random(*shape) / np.float32(np.sqrt(np.prod(shape[1:]) if shape[2:] else shape[0]))


def dense(g, x, inputs, outputs):
    return g.Add(g.MatMul(x, weights(g, inputs, outputs)), g.random(outputs) / 4)


def layer_norm(g, x):
    centered = g.Sub(x, g.ReduceMean(x, axes=[-1]))
    deviation = g.Sqrt(g.Add(g.ReduceMean(g.Pow(centered, 2.0), axes=[-1]), 1e-5))
    return g.Add(g.Mul(g.Div(centered, deviation), 1 + g.random(HIDDEN) / 4), g.random(HIDDEN) / 4)


def encoder_layer(g, x, mask):
    def heads(perm):
        parted = g.Reshape(dense(g, x, HIDDEN, HIDDEN), [0, 0, HEADS, HIDDEN // HEADS])
        return g.Transpose(parted, perm=perm)

    scores = g.Div(g.MatMul(heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), (HIDDEN / HEADS) ** 0.5)
    mixed = g.MatMul(g.Softmax(g.Add(scores, mask), axis=3), heads([0, 2, 1, 3]))
    merged = g.Reshape(g.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, HIDDEN])
    x = layer_norm(g, g.Add(dense(g, merged, HIDDEN, HIDDEN), x))

    inner = dense(g, x, HIDDEN, 4 * HIDDEN)
    inner = g.Mul(g.Mul(inner, g.Add(g.Erf(g.Div(inner, 2**0.5)), 1.0)), 0.5)
    return layer_norm(g, g.Add(dense(g, inner, 4 * HIDDEN, HIDDEN), x))


def encoder():
    """Two layers of BERT, spelled as PyTorch exports them."""
    g = Graph(opset=12)
    shape = ["batch", "tokens"]
    ids = g.input(g.rng.integers(0, VOCABULARY, (2, 9)), shape, "input_ids")
    segments = g.input(g.rng.integers(0, 2, (2, 9)), shape, "token_type_ids")
    mask = g.input(np.int64(np.arange(9) < [[9], [6]]), shape, "attention_mask")

    count = g.Unsqueeze(g.Gather(g.Shape(ids), 1), axes=[0])
    positions = g.Slice(np.arange(16)[None], [0], count, [1], [1])
    x = g.Add(g.Gather(g.random(VOCABULARY, HIDDEN), ids), g.Gather(g.random(2, HIDDEN), segments))
    x = layer_norm(g, g.Add(x, g.Gather(g.random(16, HIDDEN), positions)))

    mask = g.Cast(g.Unsqueeze(g.Unsqueeze(mask, axes=[1]), axes=[2]), to=TensorProto.FLOAT)
    mask = g.Mul(g.Sub(1.0, mask), -10000.0)
    return g.output(encoder_layer(g, encoder_layer(g, x, mask), mask))


def classifier():
    """A small convolutional network with a residual, a gate and two branches."""
    g = Graph(opset=13)

    def conv(x, inputs, outputs):
        return g.Conv(x, weights(g, outputs, inputs, 3, 3), g.random(outputs) / 4, pads=[1] * 4)

    x = conv(g.input(g.random(2, 3, 12, 12), ["batch", 3, 12, 12]), 3, 8)
    x = g.Relu(g.BatchNormalization(x, *[1 + g.random(8) / 8 for _ in range(4)]))
    x = g.Relu(g.Add(conv(x, 8, 8), x))
    x = g.Mul(x, g.Sigmoid(conv(x, 8, 8)))
    x = g.Concat(x, g.LeakyRelu(conv(x, 8, 4), alpha=0.2), axis=1)
    x = g.Flatten(g.GlobalAveragePool(g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2])))
    x = g.Relu(g.Gemm(x, weights(g, 16, 12), g.random(16), transB=1))
    return g.output(g.Softmax(g.Gemm(x, weights(g, 16, 5), g.random(5))))

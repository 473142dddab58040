"""NaN and infinities reach the outputs that ONNX's reference code says, and no others.

That code runs each node apart in NumPy. Runnel must agree with it fused and unfused, in every
kernel table, and as a stream.
"""

import itertools

import numpy as np
import pytest
from graphs import FLOATS, Graph
from microsoft import microsoft
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun
from oracle import CONFIGURATIONS, write_case

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIALS = (np.nan, np.inf, -np.inf)

ACTIVATIONS = {
    "relu": lambda g, x: g.Relu(x),
    "clip": lambda g, x: g.Clip(x, 0.0, 6.0),
    "leaky": lambda g, x: g.LeakyRelu(x, alpha=0.1),
    "prelu": lambda g, x: g.PRelu(x, [0.25]),
    "sigmoid": lambda g, x: g.Sigmoid(x),
    "tanh": lambda g, x: g.Tanh(x),
    "elu": lambda g, x: g.Elu(x),
    "softplus": lambda g, x: g.Softplus(x),
    "hard_sigmoid": lambda g, x: g.HardSigmoid(x),
    "hard_swish": lambda g, x: g.HardSwish(x),
    "spelled_hard_swish": lambda g, x: g.Div(g.Mul(x, g.Clip(g.Add(x, 3.0), 0.0, 6.0)), 6.0),
    "silu": lambda g, x: g.Mul(x, g.Sigmoid(x)),
    "mish": lambda g, x: g.Mul(x, g.Tanh(g.Softplus(x))),
    "gelu": lambda g, x: g.Mul(g.Mul(x, g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0)), 0.5),
    "tanh_gelu": lambda g, x: g.Gelu(x, approximate="tanh"),
    "chain": lambda g, x: g.Max(g.Min(g.Sub(g.Abs(x), g.Exp(g.Neg(x))), 4.0), g.Floor(x)),
    "times_zero": lambda g, x: g.Add(g.Mul(x, 0.0), g.Sub(x, x)),
}


def conv(g, x, *shape, op="Conv", **attrs):
    return g.node(op, x, g.random(*shape) / 4, **attrs)


def batch_norm(g, x, channels):
    return g.BatchNormalization(x, *[1 + g.random(channels) / 8 for _ in range(4)])


def spelled_norm(g, x):
    centered = g.Sub(x, g.ReduceMean(x, [-1]))
    return g.Div(centered, g.Sqrt(g.Add(g.ReduceMean(g.Pow(centered, 2.0), [-1]), 1e-5)))


def attention(g, query, key, value, mask=None):
    scores = g.Mul(g.MatMul(query, g.Transpose(key, perm=[0, 1, 3, 2])), 0.25)
    return g.MatMul(g.Softmax(scores if mask is None else g.Add(scores, mask)), value)


def heads(g):
    return g.input(g.random(*HEADS))


def recurrent(op, gates):
    def build(g, x):
        weights = g.random(1, gates * 19, 5) / 4, g.random(1, gates * 19, 19) / 4
        return g.node(op, x, *weights, hidden_size=19)

    return build


def in_blocks(bits):
    def build(g, x):
        levels = g.rng.integers(1, 8, (64, 19)) * g.rng.choice([-1, 1], (64, 19))
        levels = g.Cast(np.int8(levels), to=TensorProto.INT4) if bits == 4 else np.int8(levels)
        return g.MatMul(x, g.DequantizeLinear(levels, g.random(2, 19) / 8, axis=0, block_size=32))

    return build


HEADS = (1, 2, 19, 8)
IMAGE = (1, 5, 9, 9)
ROWS = (4, 37)

# Each takes an input of the shape, and is followed by every activation.
PRODUCERS = {
    "nothing": (ROWS, lambda g, x: x),
    "dense": (ROWS, lambda g, x: g.Gemm(x, g.random(37, 19), g.random(19))),
    "conv": ((1, 3, 21), lambda g, x: conv(g, x, 9, 3, 3, pads=[1, 1])),
    "depthwise": ((1, 9, 21), lambda g, x: conv(g, x, 9, 1, 3, group=9, pads=[1, 1])),
}

LAYERS = {
    "residual": (IMAGE, lambda g, x: g.Relu(g.Add(batch_norm(g, conv(g, x, 5, 5, 1, 1), 5), x))),
    "padded": (IMAGE, lambda g, x: conv(g, g.Pad(x, [0, 0, 1, 1] * 2), 7, 5, 3, 3, strides=[2, 2])),
    "grouped": ((1, 6, 9, 9), lambda g, x: conv(g, x, 4, 3, 3, 3, group=2, pads=[1] * 4)),
    "depthwise": (IMAGE, lambda g, x: conv(g, x, 5, 1, 5, 5, group=5, pads=[2] * 4)),
    "transposed": ((1, 3, 21), lambda g, x: conv(g, x, 3, 2, 5, op="ConvTranspose", strides=[2])),
    "winograd": ((1, 32, 12, 12), lambda g, x: g.Relu(conv(g, x, 32, 32, 3, 3, pads=[1] * 4))),
    "winograd_line": ((1, 96, 64), lambda g, x: g.Tanh(conv(g, x, 96, 96, 3, pads=[1, 1]))),
    "two_values": (HEADS, lambda g, x: g.MatMul(x, g.Transpose(heads(g), perm=[0, 1, 3, 2]))),
    "average": (IMAGE, lambda g, x: g.AveragePool(x, kernel_shape=[3, 3], count_include_pad=1)),
    "global_average": (IMAGE, lambda g, x: g.GlobalAveragePool(x)),
    "layer_norm": (ROWS, lambda g, x: g.LayerNormalization(x, g.random(37), g.random(37))),
    "spelled_norm": (ROWS, spelled_norm),
    "rms_norm": (ROWS, lambda g, x: g.RMSNormalization(x, g.random(37))),
    "instance_norm": (IMAGE, lambda g, x: g.InstanceNormalization(x, g.random(5), g.random(5))),
    "running_sum": (ROWS, lambda g, x: g.CumSum(x, 1)),
    "queries": (HEADS, lambda g, x: attention(g, x, heads(g), heads(g))),
    "keys": (HEADS, lambda g, x: attention(g, heads(g), x, heads(g))),
    "values": (HEADS, lambda g, x: attention(g, heads(g), heads(g), x)),
    "mask": ((19, 19), lambda g, x: attention(g, heads(g), heads(g), heads(g), x)),
    "operator": (HEADS, lambda g, x: g.Attention(heads(g), x, heads(g))),
    "masked_operator": (HEADS, lambda g, x: g.Attention(x, heads(g), heads(g), g.random(19, 19))),
    "one_query": ((1, 2, 1, 8), lambda g, x: g.Attention(x, heads(g), heads(g), g.random(1, 19))),
    "rnn": ((6, 2, 5), recurrent("RNN", 1)),
    "gru": ((6, 2, 5), recurrent("GRU", 3)),
    "lstm": ((6, 2, 5), recurrent("LSTM", 4)),
    "int4": ((5, 64), in_blocks(4)),
    "int4_row": ((1, 64), in_blocks(4)),
    "int8": ((5, 64), in_blocks(8)),
}

ALONG_AN_AXIS = ("Softmax", "LogSoftmax", "ArgMax", "ArgMin")
REDUCTIONS = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare")


def planted(array, special):
    """One lies in the middle of a vector loop, and the other in its tail."""
    array = array.copy()
    array.flat[[array.size // 3, -1]] = special
    return array


class LogSoftmax(OpRun):
    """The function that ONNX defines it by. Its reference code alone spares a row with infinity."""

    def _run(self, x, axis):
        shifted = x - x.max(axis, keepdims=True)
        return (shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)),)


def add_case(check, g, name):
    """The first input gets each special number, in a data set of its own."""
    model = g.model()
    first = next(iter(g.feeds))
    reference = ReferenceEvaluator(model, new_ops=[LogSoftmax])

    data_sets = []
    for special in SPECIALS:
        feeds = {**g.feeds, first: planted(g.feeds[first], special)}
        data_sets.append((list(feeds.values()), reference.run(None, feeds)))

    check.pending.append(check.folder / name)
    write_case(check.pending[-1], model, data_sets, rtol=1e-3, atol=1e-4)


def run_everywhere(check, *flags):
    """The default table is the best, so where that is AVX-512 there is one more to try."""
    g = Graph()
    has_more = check.info(g.output(g.input(g.random(1))))["isa"].startswith("avx512")
    more = [("--threads", "1", "--isa", "avx2")] if has_more else []
    check.run(*flags, configurations=[*CONFIGURATIONS, *more])


def test_activations_alone_and_as_epilogues(check):
    for name, (shape, produce) in PRODUCERS.items():
        for kind, activate in ACTIVATIONS.items():
            g = Graph(opset=23)
            g.output(activate(g, produce(g, g.input(g.random(*shape)))))
            add_case(check, g, f"{name}_{kind}")
    run_everywhere(check)


def test_layers(check):
    for name, (shape, build) in LAYERS.items():
        g = Graph(opset=23)
        add_case(check, g.output(build(g, g.input(g.random(*shape)))), name)
    run_everywhere(check)


def test_work_along_an_inner_and_an_outer_axis(check):
    for axis in (0, 1):
        for op in (*ALONG_AN_AXIS, *(f"Reduce{kind}" for kind in REDUCTIONS)):
            g = Graph(opset=23)
            x = g.input(g.random(*ROWS))
            g.output(g.node(op, x, axis=axis) if op in ALONG_AN_AXIS else g.node(op, x, [axis]))
            add_case(check, g, f"{op}_{axis}")
    run_everywhere(check)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_edge_of_a_resized_axis_does_not_see_its_neighbour(check, dtype):
    edges = np.array([[1, np.nan, 2]] * 2, dtype)
    doubled = np.array([[1, *[np.nan] * 4, 2]] * 2, dtype)

    for name, turn, scales in ("inner", np.array, [1, 2]), ("outer", np.transpose, [2, 1]):
        g = Graph()
        g.output(g.Resize(g.input(turn(edges)), None, np.float32(scales), mode="linear"))
        check.pending.append(check.folder / name)
        write_case(check.pending[-1], g.model(), [([turn(edges)], [turn(doubled)])], rtol=0, atol=0)
    run_everywhere(check)


def test_streams(check):
    layers = {
        "conv": lambda g, x: g.Relu(conv(g, x, 9, 5, 3, pads=[2, 0])),
        "depthwise": lambda g, x: g.HardSwish(conv(g, x, 5, 1, 3, group=5)),
        "transposed": lambda g, x: conv(g, x, 5, 2, 4, op="ConvTranspose", strides=[2]),
        "running_sum": lambda g, x: g.CumSum(x, 2),
        "lstm": lambda g, x: recurrent("LSTM", 4)(g, g.Transpose(x, perm=[2, 0, 1])),
    }
    for name, build in layers.items():
        g = Graph(opset=23)
        add_case(check, g.output(build(g, g.input(g.random(1, 5, 20), [1, 5, "time"]))), name)
    run_everywhere(check, "--axis=time", "--chunk=3")


def test_block_products_with_zero_points_epilogues_and_rounded_inputs(check):
    for bits, accuracy_level, special in itertools.product((2, 4, 8), (0, 4), SPECIALS):
        g = Graph()
        x = np.zeros((7, 64), np.float32)
        x[1, 37] = x[6, [0, 63]] = special
        levels = g.rng.integers(0, 2**bits, (37, 2, 32))
        scales = g.random(37, 2)
        zero_points = np.float32(g.rng.integers(0, 2**bits, (37, 2)))
        bias = g.random(37)

        fields = levels.reshape(37, 2, -1, 8 // bits) << np.arange(0, 8, bits)
        operands = g.input(x), np.uint8(fields.sum(-1)), scales, zero_points, None, bias
        attrs = {"K": 64, "N": 37, "block_size": 32, "bits": bits, "accuracy_level": accuracy_level}
        g.output(g.Relu(microsoft(g, "MatMulNBits", *operands, **attrs)))

        weights = ((levels - zero_points[..., None]) * scales[..., None]).reshape(37, 64)
        check.add(g, [np.float32(np.maximum((x[:, None] * weights).sum(-1) + bias, 0))])
    run_everywhere(check)


# ONNX's reference code takes NaN in a pool for padding, and casts infinity to an integer before it
# saturates. So the next ones are worked out by hand.

ROW = np.float32([[[np.nan, 1, np.inf, -np.inf, -np.inf, -np.inf, 2]]])


def test_pools(check):
    inf, nan = np.inf, np.nan
    for op, expected in {
        "MaxPool": [1, inf, inf, -inf, -inf, 2],
        "AveragePool": [nan, inf, nan, -inf, -inf, -inf],
        "LpPool": [nan, inf, inf, inf, inf, inf],
    }.items():
        for dtype in FLOATS:
            g = Graph()
            g.output(g.node(op, g.input(np.repeat(ROW, 19, 1).astype(dtype)), kernel_shape=[2]))
            check.add(g, [np.tile(dtype(expected), (1, 19, 1))])
    run_everywhere(check)


def test_quantizing_saturates_also_inside_an_integer_product(check):
    g = Graph()
    scaling = np.float32(1), np.int8(0)
    x = g.DequantizeLinear(g.QuantizeLinear(g.input(ROW), *scaling), *scaling)
    g.output(g.MatMul(x, g.DequantizeLinear(np.eye(7, dtype=np.int8), *scaling)))

    check.add(g, [np.float32([[[-128, 1, 127, -128, -128, -128, 2]]])])
    run_everywhere(check)

"""The kernels that the quick tests leave out, and the numbers at which kernels go wrong."""

import numpy as np
import pytest
from graphs import INTEGERS, Graph, edge_values

UNARY = """
Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish
IsInf IsNaN LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus
Softsign Sqrt Tan Tanh ThresholdedRelu
"""
BINARY = ["Add", "Sub", "Mul", "Div", "Min", "Max", "Equal", "Less", "GreaterOrEqual"]
REDUCTIONS = ["Sum", "Mean", "Prod", "Min", "Max", "SumSquare", "L1"]


def data(g, *shape):
    return g.input(g.random(*shape))


def all_pairs(g, dtype):
    values = edge_values(dtype)
    return [g.input(grid) for grid in np.meshgrid(values, values)]


@pytest.mark.parametrize(("rows", "columns"), [(60, 2040), (500, 510)])
def test_products_in_large_blocks(check, rows, columns):
    g = Graph()
    g.output(g.Tanh(g.MatMul(data(g, rows, 3), g.random(3, columns))))
    g.output(g.Conv(data(g, 1, 2, rows + 1), g.random(columns, 2, 2)))
    check.whole(g)


def test_deep_products_are_summed_in_parts(check):
    g = Graph()
    g.output(g.Sigmoid(g.MatMul(data(g, 5, 4200), g.random(4200, 3) / 100)))
    g.output(g.Conv(data(g, 1, 70, 4, 4), g.random(9, 70, 3, 3) / 10, g.random(9), pads=[1] * 4))
    check.whole(g)


@pytest.mark.parametrize("channels", [2, 9])
def test_transposed_convolutions_of_every_phase(check, channels):
    g = Graph()
    x = data(g, 1, 3, 5)
    for taps, stride, dilation in np.ndindex(3, 4, 3):
        weights = g.random(3, channels, taps + 1)
        attrs = {"strides": [stride + 1], "dilations": [dilation + 1], "pads": [taps, 0]}
        g.output(g.ConvTranspose(x, weights, g.random(channels), **attrs))
    check.whole(g)


def test_an_inverted_residual_block(check):
    g = Graph()
    x = g.input(g.random(1, 8, 5, 6), [1, 8, "height", "width"])
    wide = g.Relu(g.Conv(x, g.random(48, 8, 1, 1) / 3, g.random(48)))
    wide = g.Relu(g.Conv(wide, g.random(48, 1, 3, 3) / 3, g.random(48), group=48, pads=[1] * 4))
    g.output(g.Add(g.Conv(wide, g.random(8, 48, 1, 1) / 7), x))

    assert "ConvPair" in check.info(g)["optimized_ops"]
    check.whole(g)


def test_half_weights_are_widened(check):
    g = Graph()
    x = g.input(g.random(6, 10, dtype=np.float16))
    check.whole(g.output(g.MatMul(x, g.random(10, 9, dtype=np.float16))), rtol=2e-3, atol=2e-3)


def test_attention_on_wide_heads_and_through_a_window(check):
    g = Graph(25)
    query, key, value = data(g, 1, 1, 9, 150), data(g, 1, 1, 140, 150), data(g, 1, 1, 140, 131)
    g.output(g.Attention(query, key, value, np.zeros((9, 140), bool)))
    g.output(g.Attention(key, key, value, is_causal=1, left_window_size=20))
    check.as_on_cpu(g)


def test_norms_of_channels(check):
    g = Graph(23)
    x, scale, bias = data(g, 2, 6, 5, 7), g.random(6), g.random(6)
    g.output(g.InstanceNormalization(x, scale, bias), g.RMSNormalization(x, g.random(5, 7), axis=2))
    g.output(g.GroupNormalization(x, scale, bias, num_groups=3), g.GlobalAveragePool(x))
    g.output(g.BatchNormalization(x, *map(g.input, [scale, bias, bias, abs(scale)])))
    check.whole(g)


@pytest.mark.parametrize("dtype", [np.bool_, np.float16, np.float64])
def test_elements_of_every_size_move(check, dtype):
    g = Graph()
    x = g.input(g.random(9, 12, dtype=dtype))
    g.output(g.Transpose(x), g.Tile(x, [2, 3]), g.Pad(x, [1, 0, 0, 2], mode="edge"))
    g.output(g.GatherElements(x, g.input(np.int32([[8, -9], [0, 3]]))))
    check.as_on_cpu(g)


def test_functions_of_special_floats(check):
    g = Graph()
    x = g.input(edge_values(np.float32))
    check.as_on_cpu(g.output(*(g.node(name, x) for name in UNARY.split())))


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8, np.int64, np.uint32])
def test_arithmetic_at_the_edges(check, dtype):
    g = Graph()
    x, y = all_pairs(g, dtype)
    g.output(*(g.node(name, x, y) for name in BINARY), g.Mod(x, y, fmod=1))
    g.output(g.Mod(x, y) if dtype in INTEGERS else g.Pow(x, y))
    check.as_on_cpu(g, rtol=1e-3 if dtype == np.float16 else 1e-5, atol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_casts_at_the_edges(check, dtype):
    g = Graph()
    x = g.input(edge_values(dtype))
    for target in [np.bool_, np.float16, np.int8, np.uint8, np.int32, np.uint64]:
        g.output(g.CastLike(x, np.zeros(1, target)))
    check.as_on_cpu(g, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64, np.uint32])
def test_reductions_at_the_edges(check, dtype):
    g = Graph()
    values = edge_values(dtype)
    pairs = g.input(np.stack(np.meshgrid(values, values), -1))
    empty = g.input(np.zeros((2, 1, 0), dtype))

    for x in (pairs, empty):
        g.output(*(g.node(f"Reduce{name}", x, [2]) for name in REDUCTIONS))
    g.output(g.ArgMax(pairs, axis=2), g.ArgMin(pairs, axis=2, select_last_index=1))
    check.as_on_cpu(g)


def test_what_is_not_finite_spreads_as_on_the_cpu(check):
    g = Graph()
    values = edge_values(np.float32)
    pairs = np.stack(np.meshgrid(values, values), -1)
    x, image = g.input(pairs), g.input(pairs[None])

    g.output(g.Softmax(x), g.LogSoftmax(x), g.ReduceLogSumExp(x, [2]))
    g.output(g.LayerNormalization(x, [1.0, 2.0]), g.Relu(g.MatMul(x, g.random(2, 9))))
    g.output(g.MaxPool(image, kernel_shape=[1, 2]), g.AveragePool(image, kernel_shape=[1, 2]))
    g.output(g.Conv(image, g.random(12, 1, 1, 2), group=12, pads=[1] * 4))
    g.output(g.Resize(image, None, [1.0, 1, 1, 2], mode="linear"))
    check.as_on_cpu(g, atol=1e-4)

"""What lies between a quantized network's products works on bytes, with the floats' results."""

import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session

EXACT = {"rtol": 0, "atol": 0}
BYTES = [np.uint8, np.int8]


def levels(dtype, scale, above_lowest):
    return np.float32(scale), dtype(np.iinfo(dtype).min + above_lowest)


def byte_input(g, dtype, *shape, declared=None):
    """It holds every byte, if it is large enough."""
    numbers = g.rng.permutation(np.arange(np.prod(shape)) % 256)
    return g.input(numbers.astype(np.uint8).view(dtype).reshape(shape), declared)


def real_input(g, dtype, *shape, scale=0.043, zero=111, declared=None):
    x = byte_input(g, dtype, *shape, declared=declared)
    return g.DequantizeLinear(x, *levels(dtype, scale, zero))


def quantized(g, x, dtype=np.uint8, scale=0.031, zero=90):
    return g.QuantizeLinear(x, *levels(dtype, scale, zero))


def rounded(g, x, dtype=np.uint8, scale=0.031, zero=90):
    return g.DequantizeLinear(quantized(g, x, dtype, scale, zero), *levels(dtype, scale, zero))


FUNCTIONS = {
    "other levels": lambda g, x: x,
    "leaky relu": lambda g, x: g.LeakyRelu(x, alpha=0.1),
    "clip": lambda g, x: g.Clip(x, -1.0, 2.5),
    "silu, rounded in the middle": lambda g, x: g.Mul(
        x, rounded(g, g.Sigmoid(x), np.int8, 1 / 255, 0)
    ),
    "a choice": lambda g, x: g.Where(g.Less(x, 0.3), g.Neg(x), g.Mul(x, x)),
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize(("source", "target"), [BYTES, BYTES[::-1]])
def test_a_function_of_one_byte_becomes_a_table(check, function, source, target):
    g = Graph()
    g.output(quantized(g, function(g, real_input(g, source, 3, 101)), target))
    check.fires(g, "tabulate-bytes", {"Lookup": 1}, **EXACT)


def test_a_picture_that_is_normalized_and_quantized_needs_only_a_table(check):
    g = Graph()
    x = g.Cast(byte_input(g, np.uint8, 1, 3, 10, 10), to=1)
    g.output(quantized(g, g.Sub(g.Div(x, 255.0), 0.45), scale=0.0041))
    check.optimizes(g, {"Lookup": 1}, **EXACT)


def test_a_constant_for_each_channel_makes_no_table(check):
    g = Graph()
    g.output(quantized(g, g.Mul(real_input(g, np.uint8, 2, 256), g.random(256))))
    check.optimizes(g, {"Dequantize": 1, "Mul": 1, "Quantize": 1}, **EXACT)


def shuffled(g, x):
    groups = g.Transpose(g.Reshape(x, [1, 2, 3, 7, 8]), perm=[0, 2, 1, 3, 4])
    return g.Reshape(groups, [1, 6, 7, 8])


MOVES = {
    "channel shuffle": shuffled,
    "slice": lambda g, x: g.Slice(x, [1], [6], [3], [2]),
    "gather": lambda g, x: g.Gather(x, [4, 0, 4], axis=1),
    "zeros around": lambda g, x: g.Pad(x, [0, 0, 1, 2, 0, 0, 2, 1]),
    "a number around": lambda g, x: g.Pad(x, [0, 0, 1, 2, 0, 0, 2, 1], 0.7),
    "mirrored": lambda g, x: g.Pad(x, [0, 0, 1, 2, 0, 0, 2, 1], mode="reflect"),
    "nearest": lambda g, x: g.Resize(x, None, [1.0, 1.0, 2.0, 1.5]),
    "maximum": lambda g, x: g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    "joined": lambda g, x: g.Concat(x, g.Relu(x), axis=2),
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
@pytest.mark.parametrize("dtype", BYTES)
def test_bytes_are_moved_as_bytes(check, move, dtype):
    for keeps_levels in (True, False):
        g = Graph()
        x = move(g, real_input(g, dtype, 1, 6, 7, 8))
        g.output(quantized(g, x, dtype, 0.043, 111) if keeps_levels else quantized(g, x, dtype))

        ops = check.info(g)["optimized_ops"]
        assert not {"Quantize", "Dequantize"} & set(ops)
        assert ops.get("Lookup", 0) == (not keeps_levels) + (move is MOVES["joined"])
        check.add(g, **EXACT)
    check.run()


STAYING = {
    "interpolation": (0.031, lambda g, x: g.Resize(x, None, [1.0, 1.0, 2.0, 2.0], mode="linear")),
    "falling levels": (-0.031, lambda g, x: g.MaxPool(x, kernel_shape=[2, 2])),
}


@pytest.mark.parametrize(("scale", "node"), STAYING.values(), ids=STAYING)
def test_what_does_not_commute_with_rounding_is_done_first(check, scale, node):
    g = Graph()
    g.output(quantized(g, node(g, real_input(g, np.uint8, 1, 9, 6, 6, scale=1 / 16)), scale=scale))

    assert check.info(g)["rules"]["quantize-before-moving"] == 0
    check(g, **EXACT)


def test_the_pieces_of_a_split_have_levels_of_their_own(check):
    g = Graph()
    first, second = g.Split(real_input(g, np.int8, 40, 9), [4, 5], axis=1, outputs=2)
    g.output(quantized(g, first, np.int8, 0.043, 111), quantized(g, second))
    check.fires(g, "split-before-dequantizing", {"Split": 1, "Lookup": 1}, **EXACT)


@pytest.mark.parametrize("op", ["Add", "Mul"])
@pytest.mark.parametrize("shape", [(2, 5, 37), (2, 1, 37), (5, 1), (1,)])
def test_two_tensors_of_bytes_are_combined_as_floats_would_be(check, op, shape):
    for is_swapped in (False, True):
        g = Graph()
        operands = [real_input(g, np.uint8, 2, 5, 37), real_input(g, np.int8, *shape, scale=0.0155)]
        result = g.node(op, *(operands[::-1] if is_swapped else operands))
        g.output(quantized(g, g.Relu(result) if is_swapped else result, np.int8))

        assert check.info(g)["optimized_ops"] == {f"Quantized{op}": 1}
        check.add(g, **EXACT)
    check.run()


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("channels", [1, 5, 40])
def test_bytes_are_pooled_by_the_vector_kernels(check, dtype, channels):
    g = Graph()
    x = byte_input(g, dtype, 1, channels, 9, 9)
    g.output(g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 1], pads=[1] * 4))

    assert check.info(g)["rules"]["maximum-of-bytes"] == 1
    check(g, **EXACT)


AVERAGES = {
    "global": lambda g, x: g.GlobalAveragePool(x),
    "mean": lambda g, x: g.ReduceMean(g.Transpose(x, perm=[0, 3, 1, 2]), [2, 3], keepdims=0),
    "clipped": lambda g, x: g.AveragePool(x, kernel_shape=[3, 2], pads=[1] * 4),
    "padded": lambda g, x: g.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1),
}


@pytest.mark.parametrize("average", AVERAGES.values(), ids=AVERAGES)
@pytest.mark.parametrize("dtype", BYTES)
def test_an_average_reads_bytes(check, average, dtype):
    g = Graph()
    g.output(average(g, real_input(g, dtype, 2, 43, 6, 5)))

    assert "Dequantize" not in check.info(g)["optimized_ops"]
    check(g)


def filtered(g, x, *shape, **attrs):
    weights = g.rng.integers(-128, 128, shape).astype(np.int8)
    return g.Conv(x, g.DequantizeLinear(weights, np.float32(1 / 512), np.int8(0)), **attrs)


@pytest.mark.parametrize(("filler", "pads"), [(0.0, 0), (0.5, 1)])
def test_a_pad_with_the_zero_point_goes_into_the_convolution(check, filler, pads):
    g = Graph()
    x = g.Pad(real_input(g, np.uint8, 1, 4, 9, scale=1 / 32), [0, 0, 2, 0, 0, 1], filler)
    g.output(filtered(g, rounded(g, x, scale=1 / 32, zero=111), 5, 4, 3))

    assert check.info(g)["optimized_ops"].get("Pad", 0) == pads
    check(g, **EXACT)


def test_a_network_of_bytes_streams_with_the_same_bits(check):
    """Its scales are powers of two, which makes every sum exact in floats too."""
    g = Graph()

    def step(x):
        return rounded(g, x, np.int8, 1 / 16, 120)

    x = step(g.input(g.random(1, 20, 40), [1, 20, "time"]))
    y = step(filtered(g, step(g.Pad(x, [0, 0, 4, 0, 0, 0])), 20, 1, 5, group=20))
    y = step(g.Mul(step(g.LeakyRelu(y, alpha=0.25)), x))
    y = step(g.MaxPool(step(g.Concat(y, x, axis=1)), kernel_shape=[3], pads=[2, 0]))
    g.output(step(g.AveragePool(step(filtered(g, y, 8, 40, 1)), kernel_shape=[2], strides=[2])))

    ops = check.info(g)["optimized_ops"]
    assert {"Lookup", "QuantizedMul", "QuantizedMaxPool", "QuantizedAveragePool"} <= set(ops)

    expected = reference_session(g.model()).run(None, g.feeds)
    for chunk in (1, 7):
        check.add(g, expected=expected, **EXACT)
        check.run("--axis", "time", "--chunk", chunk)

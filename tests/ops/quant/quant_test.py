"""The quantized operators, on seeded shapes, types and attributes."""

import ml_dtypes
import numpy as np
import pytest
from graphs import Graph
from onnx import helper
from onnx.reference import ReferenceEvaluator

BYTES = [np.uint8, np.int8]
FLOAT8S = [getattr(ml_dtypes, f"float8_{n}") for n in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")]
EXACT = {"rtol": 0, "atol": 0}


def levels(g, dtype, *shape):
    limits = np.iinfo(dtype)
    return np.asarray(g.rng.integers(limits.min, limits.max, shape, endpoint=True), dtype)


def scales(g, *shape):
    return np.asarray(g.rng.uniform(0.005, 0.05, shape), np.float32)


def by_reference(g):
    return ReferenceEvaluator(g.model()).run(None, g.feeds)


def scale_layout(g, shape):
    """The shape of a scale for a tensor, and the attributes that go with it."""
    axis = int(g.rng.integers(-len(shape), len(shape)))
    block = int(g.rng.integers(2, 6))
    blocks = list(shape)
    blocks[axis] = -(-shape[axis] // block)
    return [
        ((), {}),
        ((shape[axis],), {"axis": axis}),
        (blocks, {"axis": axis, "block_size": block}),
    ][g.rng.integers(3)]


def test_quantize_and_dequantize_per_tensor_axis_and_block(check):
    for seed in range(120):
        g = Graph(seed=seed)
        shape = g.rng.integers(6, 200 if seed < 6 else 12, 2 if seed < 6 else seed % 4 + 1)
        dtype = [*BYTES, np.uint16, np.int16][g.rng.integers(4)]
        layout, attrs = scale_layout(g, shape)
        scale, zero_point = scales(g, *layout), levels(g, dtype, *layout) if seed % 5 else None

        stated = (
            {} if seed % 5 else {"output_dtype": helper.np_dtype_to_tensor_dtype(np.dtype(dtype))}
        )
        g.output(g.QuantizeLinear(g.input(g.random(*shape)), scale, zero_point, **attrs, **stated))
        g.output(g.DequantizeLinear(g.input(levels(g, dtype, *shape)), scale, zero_point, **attrs))
        check.add(g, **EXACT)
    check.run()


def test_quantizing_rounds_ties_to_even_before_adding_the_zero_point(check):
    g = Graph()
    x = np.array([0.5, 1.5, 2.5, -0.5, -1.5, 1e30, -1e30, np.inf, -np.inf, 2**22 + 0.5], np.float32)
    g.output(g.QuantizeLinear(g.input(x), 1.0, np.int8(1)))
    check(g, expected=[np.array([1, 3, 3, 1, -1, 127, -128, 127, -128, 127], np.int8)], **EXACT)


@pytest.mark.parametrize("shape", [(), (7,), (3, 50), (200, 300)])
def test_dynamic_quantization_fits_the_range_and_zero(check, shape):
    g = Graph()
    x = g.random(*shape)
    g.output(*g.DynamicQuantizeLinear(g.input(x), outputs=3))
    check(g, also=[[np.asarray(y)] for y in (abs(x) + 1, -abs(x) - 1, x * 0)], **EXACT)


def product_shapes(g):
    m, k, n = (int(size) for size in g.rng.integers(1, 150, 3))
    return [
        ((m, k), (k, n)),
        ((2, m, k), (k, n)),
        ((2, 1, m, k), (3, k, n)),
        ((k,), (k, n)),
        ((m, k), (k,)),
    ][g.rng.integers(5)]


def line_shape(g, shape, summed_axis):
    """That of one number, or of one for each line of an operand."""
    if len(shape) == 1 or g.rng.integers(2):
        return ()
    lines = list(shape)
    lines[summed_axis] = 1
    return lines


def test_integer_products_are_exact_with_zero_points_per_line(check):
    for seed in range(40):
        g = Graph(seed=seed)
        shapes = product_shapes(g)
        left, right = (levels(g, BYTES[g.rng.integers(2)], *shape) for shape in shapes)
        left_zero = levels(g, left.dtype, *line_shape(g, left.shape, -1))
        right_zero = levels(g, right.dtype, *line_shape(g, right.shape, -2))
        expected = (left.astype(np.int32) - left_zero) @ (right.astype(np.int32) - right_zero)

        as_vectors = [z.ravel() if z.ndim == 2 else z for z in (left_zero, right_zero)]
        g.output(g.MatMulInteger(g.input(left), right, *as_vectors))
        check.add(g, expected=[expected], **EXACT)
    check.run()


@pytest.mark.parametrize("dtype", BYTES)
def test_stacks_of_run_time_matrices_have_zero_points_for_each_column(check, dtype):
    g = Graph()
    left, right = levels(g, dtype, 2, 1, 29, 45), levels(g, np.uint8, 2, 3, 45, 37)
    left_zero, right_zeros = levels(g, dtype), levels(g, np.uint8, 2, 3, 1, 37)
    g.output(g.MatMulInteger(g.input(left), g.input(right), left_zero, g.input(right_zeros)))

    expected = (left.astype(np.int32) - left_zero) @ (right.astype(np.int32) - right_zeros)
    check(g, expected=[expected], **EXACT)


def test_a_long_integer_product_wraps(check):
    g = Graph()
    ones = np.full((1, 70_000), 255, np.uint8)
    g.output(g.MatMulInteger(g.input(ones), ones.T))
    check(g, expected=[np.array([[255 * 255 * 70_000]]).astype(np.int32)], **EXACT)


# ONNX Runtime's kernels for mixed signs can saturate, so it is asked about unsigned bytes only.
def test_qlinear_matmul_requantizes(check):
    for seed in range(30):
        g = Graph(seed=seed)
        left, right = (levels(g, np.uint8, *shape) for shape in product_shapes(g))
        per = right.shape[-1:] if right.ndim == 2 and seed % 2 else ()
        a = g.input(left), scales(g), levels(g, np.uint8)
        b = right, scales(g, *per), levels(g, np.uint8, *per)
        g.output(g.QLinearMatMul(*a, *b, scales(g) * 20, levels(g, np.uint8)))
        check.add(g, **EXACT)
    check.run()


def test_qlinear_matmul_takes_float8_for_any_operand(check):
    def operand(g, dtype, shape, per):
        data, zero = (np.abs(g.random(*s) * 8).astype(dtype) for s in (shape, per))
        scale = np.asarray(2.0 ** g.rng.integers(-3, 1, per), np.float32)
        return (data.astype(float) - zero.astype(float)) * scale, data, scale, zero

    for seed in range(36):
        g = Graph(opset=21, seed=seed)
        dtypes = [(BYTES + FLOAT8S)[i] for i in g.rng.integers(6, size=3)]
        dtypes[seed % 3] = FLOAT8S[seed % 4]
        left, right = ((2, 3, 5), (5, 300)) if seed < 3 else product_shapes(g)
        rows = (*left[:-1], 1) if len(left) > 1 and seed % 2 else ()
        columns = (*right[:-2], 1, right[-1]) if len(right) > 1 and seed % 5 > 1 else ()
        a, a_data, *a_rest = operand(g, dtypes[0], left, rows)
        b, *b_all = operand(g, dtypes[1], right, columns)
        scale, zero = np.float32(0.25), np.asarray(3, dtypes[2])
        g.output(g.QLinearMatMul(g.input(a_data), *a_rest, *b_all, scale, zero))

        # ONNX's reference code takes only integers, and ONNX Runtime has no kernel for the others.
        is_float = dtypes[2] in FLOAT8S
        limits = (ml_dtypes.finfo if is_float else np.iinfo)(dtypes[2])
        steps = np.float32(a @ b / scale)
        steps = (steps if is_float else np.rint(steps)) + np.float32(zero)
        expected = np.clip(steps, float(limits.min), float(limits.max))
        check.add(g, expected=[np.asarray(expected).astype(dtypes[2])], **EXACT)
    check.run()


def convolution(g, dtypes):
    rank, group = int(g.rng.integers(1, 4)), int(g.rng.integers(1, 4))
    channels, filters = g.rng.integers(1, 6, 2)
    x = levels(g, dtypes[0], 2, group * channels, *g.rng.integers(5, 12, rank))
    weights = levels(g, dtypes[1], group * filters, channels, *g.rng.integers(1, 4, rank))
    attrs = {
        "group": group,
        "strides": g.rng.integers(1, 3, rank).tolist(),
        "dilations": g.rng.integers(1, 3, rank).tolist(),
        "pads": g.rng.integers(0, 3, 2 * rank).tolist(),
    }
    return x, weights, attrs


def test_integer_convolution_pads_with_the_zero_point(check):
    for seed in range(30):
        g = Graph(seed=seed)
        x, weights, attrs = convolution(g, [BYTES[seed % 2], BYTES[seed // 2 % 2]])
        x_zero, zeros = levels(g, x.dtype), levels(g, weights.dtype, len(weights))
        g.output(g.ConvInteger(g.input(x), weights, x_zero, zeros, **attrs))

        plain = Graph()
        centered = (weights.T.astype(np.float64) - zeros).T
        plain.output(plain.Conv(plain.input(x.astype(np.float64) - x_zero), centered, **attrs))
        check.add(g, expected=[by_reference(plain)[0].astype(np.int32)], **EXACT)
    check.run()


def test_qlinear_conv_adds_its_bias_and_requantizes_per_channel(check):
    for seed in range(30):
        g = Graph(seed=seed)
        x, weights, attrs = convolution(g, [np.uint8, np.uint8])
        per = weights.shape[: seed % 2]
        bias = g.random(len(weights), dtype=np.int32) * 999 if seed % 3 else None
        a = g.input(x), scales(g), levels(g, np.uint8)
        b = weights, scales(g, *per), levels(g, np.uint8)
        g.output(g.QLinearConv(*a, *b, scales(g) * 10, levels(g, np.uint8), bias, **attrs))
        check.add(g, **EXACT)
    check.run()


@pytest.mark.parametrize(
    ("scale", "zero_point", "attrs", "message"),
    [
        ((5,), (5,), {}, "one for each index of axis 1"),
        ((6,), (4,), {}, "must have the scale's shape"),
        ((4, 2), (4, 2), {"block_size": 2}, "does not suit blocks of 2"),
        ((), (), {"output_dtype": 3}, "is not the zero point's type"),
    ],
)
def test_scales_that_do_not_suit_are_refused(check, scale, zero_point, attrs, message):
    g = Graph()
    operands = g.input(g.random(4, 6)), scales(g, *scale), levels(g, np.uint8, *zero_point)
    check.refuses(g.output(g.QuantizeLinear(*operands, **attrs)), message)


def signal_graph():
    g = Graph()
    return g, g.input(g.random(1, 4, 40), [1, 4, "time"])


@pytest.mark.parametrize("chunk", [1, 7])
def test_a_statically_quantized_model_streams(check, chunk):
    g, x = signal_graph()
    zero, scale = np.uint8(128), np.float32(0.02)
    quantized = g.QuantizeLinear(x, scales(g, 4), levels(g, np.uint8, 4))
    filters, matrix = levels(g, np.uint8, 4, 4, 3), levels(g, np.uint8, 4, 5)

    operands = quantized, scale, zero, filters, scale, zero, scale * 9, zero
    convolved = g.QLinearConv(*operands, pads=[2, 1], strides=[2])
    g.output(g.DequantizeLinear(convolved, scale, zero))
    g.output(g.ConvInteger(quantized, filters, zero, dilations=[2], pads=[4, 0]))
    g.output(g.MatMulInteger(g.Transpose(quantized, perm=[0, 2, 1]), matrix, zero))

    check.add(g, **EXACT)
    check.run("--axis", "time", "--chunk", chunk)


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (lambda g, x: g.DynamicQuantizeLinear(x, outputs=3)[0], "extremes of the whole tensor"),
        (lambda g, x: g.QuantizeLinear(x, scales(g, 40), axis=2), "scale runs along the time"),
    ],
)
def test_a_scale_that_depends_on_time_does_not_stream(check, layer, reason):
    g, x = signal_graph()
    result = check.command("test", check.write(g.output(layer(g, x))), "--axis", "time")
    assert result.returncode == 1
    assert reason in result.stdout

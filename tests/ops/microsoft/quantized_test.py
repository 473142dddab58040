"""ONNX Runtime's operators on integers, against ONNX Runtime."""

import numpy as np
import pytest
from microsoft import microsoft
from movement import Case, check_cases

BYTES = {"opsets": [17], "dtypes": [np.uint8, np.int8]}


def integers(g, shape, dtype=None):
    limits = np.iinfo(dtype or g.dtype)
    return np.asarray(g.rng.integers(limits.min, limits.max + 1, shape), limits.dtype)


def scale(g, around=0.03, shape=()):
    return np.asarray(around * g.rng.uniform(0.7, 1.4, shape), np.float32)


def scaling(g, around=0.03, is_optional=False):
    middle = 128 if g.dtype == np.uint8 else 0
    zero_point = None if is_optional and g.chance(0.3) else g.dtype(middle + g.between(-20, 20))
    return [scale(g, around), zero_point]


def operand(g, shape, is_optional=False):
    return [g.input(integers(g, shape)), *scaling(g, is_optional=is_optional)]


def binary(g):
    shape = g.sizes(may_be_empty=False)
    operands = operand(g, shape) + operand(g, g.pick([shape, shape[-1:], []]))
    return microsoft(g, g.pick(["QLinearAdd", "QLinearMul"]), *operands, *scaling(g, 0.06))


def activation(g):
    op, attrs = g.pick([("QLinearSigmoid", {}), ("QLinearLeakyRelu", {"alpha": 0.3})])
    return microsoft(g, op, *operand(g, [3, 40], True), *scaling(g, 0.01, True), **attrs)


def softmax(g):
    result = np.float32(1 / 256), g.dtype(np.iinfo(g.dtype).min)
    attrs = {"opset": g.pick([11, 13])} | g.pick([{}, {"axis": 1}, {"axis": -3}])
    return microsoft(g, "QLinearSoftmax", *operand(g, [2, 3, 4]), *result, **attrs)


def concat(g):
    pieces = [part for _ in range(g.between(1, 4)) for part in operand(g, [2, g.between(1, 4), 3])]
    return microsoft(g, "QLinearConcat", *scaling(g), *pieces, axis=g.pick([1, -2]))


def where(g):
    operands = g.input(g.random(3, 4, dtype=bool)), *operand(g, [3, 4]), *operand(g, [4])
    return microsoft(g, "QLinearWhere", *operands, *scaling(g))


def pool(g):
    rank = g.between(1, 3)
    operands = *operand(g, [2, *[g.between(4, 7) for _ in range(rank + 1)]]), *scaling(g, 0.02)
    attrs = {"channels_last": g.between(0, 1)}
    if g.chance(0.3):
        return microsoft(g, "QLinearGlobalAveragePool", *operands, **attrs)

    attrs |= {"kernel_shape": [3] * rank, "strides": [g.between(1, 2)] * rank}
    padded = {"pads": [1] * 2 * rank, "count_include_pad": g.between(0, 1)}
    attrs |= g.pick([{}, padded, {"ceil_mode": 1}, {"auto_pad": "SAME_UPPER"}])
    return microsoft(g, "QLinearAveragePool", *operands, **attrs)


def small_weights(g, shape):
    """ONNX Runtime's products of uint8 and int8 saturate on larger ones."""
    return integers(g, shape, np.int8) // 2


def gemm(g, result=None):
    attrs = {"transA": g.between(0, 1), "transB": g.between(0, 1), "alpha": g.pick([1.0, 0.5])}
    columns = g.pick([(), (5,)])
    operands = operand(g, [7, 3] if attrs["transA"] else [3, 7])
    operands += [small_weights(g, [5, 7] if attrs["transB"] else [7, 5]), scale(g, 0.01, columns)]
    operands += [g.random(*columns, dtype=np.int8)]
    addend = 300 * g.random(*g.pick([(5,), (3, 5), (1, 5), (3, 1)]), dtype=np.int32)
    operands += [addend if g.chance(0.8) else None]
    return microsoft(g, "QGemm", *operands, *(scaling(g) if result is None else result), **attrs)


@pytest.mark.parametrize("build", [binary, activation, softmax, concat, where, pool, gemm])
def test_quantized_results_are_within_one_step(check, build):
    for seed in range(40):
        g = Case(seed, **BYTES)
        check.add(g.output(g.Cast(build(g), to=1)), rtol=0, atol=1)
    check.run()


@pytest.mark.parametrize("build", [binary, activation, softmax, concat, where])
def test_the_ranks_of_quantized_inputs_may_be_unknown(check, build):
    for seed in range(12):
        g = Case(seed, **BYTES)
        g.output(g.Cast(build(g), to=1))
        for port in g.inputs:
            port.type.tensor_type.ClearField("shape")
        check.add(g, rtol=0, atol=1)
    check.run()


def test_gemm_gives_floats_without_a_result_scale(check):
    check_cases(check, lambda g: g.result(gemm(g, result=[])), 30, **BYTES)


def test_integer_products_with_float_results(check):
    def build(g):
        shape, columns = [*g.sizes(1, 2, may_be_empty=False), 9], g.pick([(), (5,)])
        right, right_scale = small_weights(g, [9, 5]), scale(g, 0.01, columns)
        right_zero = g.random(*columns, dtype=np.int8) if g.chance() else None
        bias = g.random(5) if g.chance() else None

        left, left_scale, left_zero = operand(g, shape, True)
        operands = left, right, left_scale, right_scale, left_zero, right_zero, bias
        g.result(microsoft(g, "MatMulIntegerToFloat", *operands))
        operands = g.input(g.random(*shape)), right, right_scale, right_zero, bias
        g.result(microsoft(g, "DynamicQuantizeMatMul", *operands))

    check_cases(check, build, 30, **BYTES)


def test_quantized_embedding(check):
    def build(g):
        ids = [g.input(np.int32(g.rng.integers(0, 2, (2, 5))), ["batch", "tokens"]) for _ in "ab"]
        weights = [integers(g, shape) for shape in [(9, 8), (7, 8), (2, 8), 8, 8]]
        scales, zero_points = zip(*[scaling(g) for _ in weights], strict=True)
        mask = g.input(np.int32(np.arange(5) < [[5], [3]])) if g.chance() else None
        operands = *ids, *weights, mask, *scales, *zero_points
        g.result(*microsoft(g, "QEmbedLayerNormalization", *operands, outputs=2))

    check_cases(check, build, 10, **BYTES)


def test_conversions_in_16_bits_and_by_axis(check):
    def build(g):
        attrs, shape = g.pick([({}, ()), ({"axis": 0}, (2,)), ({"axis": -1}, (4,))])
        scales = scale(g, shape=shape), g.random(*shape, dtype=g.dtype)
        whole = microsoft(g, "QuantizeLinear", g.input(g.random(2, 3, 4)), *scales, **attrs)
        g.result(whole, microsoft(g, "DequantizeLinear", whole, *scales, **attrs))

    check_cases(check, build, 20, opsets=[11], dtypes=[np.uint8, np.int8, np.uint16, np.int16])

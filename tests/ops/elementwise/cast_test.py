"""Conversions of the element types that NumPy lacks, against ml_dtypes and ONNX's helpers."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from graphs import INTEGERS, Graph, edge_values
from onnx import helper, numpy_helper
from oracle import reference_session

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

BF16, E8M0, E2M1 = ml_dtypes.bfloat16, ml_dtypes.float8_e8m0fnu, ml_dtypes.float4_e2m1fn
FLOAT8S = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
]
TINY_INTEGERS = [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
NARROW = [BF16, *FLOAT8S, E8M0, E2M1, *TINY_INTEGERS]
EXACT = {"rtol": 0, "atol": 0}


def number(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def every_value(dtype):
    bits = (ml_dtypes.iinfo if dtype in TINY_INTEGERS else ml_dtypes.finfo)(dtype).bits
    return np.arange(2**bits, dtype=np.uint16 if bits == 16 else np.uint8).view(dtype)


def around_every_tie(dtype):
    """Each value, each midpoint, the float32 on either side of those, and what is out of range."""
    values = np.unique(every_value(dtype).astype(np.float64))
    values = values[np.isfinite(values)]
    beyond = 2 * values[-1] - values[-2]
    values = np.concatenate([[-beyond], values, [beyond]])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2]).astype(np.float32)
    sides = [np.nextafter(points, np.float32(side)) for side in (-np.inf, np.inf)]
    return np.concatenate([points, *sides, edge_values(np.float32)])


def add_cast(check, x, expected, **attrs):
    """The value goes in as an input, as a constant to fold, and through CastLike."""
    g = Graph(opset=25)
    for operand in (g.input(x), x):
        g.output(g.Cast(operand, to=number(expected.dtype), **attrs))
    g.output(g.CastLike(g.input(x), expected[:1], **attrs))
    check.add(g, expected=[expected] * 3, **EXACT)


def test_every_narrow_value_widens_exactly(check):
    for dtype, wide in itertools.product(NARROW, [np.float32, np.float64]):
        add_cast(check, every_value(dtype), every_value(dtype).astype(wide))
    check.run()


def test_floats_round_to_nearest_even_and_saturate_on_request(check):
    for dtype, wide in itertools.product([BF16, *FLOAT8S, E2M1], [np.float32, np.float64]):
        x = around_every_tie(dtype)
        plain = x.astype(dtype)
        saturated = numpy_helper.saturate_cast(x, dtype) if dtype in FLOAT8S else plain
        add_cast(check, x.astype(wide), plain, saturate=0)
        add_cast(check, x.astype(wide), saturated)
    check.run()


@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_powers_of_two_round_as_asked(check, mode):
    x = around_every_tie(E8M0)
    x = x[(x >= 2.0**-126) & (x <= 2.0**127)]
    add_cast(check, x, numpy_helper.to_float8e8m0(x, round_mode=mode), round_mode=mode)

    outside = np.array([0, 1e-40, 3e38, np.inf, np.nan], np.float32)
    for saturate, bits in enumerate([[255] * 5, [0, 0, 254, 254, 255]]):
        expected = np.array(bits, np.uint8).view(E8M0)
        add_cast(check, outside, expected, round_mode=mode, saturate=saturate)
    check.run()


def test_narrow_floats_convert_to_one_another(check):
    for source, target in itertools.permutations([np.float16, BF16, *FLOAT8S, E2M1], 2):
        x = every_value(source)
        add_cast(check, x, x.astype(np.float32).astype(target), saturate=0)
    check.run()


def test_wide_numbers_are_rounded_only_once(check):
    tie = 2**60 + 2**52
    expected = np.array([2.0**60, 2.0**60 + 2.0**53], BF16)
    add_cast(check, np.array([tie, tie + 1], np.uint64), expected)
    add_cast(check, -np.array([tie, tie + 1], np.int64), -expected)
    add_cast(check, np.array([tie, tie + 256], np.float64), expected)
    check.run()


def test_tiny_integers_wrap(check):
    for source, target in itertools.product(INTEGERS, TINY_INTEGERS):
        x = np.concatenate([edge_values(source), np.arange(-20, 21).astype(source)])
        add_cast(check, x, x.astype(np.int8).astype(target))
        add_cast(check, every_value(target), every_value(target).astype(np.int8).astype(source))
    check.run()


@pytest.mark.parametrize("source", [*TINY_INTEGERS, ml_dtypes.float8_e5m2, np.bool_])
def test_merging_casts_keeps_their_result(check, tmp_path, source):
    g = Graph(opset=25)
    x = g.input(np.array([False, True]) if source is np.bool_ else every_value(source))
    for between, target in itertools.product([*NARROW, np.bool_, np.float32], [source, np.float32]):
        g.output(g.Cast(g.Cast(x, to=number(between)), to=number(target)))
    case = check.write(g, expected=[])

    def results(*flags):
        files = ["-i", case / "test_data_set_0/input_0.pb", "-o", tmp_path / "y.npz"]
        assert check.command("run", case / "model.onnx", *files, *flags).returncode == 0
        return dict(np.load(tmp_path / "y.npz"))

    np.testing.assert_equal(results(), results("--no-optimize"))


def test_bit_cast_keeps_the_bits(check):
    widths = [
        [BF16, np.float16, np.int16],
        [*FLOAT8S[:2], E8M0, np.int8],
        [E2M1, *TINY_INTEGERS[:2]],
        TINY_INTEGERS[2:],
    ]
    for dtypes in widths:
        for source, target in itertools.permutations(dtypes, 2):
            g = Graph(opset=26)
            x = every_value(dtypes[0]).view(source)
            g.output(g.BitCast(g.input(x), to=number(target)))
            check.add(g, expected=[x.view(target)], **EXACT)
    check.run()

    g = Graph(opset=26)
    g.output(g.BitCast(g.input(every_value(E2M1)), to=number(np.uint8)))
    check.refuses(g, "float4e2m1 has 4 bits, but uint8 has 8")


def test_quantizing_to_narrow_types_saturates(check):
    for dtype in [*FLOAT8S, E2M1, *TINY_INTEGERS]:
        g = Graph(opset=25)
        x = g.random(999) * 10 ** g.rng.uniform(-3, 6, 999).astype(np.float32)
        quantized = g.QuantizeLinear(g.input(x), 0.25, output_dtype=number(dtype))
        g.output(quantized, g.DequantizeLinear(quantized, np.array(0.25, E8M0), output_dtype=1))

        expected = numpy_helper.saturate_cast(x * 4, dtype)
        check.add(g, expected=[expected, expected.astype(np.float32) / 4], **EXACT)
    check.run()


@pytest.mark.parametrize("dtype", NARROW)
def test_the_command_reads_and_saves_them_as_types_that_numpy_has(check, tmp_path, dtype):
    x = np.array([1, 1, 0.5 if dtype is E8M0 else 0]).astype(dtype)
    g = Graph(opset=25)
    g.output(g.Identity(g.input(x)))
    model = check.write(g, expected=[x]) / "model.onnx"

    def run(values):
        np.save(tmp_path / "x.npy", values)
        return check.command("run", model, "-i", tmp_path / "x.npy", "-o", tmp_path / "y.npz")

    assert run(x.astype(np.float64)).returncode == 0
    (saved,) = np.load(tmp_path / "y.npz").values()
    assert saved.tolist() == x.astype(np.float64).tolist()
    assert "does not fit" in run(np.full(3, 1e39)).stderr


BFLOAT16_LAYERS = [
    lambda g, x, w: g.Mul(x, w),
    lambda g, x, w: g.MatMul(x, w),
    lambda g, x, w: g.Gemm(x, w, transB=1),
    lambda g, x, w: g.Conv(g.Reshape(x, [2, 8, 4]), w.reshape(8, 8, 1)),
    lambda g, x, w: g.LayerNormalization(x, w[0], w[1]),
    lambda g, x, w: g.MaxPool(g.Unsqueeze(x, [0]), kernel_shape=[3]),
    lambda g, x, w: g.Pad(x, [1, 2, 0, 1], w[0, 0]),
    lambda g, x, w: g.Softmax(x),
    lambda g, x, w: g.Gelu(x),
    lambda g, x, w: g.ReduceMean(x, [0]),
    lambda g, x, w: g.CumSum(x, 1),
]


def test_bfloat16_is_computed_in_float32_and_rounded_once(check):
    def graph_in(dtype, layer):
        g = Graph(opset=22)
        x, weights = g.random(2, 8, 8).astype(BF16).astype(dtype)
        return g.output(layer(g, g.input(x), weights))

    for layer in BFLOAT16_LAYERS:
        wide = graph_in(np.float32, layer)
        (expected,) = reference_session(wide.model()).run(None, wide.feeds)
        check.add(graph_in(BF16, layer), expected=[expected.astype(BF16)], **EXACT)
    check.run()

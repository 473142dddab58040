"""Making tensors and looking at them, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from arrays import NUMBERS, assert_close, assert_same, draws
from graphs import FLOATS, INTEGERS, strings

DTYPES = [*NUMBERS, np.uint64, np.bool_]


def test_data_is_copied_or_borrowed(rn):
    for draw in draws():
        x = draw.array(DTYPES)
        before = x.copy()
        copied = rn.call("from_data", rn.scope, x.dtype, x.shape, x)
        borrowed = rn.call("borrow", rn.scope, x.dtype, x.shape, x)
        cloned = rn.call("clone", rn.scope, borrowed)
        x.fill(1)

        assert_same(rn.array(copied), before)
        assert_same(rn.array(cloned), before)
        assert_same(rn.array(borrowed), x)


def test_filled_tensors_and_their_like_forms(rn):
    for draw in draws():
        x = draw.array(DTYPES)
        value = {"b": 1, "f": -2.1}.get(x.dtype.kind, 7)
        for name, arguments in [("zeros", []), ("ones", []), ("full", [value])]:
            expected = getattr(np, name)(x.shape, *arguments, dtype=x.dtype)
            assert_same(getattr(rn, name)(x.dtype, x.shape, *arguments), expected)
            assert_same(getattr(rn, f"{name}_like")(x, *arguments), expected)

        for empty in rn.empty(x.dtype, x.shape), rn.empty_like(x):
            assert (empty.dtype, empty.shape) == (x.dtype, x.shape)
        assert_same(rn.scalar(x.dtype, value), np.array(value, x.dtype))

    assert_same(rn.zeros_like(strings(["a", "b"])), strings(["", ""]))


def test_series(rn):
    for draw in draws():
        start, stop, step = draw.number(-9, 9), draw.number(-9, 9), draw.pick(1, 2, -1, -3)
        count, whole, real = draw.number(0, 12), draw.pick(np.int8, np.int64), draw.pick(*FLOATS)

        assert_same(rn.range(whole, start, stop, step), np.arange(start, stop, step, whole))
        assert_close(
            rn.range(real, start, stop, step * 0.3), np.arange(start, stop, step * 0.3), real
        )
        for dtype in whole, real:
            expected = np.linspace(start, stop, count, dtype=dtype)
            assert_same(rn.linspace(dtype, start, stop, count), expected)
        expected = np.logspace(start, stop, count, base=1.7)
        assert_close(rn.logspace(real, start, stop, count, 1.7), expected, real)


def test_eye_and_cast(rn):
    for draw in draws():
        rows, columns = draw.sizes(2, 0, 4)
        x, dtype = np.abs(draw.array(DTYPES)), draw.pick(*DTYPES)
        assert_same(rn.eye(dtype, rows, columns), np.eye(rows, columns, dtype=dtype))
        assert_same(rn.cast(x, dtype), x.astype(dtype))

    assert rn.cast(0.1, np.float64) == 0.1


def test_shapes_and_strides(rn):
    for draw in draws():
        x = draw.array(DTYPES)
        solid = np.empty([max(size, 1) for size in x.shape], np.int8)

        assert rn.dtype_of(x) == rn.convert("rn_dtype", x.dtype)
        assert rn.shape(x) == x.shape
        assert rn.strides(x) == solid.strides
        assert_same(rn.shape_tensor(x), np.array(x.shape, np.int64))
        assert [rn.size(x, axis) for axis in range(-x.ndim, x.ndim)] == [*x.shape, *x.shape]


def test_elements_are_read_and_changed_by_index(rn):
    for draw in draws():
        x = draw.array()
        if x.size > 0:
            index, expected = tuple(draw.axis(size) for size in x.shape), x.copy()
            assert rn.get(x, index) == x[index]

            rn.set(x, index, 42.0)
            expected[index] = 42
            assert_same(x, expected)

    large = np.zeros(2, np.int64)
    rn.set_integer(large, [-1], 2**63 - 1)
    assert rn.get_integer(large, [1]) == large[1] == 2**63 - 1


def test_copying_out_converts_in_row_major_order(rn):
    for draw in draws():
        x = np.abs(draw.array())
        buffer = np.full(x.size + 1, 99, draw.pick(*NUMBERS))

        assert rn.copy_out(x, buffer.dtype, buffer, buffer.size) == x.size
        assert_same(buffer, np.append(x.astype(buffer.dtype), buffer.dtype.type(99)))


NARROW = "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"


def test_each_dtype_s_lowest_and_highest(rn):
    floats = [*FLOATS, *(getattr(ml_dtypes, name) for name in [*NARROW.split(), "float4_e2m1fn"])]
    for dtype in floats:
        limits = ml_dtypes.finfo(dtype)
        assert (rn.lowest(dtype), rn.highest(dtype)) == (limits.min, limits.max), dtype

    for dtype in [*INTEGERS, ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]:
        limits = ml_dtypes.iinfo(dtype)
        assert (int(rn.lowest(dtype)), int(rn.highest(dtype))) == (limits.min, limits.max), dtype

    assert (rn.lowest(bool), rn.highest(bool)) == (False, True)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_tensors_print_as_in_numpy(rn):
    for draw in draws(300):
        shape = draw.pick(draw.shape(), draw.shape(), [40], [3, 30], [1001], [40, 50], [7, 2, 90])
        x = draw.random(*shape, dtype=draw.pick(*DTYPES, *FLOATS))
        if x.dtype.kind == "f":
            x = np.array(np.round(x, draw.pick(1, 2, 12)) * draw.pick(1, 1, 1e-5, 300, 1e7, 1e120))
            x.flat[: draw.pick(0, 0, 1, 3)] = [np.nan, -np.inf, 0]

        assert rn.format(x) == np.array2string(x)

    words = strings([["a", "back\\slash"], ["", "line\n\x1b"]])
    assert rn.format(words) == np.array2string(words)
    assert rn.format([np.arange(2), np.arange(3)]) == "sequence([0 1],\n[0 1 2])"

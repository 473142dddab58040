"""Arithmetic, reductions and masks, against NumPy."""

import numpy as np
import pytest
from arrays import NUMBERS, assert_close, assert_same, draws
from graphs import FLOATS
from library import ALL_AXES, Handle, RunnelError

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SIGNED = [*FLOATS, np.int32, np.int64]


def divide(left, right):
    quotient = np.true_divide(left, right)
    if np.result_type(left, right).kind == "f":
        return quotient
    return np.nan_to_num(quotient, posinf=0, neginf=0).astype(np.result_type(left, right))


BINARY = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": divide,
    **{name: getattr(np, name) for name in ["maximum", "minimum", "equal", "not_equal"]},
    **{name: getattr(np, name) for name in ["less", "less_equal", "greater", "greater_equal"]},
}


@pytest.mark.parametrize("name", BINARY)
def test_two_operands_broadcast_and_either_may_be_a_number(rn, name):
    for draw in draws():
        shape, dtype = draw.shape(), draw.pick(*NUMBERS)
        x, y = draw.broadcastable(shape, dtype), draw.broadcastable(shape, dtype)
        number = draw.pick(3, 0.1) if dtype in FLOATS else 3

        for operands in (x, y), (x, number), (number, y), (x, x):
            assert_close(getattr(rn, name)(*operands), BINARY[name](*operands))


def test_powers(rn):
    for draw in draws():
        x = np.abs(draw.array(SIGNED))
        y = np.abs(draw.broadcastable(x.shape, x.dtype))
        for operands in (x, y), (x, 2), (2, y):
            assert_close(rn.pow(*operands), np.power(*operands))


def test_weak_numbers_keep_all_their_digits(rn):
    assert rn.add(np.int64(1), 2**62 + 1) == 2**62 + 2
    assert rn.sub(-(2**63), np.int64(-1)) == -(2**63) + 1
    assert not rn.equal(np.int64(2**53), 2**53 + 1)
    assert_same(rn.mul(np.float64(3), 0.1), 3 * 0.1)
    assert_same(rn.add(np.int8(1), 2.0), np.int8(3))


def test_numbers_on_their_own_are_float32_or_int64(rn):
    mask = np.array([True, False])
    assert_same(rn.add(1, 2), np.int64(3))
    assert_same(rn.add(1, 0.5), np.float32(1.5))
    assert_same(rn.pow(4, 0.5), np.float32(2))
    assert_same(rn.exp(0), np.float32(1))
    assert_same(rn.where(mask, 1, 0), np.int64([1, 0]))
    assert_same(rn.where(mask, 1, 0.5), np.float32([1, 0.5]))
    assert_same(rn.stack([1, np.int8(2)], 0), np.int8([1, 2]))


UNARY = {
    "neg": (SIGNED, np.negative),
    "abs": (NUMBERS, np.abs),
    "relu": (SIGNED, lambda x: np.maximum(x, 0)),
    "relu_derivative": (NUMBERS, lambda x: np.where(x < 0, 0, 1).astype(x.dtype)),
    "sqrt": (FLOATS, np.sqrt),
    "exp": (FLOATS, np.exp),
    "ln": (FLOATS, np.log),
    "tanh": (FLOATS, np.tanh),
    "sigmoid": (FLOATS, lambda x: 1 / (1 + np.exp(-x))),
}


@pytest.mark.parametrize("name", UNARY)
def test_one_operand(rn, name):
    dtypes, reference = UNARY[name]
    for draw in draws():
        x = draw.array(dtypes)
        x.flat[:2] = [0, np.nan if x.dtype.kind == "f" else 1]
        assert_close(getattr(rn, name)(x), reference(x))


def test_softmax(rn):
    for draw in draws():
        x = draw.array(FLOATS, least_rank=1)
        axis, powers = draw.axis(x.ndim), np.exp(x.astype(float))
        assert_close(rn.softmax(x, axis), powers / powers.sum(axis, keepdims=True), x.dtype)


def test_matmul(rn):
    for draw in draws(80):
        batch, dtype, (m, n, k) = draw.shape()[:2], draw.pick(*SIGNED), draw.sizes(3, 0, 5)
        left = draw.random(*draw.pick([k], [m, k], [*batch, m, k]), dtype=dtype)
        right = draw.random(*draw.pick([k], [k, n], [1, k, n], [*batch, k, n]), dtype=dtype)
        assert_close(rn.matmul(left, right), left.astype(float) @ right.astype(float), dtype)


def test_conv(rn):
    for draw in draws():
        rank, groups, dtype = draw.number(1, 3), draw.number(1, 2), draw.pick(*FLOATS)
        taps, strides, pads = draw.sizes(rank, 1, 3), draw.sizes(rank, 1, 2), draw.sizes(rank, 0, 1)
        x = draw.random(draw.number(0, 2), 2 * groups, *draw.sizes(rank, 3, 6), dtype=dtype)
        weights = draw.random(3 * groups, 2, *taps, dtype=dtype) / 4
        bias = draw.pick(None, draw.random(3 * groups, dtype=dtype))

        padded = np.pad(x.astype(float), [(0, 0), (0, 0), *zip(pads, pads, strict=True)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, taps, range(2, 2 + rank))
        windows = windows[:, :, *(slice(None, None, stride) for stride in strides)]
        summed = [1, *range(-rank, 0)]
        pairs = zip(np.split(windows, groups, 1), np.split(weights, groups), strict=True)
        expected = np.concatenate([np.tensordot(*pair, (summed, summed)) for pair in pairs], -1)
        expected = np.moveaxis(expected + (0 if bias is None else bias), -1, 1)

        attributes = {"strides": strides, "pads": pads * 2, "group": groups}
        assert_close(rn.conv(x, weights, bias, attributes), expected, dtype)


def reductions(dtypes):
    for draw in draws(80):
        x = draw.array(dtypes)
        axes = draw.pick(ALL_AXES, *[tuple(draw.axes(x.ndim))] * 3)
        yield x, axes, draw.pick(False, True)


@pytest.mark.parametrize(("name", "dtypes"), [("sum", NUMBERS), ("mean", FLOATS)])
def test_sums_and_means(rn, name, dtypes):
    for x, axes, keep in reductions(dtypes):
        wide = x.astype(float if x.dtype.kind == "f" else int)
        expected = getattr(np, name)(wide, axes, keepdims=keep)
        assert_close(getattr(rn, name)(x, axes, keep), expected, x.dtype)


@pytest.mark.parametrize("name", ["max", "min"])
def test_extremes_and_their_first_places(rn, name):
    for x, axes, keep in reductions(NUMBERS):
        x = np.array(np.round(x))
        x.flat[3:4] = np.nan if x.dtype.kind == "f" else 0
        reduced = sorted(axis % x.ndim for axis in (range(x.ndim) if axes is ALL_AXES else axes))
        if any(x.shape[axis] == 0 for axis in reduced):
            for function in name, f"arg{name}":
                with pytest.raises(RunnelError, match="is empty, so it has no extreme"):
                    getattr(rn, function)(x, axes, keep)
            continue

        expected = np.asarray(getattr(np, name)(x, axes, keepdims=keep))
        rows = np.moveaxis(x, reduced, range(-len(reduced), 0))
        rows = rows.reshape(expected.size, np.prod([x.shape[axis] for axis in reduced], dtype=int))
        places = getattr(np, f"arg{name}")(rows, -1).reshape(expected.shape)

        assert_same(getattr(rn, name)(x, axes, keep), expected)
        assert_same(getattr(rn, f"arg{name}")(x, axes, keep), places)


def test_top_k(rn):
    for draw in draws():
        x = draw.array(least_rank=1)
        axis, largest, indices = draw.axis(x.ndim), draw.pick(True, False), (Handle * 1)()
        k = draw.number(0, x.shape[axis])
        order = np.argsort(x.astype(float) * (-1 if largest else 1), axis, stable=True)
        order = order.take(range(k), axis)

        for wanted in None, indices:
            assert_same(rn.top_k(x, k, axis, largest, wanted), np.take_along_axis(x, order, axis))
        assert_same(rn.array(indices[0]), order)


def test_logic(rn):
    for draw in draws():
        shape = draw.shape()
        x, y = draw.broadcastable(shape, bool), draw.broadcastable(shape, bool)
        for name in "and", "or", "xor":
            assert_same(getattr(rn, name)(x, y), getattr(np, f"logical_{name}")(x, y))
        assert_same(getattr(rn, "not")(x), ~x)


@pytest.mark.parametrize("name", ["all", "any"])
def test_all_and_any(rn, name):
    for x, axes, keep in reductions([bool, bool, np.int8, np.float32]):
        assert_same(getattr(rn, name)(x, axes, keep), getattr(np, name)(x, axes, keepdims=keep))


def test_selecting_by_masks(rn):
    for draw in draws(80):
        shape, dtype = draw.shape(), draw.pick(*NUMBERS)
        x, y = draw.broadcastable(shape, dtype), draw.broadcastable(shape, dtype)
        mask = draw.broadcastable(shape, bool)
        for choices in (x, y), (x, 5), (5, y):
            assert_same(rn.where(mask, *choices), np.where(mask, *choices))

        wide_x, wide_mask = np.broadcast_arrays(x, mask)
        assert_same(rn.masked_select(x, mask), wide_x[wide_mask])
        for each in x, mask:
            assert_same(rn.nonzero(each), np.argwhere(each))
        assert_same(rn.mask_indices(mask.astype(dtype).ravel()), np.flatnonzero(mask))

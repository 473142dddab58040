"""Rearranging elements, against NumPy."""

import numpy as np
import pytest
from arrays import NUMBERS, assert_same, draws
from graphs import strings
from library import ALL_AXES


def along_axes():
    for draw in draws(80):
        x = draw.array([*NUMBERS, bool], least_rank=1)
        axis = draw.axis(x.ndim)
        yield draw, x, axis, x.shape[axis]


def along(x, axis, index):
    return x[(slice(None),) * (axis % x.ndim) + (index,)]


def test_new_shapes(rn):
    for draw in draws(80):
        x = draw.array()
        shape = draw.rng.permutation([*x.shape, 1]).tolist()
        if x.size > 0:
            shape[draw.axis(len(shape))] = -1
        assert_same(rn.reshape(x, shape), x.reshape(shape))

        small = draw.broadcastable(x.shape, x.dtype)
        assert_same(rn.expand(small, x.shape), np.broadcast_to(small, x.shape))
        assert_same(rn.expand(x, [2] + [-1] * x.ndim), np.stack([x, x]))

        added = draw.number(0, 2)
        axes = draw.axes(x.ndim + added, added)
        wider = np.expand_dims(x, axes)
        assert_same(rn.unsqueeze(x, axes), wider)
        assert_same(rn.squeeze(wider, axes), x)
        assert_same(rn.squeeze(wider, ALL_AXES), x.squeeze())


def test_new_orders(rn):
    for draw, x, axis, _ in along_axes():
        order, other, shift = draw.axes(x.ndim, x.ndim), draw.axis(x.ndim), draw.number(-12, 12)
        axes = draw.pick(ALL_AXES, draw.axes(x.ndim))

        assert_same(rn.permute(x, order), x.transpose(order))
        assert_same(rn.transpose(x, axis, other), x.swapaxes(axis, other))
        assert_same(rn.move_axis(x, axis, other), np.moveaxis(x, axis, other))
        assert_same(rn.roll(x, axis, shift), np.roll(x, shift, axis))
        assert_same(rn.flip(x, axes), np.flip(x, axes))


def test_a_scalar_can_be_moved_too(rn):
    x = np.float32(3)
    for moved in rn.flip(x, ALL_AXES), rn.permute(x, []), rn.pad(x, [], [], [], None):
        assert_same(moved, x)


@pytest.mark.parametrize("mode", ["edge", "reflect", "wrap", "constant"])
def test_pads(rn, mode):
    for draw, x, _, _ in along_axes():
        axes = [axis for axis in draw.axes(x.ndim) if x.shape[axis] > 0 or mode == "constant"]
        before, after = draw.sizes(len(axes), 0, 3), draw.sizes(len(axes), 0, 3)
        widths = np.zeros((x.ndim, 2), int)
        widths[axes, 0], widths[axes, 1] = before, after

        if mode == "constant":
            assert_same(rn.pad(x, axes, before, after, None), np.pad(x, widths))
            assert_same(rn.pad(x, axes, before, after, 1), np.pad(x, widths, constant_values=1))
        else:
            border = ["edge", "reflect", "wrap"].index(mode)
            assert_same(rn.pad_border(x, axes, before, after, border), np.pad(x, widths, mode))


def test_parts_of_an_axis(rn):
    for draw, x, axis, size in along_axes():
        for _ in range(5):
            start, stop = (draw.pick(*draw.sizes(5, -7, 7), 2**63 - 1, -(2**63)) for _ in range(2))
            step = draw.pick(1, 2, -1, -3)
            assert_same(
                rn.slice(x, axis, start, stop, step), along(x, axis, slice(start, stop, step))
            )

        first = draw.number(0, size)
        length = draw.number(0, size - first)
        start = draw.pick(first, first - size) if first < size else first
        assert_same(rn.narrow(x, axis, start, length), along(x, axis, slice(first, first + length)))


def test_joining(rn):
    for draw, x, axis, _ in along_axes():
        parts = [along(x, axis, slice(draw.number(0, 4))) for _ in range(draw.number(1, 4))]
        assert_same(rn.cat(parts, axis), np.concatenate(parts, axis))

    for draw in draws():
        x = draw.array()
        parts = [draw.random(*x.shape, dtype=x.dtype) for _ in range(draw.number(1, 3))]
        axis = draw.axis(x.ndim + 1)
        assert_same(rn.stack(parts, axis), np.stack(parts, axis))


def test_cutting(rn):
    for draw, x, axis, size in along_axes():
        cuts = sorted(draw.sizes(draw.number(0, 3), 0, size))
        assert_same(rn.split(x, axis, np.diff([0, *cuts, size]).tolist()), np.split(x, cuts, axis))
        assert_same(rn.unbind(x, axis), list(np.unstack(x, axis=axis)))

        count = draw.number(1, 5)
        step = -(-size // count)
        cuts = range(step, size, step) if size > 0 else [0] * (count - 1)
        assert_same(rn.chunk(x, axis, count), np.split(x, cuts, axis))


def test_the_items_of_a_sequence(rn):
    x = np.arange(200).reshape(100, 2)
    rows = rn.call("unbind", rn.scope, x, 0)

    assert rn.items(rows).count == 100
    assert_same(rn.item(rows, -2), x[-2])


def test_picking_by_indices(rn):
    for draw, x, axis, size in along_axes():

        def indices(limit, shape, draw=draw):
            dtype = draw.pick(np.int32, np.int64)
            return draw.rng.integers(-limit, max(limit, 1), shape).astype(dtype)

        shape = list(x.shape)
        shape[axis] = draw.number(0, min(size, 1) * 4)
        places = indices(size, shape)
        assert_same(rn.gather(x, axis, places), np.take_along_axis(x, places, axis))

        places = indices(size, draw.shape()[:2] if size > 0 else [0])
        assert_same(rn.index_select(x, axis, places), np.take(x, places, axis))

        places = indices(x.size, draw.shape() if x.size > 0 else [0])
        assert_same(rn.take(x, places), np.take(x, places))


def test_a_weak_index_ignores_the_dtype_beside_it(rn):
    assert_same(rn.index_select(np.arange(300).astype(np.uint8), 0, 299), np.uint8(43))


def test_moved_strings_have_bytes_of_their_own(rn):
    flipped = rn.call("flip", rn.scope, strings(["one", "two"]), [0])
    texts = next(each for each in rn.borrowed if isinstance(each, list))
    texts[0].value = b"XXX"

    assert_same(rn.array(flipped), strings(["two", "one"]))

"""OneHot, EyeLike, ReverseSequence, CenterCropPad and TensorScatter."""

import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, strings
from onnx import helper
from oracle import specified
from seeded import SeededGraph
from streams import check_stream

DTYPES = [bool, *FLOATS, *INTEGERS]


def test_one_hot_switches_on_only_indices_in_range(check):
    for seed in range(60):
        g = SeededGraph(seed=seed)
        indices = g.random(*g.sizes(g.pick(0, 1, 2, 3), 0, 4), dtype=np.int64)
        depth = g.pick(1, 5, 12)
        axis = int(g.rng.integers(-indices.ndim - 1, indices.ndim + 1))
        values = g.random(2, dtype=g.pick(*DTYPES))

        operands = [
            indices.astype(g.pick(np.int8, np.int64, np.float32)),
            g.pick(np.int32(depth), np.float32([depth + 0.5])),
            values,
        ]
        g.output(g.OneHot(*map(g.operand, operands), axis=axis))
        hot = np.where(indices < 0, indices + depth, indices)[..., None] == np.arange(depth)
        check.add(g, expected=[np.moveaxis(values[hot.astype(int)], -1, axis)], rtol=0, atol=0)
    check.run()


def test_eye_like_marks_any_diagonal(check):
    for seed in range(40):
        g = SeededGraph(22, seed)
        x = g.random(*g.sizes(2, 0), dtype=g.pick(*DTYPES))
        k, dtype = g.pick(-9, -2, 0, 1, 3, 9), g.pick(None, *DTYPES)
        number = dtype and helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        g.output(g.EyeLike(g.operand(x), k=k, dtype=number))
        check.add(g, expected=[np.eye(*x.shape, k, dtype or x.dtype)])
    check.run()


def test_each_sequence_is_reversed_up_to_its_length(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        x = g.random(*g.sizes(g.pick(2, 3, 4)), dtype=g.pick(*DTYPES))
        time = g.pick(0, 1)
        lengths = g.sizes(x.shape[1 - time], 0, x.shape[time])
        g.output(
            g.ReverseSequence(g.operand(x), g.operand(lengths), time_axis=time, batch_axis=1 - time)
        )
        check.add(g)
    check.run()


def test_cropping_and_padding_keep_the_center(check):
    for seed in range(60):
        g = SeededGraph(seed=seed)
        x = g.random(*g.sizes(3, 0, 8), dtype=g.pick(*DTYPES))
        axes = g.pick(None, [1], [-1, 0])
        sizes = np.array(g.sizes(len(axes or x.shape), 0, 8), g.pick(np.int32, np.int64))
        g.output(g.CenterCropPad(g.operand(x), g.operand(sizes), axes=axes))
        check.add(g, expected=specified(g))
    check.run()


def test_steps_are_written_into_the_cache(check):
    for seed in range(60):
        g = SeededGraph(24, seed)
        cache = g.random(*g.sizes(g.pick(3, 4)), dtype=g.pick(*DTYPES))
        axis, mode = g.pick(1, -2, -1), g.pick("linear", "circular")
        room = cache.shape[axis]
        steps = g.sizes(1, 0, room)[0]
        update = g.rng.permuted(cache).take(range(steps), axis)
        starts = g.sizes(len(cache), 0, room - steps if mode == "linear" else 20)
        g.output(g.TensorScatter(*map(g.operand, (cache, update, starts)), axis=axis, mode=mode))

        expected = np.moveaxis(cache.copy(), axis, 1)
        for entry, start in enumerate(starts):
            expected[entry, (start + np.arange(steps)) % room] = np.moveaxis(update, axis, 1)[entry]
        check.add(g, expected=[np.moveaxis(expected, 1, axis)])
    check.run()


def test_strings_are_placed_too(check):
    g = SeededGraph(24)
    hot = g.OneHot(g.input([0]), 2, g.input(strings(["off", "on"])))
    turned = g.ReverseSequence(hot, [2], batch_axis=0, time_axis=1)
    padded = g.CenterCropPad(turned, [1, 5])
    g.output(g.TensorScatter(padded, hot, [3], axis=1))
    check(g, expected=[strings([["", "off", "on", "on", "off"]])])


def test_frames_are_placed_one_by_one(shell):
    g = SeededGraph()
    hot = g.OneHot(g.input(g.random(30, dtype=np.int64), ["time"]), 6, [0.0, 1.0], axis=0)
    check_stream(shell, g.output(g.CenterCropPad(hot, [9], axes=[0])))


@pytest.mark.parametrize(
    ("op", "operands", "fragment"),
    [
        ("OneHot", [[1], -2, [0, 1]], "depth is negative"),
        ("OneHot", [[1], 2, [0]], "a list of two"),
        ("ReverseSequence", [np.ones((2, 1)), [3]], "the length 3 is not"),
        ("CenterCropPad", [np.ones((2, 1)), [3]], "must have 2"),
        ("TensorScatter", [np.ones((1, 3, 1)), np.ones((1, 2, 1)), [2]], "outside a cache"),
        ("TensorScatter", [np.ones((1, 3, 1)), np.ones((1, 2, 1)), [-1]], "outside a cache"),
    ],
)
def test_bad_operands_are_refused(check, op, operands, fragment):
    g = SeededGraph(24)
    check.refuses(g.output(g.node(op, *map(g.input, operands))), fragment)

"""Reshape, Squeeze, Unsqueeze and Dropout: operators that move no element."""

import math

import numpy as np
import pytest
from graphs import Graph
from movement import check_cases, inferred_shape


def test_reshape_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(0, 5, may_be_empty=False)
        cut = g.between(0, len(shape))
        target = [*shape[:cut], *g.rng.permutation([math.prod(shape[cut:]), 1])]
        target[:cut] = [0 if g.chance() else size for size in target[:cut]]
        if g.chance():
            target[g.between(0, len(target) - 1)] = -1
        g.result(g.Reshape(g.data(shape), g.operand(target)))

    check_cases(check, build)


def test_reshape_of_an_empty_tensor(check):
    for target, allowzero, expected in [
        ([0, -1], 0, (0, 12)),
        ([-1, 6], 0, (0, 6)),
        ([5, 0], 1, (5, 0)),
    ]:
        g = Graph()
        x = g.input(g.random(0, 3, 4), ["batch", 3, 4])
        g.output(g.Reshape(x, target, allowzero=allowzero))
        check.add(g, expected=[np.zeros(expected, np.float32)])
    check.run()


def test_reshape_by_a_shape_chain_gives_formulas(check):
    g = Graph()
    x = g.input(g.random(2, 5, 12), ["batch", "seq", 12])
    batch = g.Unsqueeze(g.Gather(g.Shape(x), 0), [0])
    g.output(g.Reshape(x, g.Concat(batch, [-1], [3, 4], axis=0)))

    assert inferred_shape(check, g) == ["batch", "seq", 3, 4]
    check(g, also=[[g.random(3, 1, 12)]])


@pytest.mark.parametrize(
    ("target", "fragment"),
    [
        ([5, -1], "do not fit the shape [5, -1]"),
        ([2, 2], "do not fit the shape [2, 2]"),
        ([-1, -1], "more than one -1"),
        ([-2, 3], "the size -2"),
        ([2, 3, 0], "no such axis"),
        ([1] * 12 + [6], "limit"),
    ],
)
def test_reshape_refuses_a_bad_shape(check, target, fragment):
    g = Graph()
    check.refuses(g.output(g.Reshape(g.input(g.random(2, 3)), g.input(target))), fragment)


def with_axes(g, op, x, axes):
    return g.node(op, x, g.operand(axes)) if g.opset >= 13 else g.node(op, x, axes=axes)


def test_squeeze_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes()
        axes = g.axes(len(shape), g.between(1, len(shape)))
        x = g.data([1 if axis in axes else size for axis, size in enumerate(shape)])
        spelled = [g.spell(axis, len(shape)) for axis in axes]
        g.result(g.Squeeze(x) if g.chance(0.3) else with_axes(g, "Squeeze", x, spelled))

    check_cases(check, build)


def test_unsqueeze_matches_onnx_runtime(check):
    def build(g):
        shape, count = g.sizes(0, 4), g.between(1, 4)
        rank = len(shape) + count
        axes = [g.spell(axis, rank) for axis in g.axes(rank, count)]
        g.result(with_axes(g, "Unsqueeze", g.data(shape), axes))

    check_cases(check, build)


@pytest.mark.parametrize(
    ("op", "axes", "fragment"),
    [
        ("Squeeze", [0], "its size is not 1"),
        ("Squeeze", [2], "outside a tensor of rank 2"),
        ("Unsqueeze", [0, -4], "given twice"),
        ("Unsqueeze", list(range(11)), "limit"),
    ],
)
def test_bad_axes_are_refused(check, op, axes, fragment):
    g = Graph()
    check.refuses(g.output(g.node(op, g.input(g.random(2, 1)), axes)), fragment)


@pytest.mark.parametrize(("opset", "mask_dtype"), [(7, np.float32), (10, bool), (13, bool)])
def test_dropout_keeps_everything(check, opset, mask_dtype):
    for wanted in ([True], [True, True]):
        g = Graph(opset)
        data = g.random(3, 4)
        g.output(*g.Dropout(g.input(data), outputs=wanted))
        check.add(g, expected=[data, np.ones((3, 4), mask_dtype)][: len(wanted)])
    check.run()

"""Rules that take away needless elementwise work."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto as Type
from onnx import numpy_helper

ONES = np.ones((2, 1), np.float32)

CASES = {
    "plus zero": (lambda g, x: g.Sub(g.Add(0 * ONES, x), 0.0), {}),
    "times one": (lambda g, x: g.Pow(g.Div(g.Mul(ONES, x), 1.0), 1), {}),
    "zero minus": (lambda g, x: g.Sub(0.0, x), {"Sub": 1}),
    "one over": (lambda g, x: g.Div(1.0, x), {"Div": 1}),
    "mostly zero": (lambda g, x: g.Add(x, [0.0, 0.0, 1.0]), {"Add": 1}),
    "zero that adds an axis": (lambda g, x: g.Add(x, [[[0.0]]]), {"Add": 1}),
    "square": (lambda g, x: g.Pow(x, 2), {"Mul": 1}),
    "cube": (lambda g, x: g.Pow(x, 3.0), {"Pow": 1}),
    "sum of two": (lambda g, x: g.Sum(x, ONES), {"Add": 1}),
    "sum of three": (lambda g, x: g.Sum(x, ONES, x), {"Sum": 1}),
    "always true": (lambda g, x: g.Where([True] * 3, x, g.Exp(x)), {}),
    "always false": (lambda g, x: g.Where(False, x, g.Exp(x)), {"Exp": 1}),
    "sometimes true": (lambda g, x: g.Where([True, False, True], x, 0.0), {"Where": 1}),
    "true, but spread": (lambda g, x: g.Where(True, ONES, x), {"Where": 1}),
    "cast to the same": (lambda g, x: g.Cast(x, to=Type.FLOAT), {}),
    "cast like": (lambda g, x: g.CastLike(x, g.input([1, 2])), {"Cast": 1}),
    "expand": (lambda g, x: g.Mul(g.Expand(g.input(ONES), [2, 3]), x), {"Mul": 1}),
    "expand that matters": (
        lambda g, x: g.Mul(g.Expand(g.input(ONES), [4, 2, 3]), x),
        {"Expand": 1, "Mul": 1},
    ),
    "two expands": (
        lambda g, x: g.Less(*[g.Expand(g.input(ONES * i), [2, 3]) for i in range(2)]),
        {"Expand": 1, "Less": 1},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_is_left(check, name):
    build, ops = CASES[name]
    g = Graph()
    check.optimizes(g.output(build(g, g.input(g.random(2, 3)))), ops)


def test_zeros_may_broadcast_a_symbolic_axis(check):
    g = Graph()
    g.output(g.Add(g.input(g.random(3), ["length"]), np.zeros(3, np.float32)))
    check.optimizes(g, {"Add": 1}, also=[[g.random(1)]])


def test_an_expand_to_a_symbolic_shape_is_dropped(check):
    g = Graph()
    x = g.input(g.random(2, 3), ["batch", 3])
    g.output(g.Add(x, g.Expand(g.input(g.random(3)), g.Shape(x))))
    check.optimizes(g, {"Add": 1}, also=[[g.random(5, 3), g.random(3)]])


@pytest.mark.parametrize(
    ("values", "between", "last", "casts"),
    [
        (np.float32([0.1, -7.5]), Type.DOUBLE, Type.FLOAT, 0),
        (np.float32([0.1, -7.5]), Type.FLOAT16, Type.FLOAT, 2),
        (np.float32([0.1, -7.5]), Type.INT64, Type.FLOAT, 2),
        (np.int32([2**24 + 1]), Type.DOUBLE, Type.INT64, 1),
        (np.int32([2**24 + 1]), Type.FLOAT, Type.INT64, 2),
        (np.int8([-1]), Type.UINT32, Type.INT64, 2),
        (np.uint8([200]), Type.INT8, Type.INT64, 2),
        (np.uint8([200]), Type.INT16, Type.FLOAT, 1),
        (np.uint8([200]), Type.BOOL, Type.FLOAT, 2),
        (np.array([True, False]), Type.INT64, Type.FLOAT, 1),
    ],
)
def test_only_a_lossless_cast_is_skipped(check, values, between, last, casts):
    g = Graph()
    g.output(g.Cast(g.Cast(g.input(values), to=between), to=last))
    check.optimizes(g, {"Cast": casts} if casts else {}, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("number", "rows", "is_dropped"), [(0, 2, True), (1, 2, False), (0, 1, False)]
)
def test_zeros_of_a_varying_shape_are_not_added(check, number, rows, is_dropped):
    g = Graph()
    like = g.input(g.random(2, 3), shape=["rows", 3])
    x = like if rows == 2 else g.input(g.random(1, 3))
    value = numpy_helper.from_array(np.array([number], np.float32))
    g.output(g.Add(g.ConstantOfShape(g.Shape(like), value=value), x))
    check.optimizes(g, {} if is_dropped else {"ConstantOfShape": 1, "Add": 1})

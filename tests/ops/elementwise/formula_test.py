"""Arithmetic on shapes folds into formulas where that can be proved, and runs where it cannot."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto


def as_float(g, value):
    return g.Cast(value, to=TensorProto.FLOAT)


PROVABLE = {
    "polynomial": lambda g, s: g.Sub(g.Mul(g.Add(s, 2), s), [[1], [5]]),
    "division": lambda g, s: g.Div(s, 2),
    "division of either sign": lambda g, s: g.Div(g.Sub(s, 4), [3, -3]),
    "remainder": lambda g, s: g.Mod(g.Sub(s, 4), [3, -3]),
    "remainder of C": lambda g, s: g.Mod(g.Sub(s, 4), [3, -3], fmod=1),
    "signs": lambda g, s: g.Abs(g.Add(g.Neg(s), 3)),
    "extremes": lambda g, s: g.Max(g.Min(s, 5, [6, 4]), 2),
    "expand's test": lambda g, s: g.Where(g.Equal(s, -1), [1, 1], s),
    "orders": lambda g, s: g.And(g.Less(s, g.Add(s, 1)), g.Not(g.Greater(s, s))),
    "weak orders": lambda g, s: g.Or(g.LessOrEqual(s, -1), g.GreaterOrEqual(s, 0)),
    "int32": lambda g, s: g.Cast(g.Mul(s, s), to=TensorProto.INT32),
    "bool": lambda g, s: g.Cast(g.Add(s, 1), to=TensorProto.BOOL),
    "floats": lambda g, s: g.Ceil(g.Floor(g.Div(g.Mul(as_float(g, s), 4.0), 2.0))),
    "product": lambda g, s: g.ReduceProd(s),
    "sum": lambda g, s: g.ReduceSum(s, keepdims=0),
}

UNPROVABLE = {
    "comparison": lambda g, s: g.Less(s, 3),
    "bool": lambda g, s: g.Cast(s, to=TensorProto.BOOL),
    "fraction": lambda g, s: g.Div(as_float(g, s), 2.0),
    "fractional factor": lambda g, s: g.Mul(as_float(g, s), 1.5),
    "float division by zero": lambda g, s: g.Div(as_float(g, s), 0.0),
    "narrow type": lambda g, s: g.Cast(s, to=TensorProto.INT8),
    "overflow": lambda g, s: g.Mul(g.Add(s, 2**62), 4),
}


def graph_of(formula):
    g = Graph()
    g.output(formula(g, g.Shape(g.input(g.random(2, 3), ["rows", "columns"]))))
    return g, [[np.zeros(shape, np.float32)] for shape in [(0, 1), (7, 9), (300, 4)]]


@pytest.mark.parametrize("name", PROVABLE)
def test_what_can_be_proved_leaves_nothing_to_run(check, name):
    g, others = graph_of(PROVABLE[name])
    check.optimizes(g, {}, also=others, rtol=0, atol=0)


@pytest.mark.parametrize("name", UNPROVABLE)
def test_what_cannot_be_proved_is_computed(check, name):
    g, others = graph_of(UNPROVABLE[name])
    assert check.info(g)["optimized_nodes"] == 1
    check(g, also=others, rtol=0, atol=0)


def test_a_size_divided_by_zero_is_zero(check):
    g, _ = graph_of(lambda g, s: g.Div(s, [0, 1]))
    check(g, expected=[[0, 3]])

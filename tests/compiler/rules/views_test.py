"""The rules that drop and merge nodes which move no elements."""

import numpy as np
import pytest
from graphs import Graph

END = 2**63 - 1


def build(operation):
    """Applies `operation` to a computed value of shape [batch, 1, 6]."""
    g = Graph()
    return g.output(operation(g, g.Sin(g.input(g.random(4, 1, 6), ["batch", 1, 6]))))


def other_sizes(g):
    return [[g.random(batch, 1, 6)] for batch in (1, 3)]


@pytest.mark.parametrize(
    ("rule", "operation"),
    [
        ("identity", lambda g, x: g.Identity(x)),
        ("inference-dropout", lambda g, x: g.Dropout(x, 0.5, np.array(False))),
        ("movement-that-changes-nothing", lambda g, x: g.Reshape(x, [0, 1, -1])),
        ("movement-that-changes-nothing", lambda g, x: g.Slice(x, [0, -9], [END, 9], [0, 2])),
        ("movement-that-changes-nothing", lambda g, x: g.Pad(x, [0] * 6)),
        ("movement-that-changes-nothing", lambda g, x: g.Expand(x, g.Shape(x))),
        ("movement-that-changes-nothing", lambda g, x: g.Tile(x, [1, 1, 1])),
        ("movement-that-changes-nothing", lambda g, x: g.Split(x, num_outputs=1)),
        ("view-to-reshape", lambda g, x: g.Squeeze(x, [1])),
        ("unit-axes-to-reshape", lambda g, x: g.Expand(x, [1, 1, 1, 1])),
        ("unit-axes-to-reshape", lambda g, x: g.Gather(x, -1, axis=1)),
        ("merge-reshapes", lambda g, x: g.Reshape(g.Flatten(x), [-1, 3])),
        (
            "simplify-concat",
            lambda g, x: g.Concat(g.random(1, 0, 6), g.Reshape(x, [1, -1, 6]), axis=1),
        ),
        ("free-transpose-to-reshape", lambda g, x: g.Transpose(x, perm=[1, 0, 2])),
    ],
)
def test_movement_that_moves_nothing_costs_nothing(check, rule, operation):
    g = build(operation)
    check.fires(g, rule, {"Sin": 1}, also=other_sizes(g))


@pytest.mark.parametrize(
    ("op", "operation"),
    [
        ("Slice", lambda g, x: g.Slice(x, [-1], [-END], [2], [-1])),
        ("Slice", lambda g, x: g.Slice(x, [0], [3], [0])),
        ("Pad", lambda g, x: g.Pad(x, [0, 0, 1, 0, 0, -1])),
        ("Expand", lambda g, x: g.Expand(x, [2, 1])),
        ("Gather", lambda g, x: g.Gather(x, [5, 4, 3, 2, 1, 0], axis=2)),
        ("Gather", lambda g, x: g.Gather(x, [0], axis=0)),
        ("Transpose", lambda g, x: g.Transpose(x, perm=[2, 1, 0])),
    ],
)
def test_movement_that_only_looks_idle_stays(check, op, operation):
    g = build(operation)
    check.optimizes(g, {"Sin": 1, op: 1}, also=other_sizes(g))


def test_dropout_stays_for_its_mask(check):
    g = Graph()
    check.optimizes(g.output(*g.Dropout(g.input(g.random(5)), outputs=2)), {"Dropout": 1})


@pytest.mark.parametrize(
    ("axis", "is_shared", "count"), [(-1, False, 1), (1, False, 2), (2, True, 2)]
)
def test_a_concat_takes_in_its_own_concat_along_the_same_axis(check, axis, is_shared, count):
    g = Graph()
    x, y = g.input(g.random(2, 2, 2)), g.input(g.random(2, 2, 2))
    inner = g.Concat(x, y, axis=axis)
    g.output(g.Concat(inner, g.random(2, 4 if axis == 1 else 2, 3), axis=2), is_shared and inner)
    check.optimizes(g, {"Concat": count})


def test_a_reshape_sinks_so_that_an_activation_can_fuse(check):
    g = Graph()
    product = g.MatMul(g.input(g.random(4, 5), ["batch", 5]), g.random(5, 6))
    g.output(g.Relu(g.Reshape(product, [-1, 3])))
    check.fires(g, "sink-reshape", {"MatMul": 1}, also=[[g.random(1, 5)]])


def test_a_reshape_stays_above_an_operand_that_follows_its_shape(check):
    g = build(lambda g, x: g.Add(g.Reshape(x, [-1, 3]), g.random(3)))
    assert check.info(g)["rules"]["sink-reshape"] == 0
    check(g)


@pytest.mark.parametrize(("shape", "left"), [([6, 4], {}), ([4, 6], {"Add": 1})])
def test_a_bias_passes_a_reshape_that_keeps_its_axis(check, shape, left):
    g = Graph()
    product = g.MatMul(g.input(g.random(2, 3, 5)), g.random(5, 4))
    g.output(g.Add(g.Reshape(product, shape), g.random(shape[1])))
    check.optimizes(g, {"MatMul": 1, **left})

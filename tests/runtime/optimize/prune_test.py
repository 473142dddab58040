"""Folding constants, and removing duplicate and dead nodes."""

import numpy as np
import pytest
from graphs import Graph

FLOATS_IN_A_MEBIBYTE = 2**18


def test_work_on_constants_is_done_at_load(check):
    g = Graph()
    table = g.Softmax(g.MatMul(g.random(20, 30), g.Transpose(g.random(10, 30))))
    check.optimizes(g.output(g.Max(g.input(g.random(10)), table), table), {"Max": 1})


@pytest.mark.parametrize(
    ("count", "repeats", "ops"),
    [
        (1, FLOATS_IN_A_MEBIBYTE, {}),
        (1, FLOATS_IN_A_MEBIBYTE + 1, {"Tile": 1}),
        (FLOATS_IN_A_MEBIBYTE, 4, {}),
        (FLOATS_IN_A_MEBIBYTE, 5, {"Tile": 1}),
    ],
)
def test_folding_makes_a_mebibyte_or_four_times_what_it_reads(check, count, repeats, ops):
    g = Graph()
    check.optimizes(g.output(g.Tile(g.random(count), [repeats])), ops)


def test_a_shape_chain_becomes_a_formula(check):
    g = Graph()
    x = g.input(g.random(2, 5, 6), ["batch", "time", 6])
    batch, time = (g.Unsqueeze(g.Gather(g.Shape(x), axis), [0]) for axis in (0, 1))
    g.output(g.Reshape(x, g.Concat(g.Mul(batch, time), [2, -1], axis=0)))

    assert check.info(g)["outputs"][0]["shape"] == ["batch*time", 2, 3]
    check.optimizes(g, {}, also=[[g.random(3, 1, 6)]])


def test_a_fault_in_constant_data_is_left_for_the_run(check):
    g = Graph()
    g.output(g.Gather(g.random(100), [100]))
    assert check.info(g)["optimized_ops"] == {"Gather": 1}
    check.refuses(g, "100")


def test_nodes_that_compute_the_same_run_once(check):
    g = Graph()
    x = g.input(g.random(3, 4))
    twins = [g.Softmax(g.Pad(x, [0, 1, 0, 1], 0.5), axis=0) for _ in range(2)]
    check.optimizes(g.output(*twins), {"Pad": 1, "Softmax": 1})


@pytest.mark.parametrize(
    ("op", "one", "other"),
    [
        ("Softmax", lambda g, x: g.Softmax(x, axis=0), lambda g, x: g.Softmax(x, axis=1)),
        ("Sub", lambda g, x: g.Sub(x, 2.0), lambda g, x: g.Sub(2.0, x)),
        ("Div", lambda g, x: g.Div(x, 0.0), lambda g, x: g.Div(x, -0.0)),
        ("Max", lambda g, x: g.Max(x, [0.0, 1.0]), lambda g, x: g.Max(x, [[0.0], [1.0]])),
    ],
)
def test_nodes_that_differ_slightly_both_run(check, op, one, other):
    g = Graph()
    x = g.input(g.random(2, 2))
    check.optimizes(g.output(one(g, x), other(g, x)), {op: 2})


def test_a_twin_that_gives_more_outputs_is_kept(check):
    g = Graph()
    x = g.input(g.random(1, 1, 6))
    g.output(g.MaxPool(x, kernel_shape=[2]), *g.MaxPool(x, kernel_shape=[2], outputs=2))
    check(g)


def test_what_no_output_needs_does_not_run(check):
    g = Graph()
    x = g.Sin(g.input(g.random(3, 3)))
    g.Softmax(g.MatMul(x, g.Cos(x)))
    size = g.Cast(g.Size(g.Exp(x)), to=1)
    check.optimizes(g.output(x, size), {"Sin": 1})


def test_a_value_that_only_a_branch_reads_is_alive(check):
    g = Graph()
    x = g.Sin(g.input(g.random(3)))
    branch = g.body()
    branch.output(branch.Identity(x))
    g.output(g.If(g.input(np.array(True)), then_branch=branch, else_branch=branch))
    check.optimizes(g, {"Sin": 1, "If": 1})

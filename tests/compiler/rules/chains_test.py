"""The rule that joins elementwise nodes into chains."""

import numpy as np
from graphs import Graph


def test_a_diamond_with_broadcast_operands_is_one_node(check):
    g = Graph()
    x = g.Add(g.input(g.random(2, 30, 700), ["batch", 30, 700]), g.random(30, 1))
    gated = g.Mul(g.Tanh(x), g.Clip(g.Sub(x, g.random(700)), None, 0.5))
    g.output(g.Where(g.Less(x, 0.25), gated, g.Max(x, 1.0)))
    check.optimizes(g, {"Chain": 1}, also=[[g.random(1, 30, 700)], [g.random(0, 30, 700)]])


def test_a_chain_may_end_in_a_question(check):
    g = Graph()
    check.optimizes(g.output(g.Greater(g.Abs(g.input(g.random(50))), 1.0)), {"Chain": 1})


def test_a_value_that_is_wanted_elsewhere_ends_a_chain(check):
    g = Graph()
    middle = g.Exp(g.Neg(g.input(g.random(50))))
    check.optimizes(g.output(middle, g.Sin(g.Sqrt(middle))), {"Chain": 2})


def test_a_small_operand_is_computed_once(check):
    g = Graph()
    g.output(g.Mul(g.input(g.random(40, 9)), g.Exp(g.input(g.random(9)))))
    check.optimizes(g, {"Exp": 1, "Mul": 1})


def test_other_dtypes_are_not_chained(check):
    g = Graph()
    g.output(g.Neg(g.Abs(g.input(g.random(9, dtype=np.float64)))))
    g.output(g.Pow(g.Sigmoid(g.input(g.random(9))), g.input(g.random(9, dtype=np.int64))))
    check.optimizes(g, {"Abs": 1, "Neg": 1, "Sigmoid": 1, "Pow": 1})


def test_a_very_long_chain_is_cut_into_pieces(check):
    g = Graph()
    x = g.input(g.random(7))
    for _ in range(800):
        x = g.Sin(g.Add(x, g.random(7)))
    check.optimizes(g.output(x), {"Chain": 100})


def test_random_graphs_keep_their_results(check):
    unary = ["Tanh", "Neg", "Abs", "Sigmoid", "Relu", "Cos", "Softsign", "Atan", "Elu", "Erf"]
    binary = ["Add", "Sub", "Mul", "Min", "Max"]
    shapes = [(3, 5, 300), (3, 5, 300), (5, 1), (300,), (3, 1, 300), ()]

    for seed in range(60):
        g = Graph(seed=seed)
        values = [g.input(g.random(*shapes[i])) for i in g.rng.permutation(len(shapes))]
        for _ in range(g.rng.integers(3, 30)):
            recent, other = values[-g.rng.integers(1, 3)], values[g.rng.integers(len(values))]
            options = [[op, recent] for op in unary] + [[op, other, recent] for op in binary * 2]
            values.append(g.node(*options[g.rng.integers(len(options))]))
        check.add(g.output(values[-1], values[-3]))
    check.run()

"""Rules that recognize activations, as the exporters spell them."""

import math

import numpy as np
import pytest
from graphs import Graph

ROOT_TWO = math.sqrt(2)
SLOPE = math.sqrt(2 / math.pi)
CUBIC = 0.044715


def erf_gate(g, x, divisor=ROOT_TWO):
    return g.Add(g.Erf(g.Div(x, divisor)), 1.0)


def tanh_gelu(g, x, cubic_term):
    return g.Mul(g.Mul(x, 0.5), g.Add(1.0, g.Tanh(g.Mul(SLOPE, g.Add(x, cubic_term)))))


def factored_gelu(g, x):
    bent = g.Mul(g.Mul(x, SLOPE), g.Add(1.0, g.Mul(g.Mul(CUBIC, x), x)))
    return g.Mul(x, g.Mul(0.5, g.Add(g.Tanh(bent), 1.0)))


def relu6_gate(g, x, top=6.0):
    return g.Clip(g.Add(x, 3.0), 0.0, top)


SPELLINGS = [
    ("Gelu", lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x)), 0.5)),
    ("Gelu", lambda g, x: g.Mul(x, g.Mul(0.5, erf_gate(g, x)))),
    ("Gelu", lambda g, x: g.Mul(g.Div(x, 2.0), g.Add(1.0, g.Erf(g.Mul(x, 1 / ROOT_TWO))))),
    ("Gelu", lambda g, x: g.Mul(g.Mul(0.5, x), g.Sub(1.0, g.Erf(g.Mul(g.Neg(x), 1 / ROOT_TWO))))),
    ("Gelu", lambda g, x: tanh_gelu(g, x, g.Mul(g.Pow(x, 3.0), CUBIC))),
    ("Gelu", lambda g, x: tanh_gelu(g, x, g.Mul(CUBIC, g.Mul(x, g.Mul(x, x))))),
    ("Gelu", lambda g, x: tanh_gelu(g, x, g.Mul(x, g.Mul(x, g.Mul(CUBIC, x))))),
    ("Gelu", factored_gelu),
    ("Swish", lambda g, x: g.Mul(g.Sigmoid(x), x)),
    ("Swish", lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(1.702, x)))),
    ("Mish", lambda g, x: g.Mul(x, g.Tanh(g.Softplus(x)))),
    ("HardSigmoid", lambda g, x: g.Div(relu6_gate(g, x), 6.0)),
    ("HardSwish", lambda g, x: g.Mul(x, g.HardSigmoid(x, alpha=0.1666667))),
    ("HardSwish", lambda g, x: g.Div(g.Mul(x, relu6_gate(g, x)), 6.0)),
    ("HardSwish", lambda g, x: g.Mul(x, g.Mul(relu6_gate(g, x), 1 / 6))),
]

NEAR_MISSES = [
    lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x, 1.41)), 0.5),
    lambda g, x: g.Mul(g.Mul(g.Neg(x), erf_gate(g, x)), 0.5),
    lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x)), [[[0.5]]]),
    lambda g, x: tanh_gelu(g, x, g.Mul(g.Pow(x, 2.0), CUBIC)),
    lambda g, x: g.Mul(g.Sigmoid(x), g.Abs(x)),
    lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(x, g.random(40)))),
    lambda g, x: g.Mul(x, g.Tanh(g.Softsign(x))),
    lambda g, x: g.Mul(x, g.HardSigmoid(x)),
    lambda g, x: g.Div(g.Mul(x, relu6_gate(g, x, 5.0)), 6.0),
]


def graph_of(build):
    g = Graph(opset=13)
    return g.output(build(g, g.input(g.random(3, 40) * 3, ["batch", 40])))


@pytest.mark.parametrize(("op", "build"), SPELLINGS)
def test_a_spelling_becomes_one_node(check, op, build):
    check.optimizes(graph_of(build), {op: 1})


@pytest.mark.parametrize("build", NEAR_MISSES)
def test_a_near_miss_is_only_chained(check, build):
    g = graph_of(build)
    assert not {op for op, _ in SPELLINGS} & set(check.info(g)["optimized_ops"])
    check(g)


def test_a_gate_that_is_wanted_too_stays(check):
    g = Graph()
    x = g.input(g.random(9))
    gate = g.Sigmoid(x)
    check.optimizes(g.output(g.Mul(x, gate), gate), {"Sigmoid": 1, "Mul": 1})


def test_integers_are_no_hard_sigmoid(check):
    g = Graph()
    g.output(g.Div(g.Clip(g.Add(g.input(np.arange(-5, 6)), 3), 0, 6), 6))
    check.optimizes(g, {"Add": 1, "Clip": 1, "Div": 1})

"""Sharing the memory of values whose sizes depend on data."""

import pytest
from graphs import Graph

CASES = {
    "in place": lambda g, x: [g.Softmax(g.Add(x, x))],
    "read again": lambda g, x: [g.Concat(g.Exp(x), x, axis=0)],
    "an output too": lambda g, x: [x, g.Exp(x)],
    "a view is an output": lambda g, x: [g.Unsqueeze(x, [0]), g.Exp(x)],
    "its own first row": lambda g, x: [g.Sub(x, g.Slice(x, [0], [1]))],
    "shifted": lambda g, x: [g.Mul(g.Slice(x, [0], [-1]), g.Slice(x, [1], [99]))],
    "scattered into itself": lambda g, x: [g.ScatterND(x, [[1], [2]], g.Slice(x, [0], [2]))],
}


@pytest.mark.parametrize("name", CASES)
def test_a_result_overwrites_only_what_nothing_else_reads(check, name):
    g = Graph()
    rows = g.Compress(g.input(g.random(6, 3000)), g.input([True, False] + [True] * 4), axis=0)
    check(g.output(*CASES[name](g, rows)))

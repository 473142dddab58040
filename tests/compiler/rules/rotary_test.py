"""The rule for spelled-out rotary embeddings."""

import pytest
from graphs import Graph


def rotary(g, sines, first=(0, 4, -1, 1), second=(4, 99, 3, 1), axis=-1):
    x = g.input(g.random(2, 8, 5, 8), shape=["batch", 8, "time", 8])
    first, second = (g.Slice(x, *[[number] for number in half]) for half in (first, second))
    return g.Sin(g.Mul(sines, g.Concat(g.Neg(second), first, axis=axis)))


def test_layers_share_the_signed_sines(check):
    g = Graph()
    sines = g.input(g.random(5, 8), shape=["time", 8])
    g.output(rotary(g, sines), rotary(g, sines))
    check.fires(g, "rotate-halves", {"Mul": 1, "Slice": 2, "Chain": 2})


@pytest.mark.parametrize(
    "difference",
    [
        {"first": (1, 5, -1, 1)},
        {"first": (0, 8, -1, 2)},
        {"second": (4, 0, -1, -1)},
        {"first": (0, 3, -1, 1), "second": (3, 8, -1, 1)},
        {"first": (0, 4, 1, 1), "second": (4, 8, 1, 1), "axis": 1},
        {"axis": 1},
    ],
)
def test_other_pieces_stay(check, difference):
    g = Graph()
    g.output(rotary(g, 0.5, **difference))
    assert check.info(g)["rules"]["rotate-halves"] == 0
    check(g)

"""Sums over very many terms do not drift. One running float32 sum of these is 1% off."""

import numpy as np
import pytest
from graphs import Graph

TERMS = 1_000_000
TENTH = float(np.float32(0.1))


def tenths(g, *shape):
    return g.input(np.full(shape, TENTH, np.float32))


def ones(*shape):
    return np.ones(shape, np.float32)


def attention_to_equal_keys(g):
    scores = g.MatMul(g.input(0 * ones(1, 5, 1)), g.input(ones(1, 1, TERMS)))
    return g.MatMul(g.Softmax(scores), tenths(g, 1, TERMS, 1))


# A sum, the shape of its result, and each element of that.
SUMS = {
    "dot product": (lambda g: g.MatMul(tenths(g, TERMS), g.input(ones(TERMS))), (), TERMS * TENTH),
    "convolution": (
        lambda g: g.Conv(tenths(g, 1, 1, TERMS), ones(1, 1, TERMS)),
        (1, 1, 1),
        TERMS * TENTH,
    ),
    "depthwise convolution": (
        lambda g: g.Conv(tenths(g, 1, 2, TERMS), ones(2, 1, TERMS), group=2),
        (1, 2, 1),
        TERMS * TENTH,
    ),
    "average": (lambda g: g.GlobalAveragePool(tenths(g, 1, 2, 1000, 1000)), (1, 2, 1, 1), TENTH),
    "norm": (lambda g: g.GlobalLpPool(tenths(g, 1, 1, TERMS)), (1, 1, 1), 1000 * TENTH),
    "attention": (attention_to_equal_keys, (1, 5, 1), TENTH),
}


@pytest.mark.parametrize(("layer", "shape", "exact"), SUMS.values(), ids=SUMS)
def test_a_million_terms_keep_four_digits(check, layer, shape, exact):
    g = Graph()
    check(g.output(layer(g)), expected=[np.full(shape, exact, np.float32)], rtol=1e-4, atol=0)

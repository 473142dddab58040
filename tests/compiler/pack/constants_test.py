"""Large constants that the optimizer makes: which it avoids, and that none is freed too soon."""

import numpy as np
import pytest
from graphs import Graph

WIDTH = 256


@pytest.fixture(autouse=True)
def spoil_freed_memory(monkeypatch):
    monkeypatch.setenv("MALLOC_PERTURB_", "1")


def weights(g, rows=WIDTH, columns=WIDTH):
    return g.random(rows, columns) / np.float32(WIDTH)


@pytest.mark.parametrize("op", ["MatMul", "Gemm"])
def test_a_product_packs_transposed_weights_as_they_are(check, op):
    g = Graph()
    table = g.constant(weights(g, rows=300))
    rows = g.Gather(table, g.input(np.array([3, 299, 0])))
    g.output(g.node(op, rows, g.Transpose(table)))
    assert check.info(g)["rules"]["transpose-into-matmul"] == 1
    check.add(g)
    check.run()


@pytest.mark.parametrize("transposed", ["qkv", "kv", "q", "k"])
def test_projections_join_whichever_way_their_weights_lie(check, transposed):
    g = Graph()
    x = g.input(g.random(2, 5, 2 * WIDTH))

    def project(name):
        if name in transposed:
            matrix = g.Transpose(weights(g, columns=2 * WIDTH))
        else:
            matrix = weights(g, rows=2 * WIDTH)
        projection = g.Add(g.MatMul(x, matrix), g.random(WIDTH))
        return g.Transpose(g.Reshape(projection, [0, 0, 4, -1]), perm=[0, 2, 1, 3])

    q, k, v = map(project, "qkv")
    scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2])), 0.1)
    g.output(g.MatMul(g.Softmax(scores, axis=-1), v))

    products = {"qkv": 1, "kv": 2, "q": 2, "k": 3}[transposed]
    assert check.info(g)["optimized_ops"]["MatMul"] == products
    check.add(g)
    check.run()


def test_a_folded_constant_outlasts_packing_while_anything_else_reads_it(check):
    def in_a_branch(g, x, folded):
        then, otherwise = g.body(), g.body()
        then.output(then.Add(x, folded))
        otherwise.output(otherwise.MatMul(x, folded))
        return g.If(g.input(np.array(True)), then_branch=then, else_branch=otherwise)

    readers = [
        lambda g, x, folded: g.Add(x, folded),
        lambda g, x, folded: g.MatMul(g.Relu(x), folded),
        lambda g, x, folded: g.Add(g.Reshape(x, [-1]), g.Reshape(folded, [-1])),
        lambda g, x, folded: folded,
        in_a_branch,
    ]
    for read in readers:
        g = Graph()
        x = g.input(g.random(WIDTH, WIDTH))
        folded = g.Neg(weights(g))
        g.output(g.MatMul(x, folded), read(g, x, folded))
        check.add(g)
    check.run()

"""The rules that put attention together: what they fuse, and what they leave."""

import itertools

import numpy as np
import pytest
from graphs import Graph

LOWEST = np.finfo(np.float32).min
SWAP = [0, 1, 3, 2]
HEADS_FIRST = [0, 2, 1, 3]


def operands(g, leading=(2, 3), queries=19, keys=23):
    def one(tokens, name, size):
        return g.input(g.random(*leading, tokens, size), ["batch", *leading[1:], name, size])

    return one(queries, "queries", 8), one(keys, "keys", 8), one(keys, "keys", 5)


def attend(g, q, k, v, mask=None):
    scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=SWAP)), 0.35)
    return g.MatMul(g.Softmax(scores if mask is None else g.Add(scores, mask), axis=-1), v)


def split_heads(g, x, heads=3):
    return g.Transpose(g.Reshape(x, [0, 0, heads, -1]), perm=HEADS_FIRST)


def merge_heads(g, x):
    return g.Reshape(g.Transpose(x, perm=HEADS_FIRST), [0, 0, -1])


def expect(check, g, ops, **options):
    assert check.info(g)["optimized_ops"] == ops
    check.add(g, **options)


@pytest.mark.parametrize("leading", [(2,), (2, 3)])
def test_every_spelling_of_scale_and_mask_fuses(check, leading):
    swap = [*range(len(leading)), len(leading) + 1, len(leading)]
    options = itertools.product(["none", "mul", "div", "both"], ["none", "add", "keep", "fill"])
    for seed, (scale, mask) in enumerate(options):
        g = Graph(seed=seed)
        q, k, v = operands(g, leading)
        k = g.Transpose(k, perm=swap)
        scores = g.MatMul(g.Mul(q, 0.6), g.Mul(0.6, k)) if scale == "both" else g.MatMul(q, k)
        if scale in ("mul", "div"):
            scores = g.node(scale.title(), scores, 1.7)

        shapes = [(23,), (19, 23), (*leading, 1, 23), (*leading, 19, 1)]
        shape = shapes[seed // 4]
        if mask == "add":
            scores = g.Add(g.input(g.random(*shape)), scores)
        elif mask == "keep":
            scores = g.Where(g.input(g.random(*shape, dtype=bool)), scores, -3.0)
        elif mask == "fill":
            scores = g.Where(g.input(g.random(*shape, dtype=bool)), LOWEST, scores)

        g.output(g.MatMul(g.Softmax(scores, axis=-1), v))
        expect(check, g, {"Attention": 1} | ({"Not": 1} if mask == "fill" else {}))
    check.run()


def test_fully_masked_rows_give_what_the_unfused_graph_gives(check):
    for fill, guarded, queries in itertools.product([-np.inf, LOWEST], [False, True], [2, 19]):
        g = Graph()
        q, k, v = operands(g, queries=queries, keys=300)
        mask = np.zeros((queries, 300), np.float32)
        mask[0] = mask[1, :280] = fill
        weights = g.Softmax(g.Add(g.MatMul(q, g.Transpose(k, perm=SWAP)), g.input(mask)))
        g.output(g.MatMul(g.Where(g.IsNaN(weights), 0.0, weights) if guarded else weights, v))
        expect(check, g, {"Attention": 1})
    check.run()


@pytest.mark.parametrize("miss", ["axis", "shared", "vector scale", "guard", "wider mask"])
def test_near_misses_are_left_alone(check, miss):
    g = Graph()
    q, k, v = operands(g, leading=(2, 1))
    scores = g.MatMul(q, g.Transpose(k, perm=SWAP))
    scores = g.Mul(scores, g.random(23) if miss == "vector scale" else 0.5)
    scores = g.Add(scores, g.random(3 if miss == "wider mask" else 1, 1, 23))
    weights = g.Softmax(scores, axis=2 if miss == "axis" else 3)
    if miss == "guard":
        weights = g.Where(g.IsNaN(weights), 1.0, weights)
    g.output(g.MatMul(weights, v), weights if miss == "shared" else None)
    assert "Attention" not in check.info(g)["optimized_ops"]
    check(g)


def test_keys_may_be_transposed_with_their_leading_axes_merged(check):
    for merged, ops in [
        ((6, 4, 8), {"Attention": 1}),
        ((6, 8, 4), {"Attention": 1, "Transpose": 1}),
    ]:
        g = Graph()
        q, k, v = (g.input(g.random(2, 3, 4, 8)) for _ in range(3))
        k = g.Reshape(g.Transpose(g.Reshape(k, merged), perm=[0, 2, 1]), [2, 3, 8, 4])
        g.output(g.MatMul(g.Softmax(g.MatMul(q, k)), v))
        expect(check, g, ops)
    check.run()


@pytest.mark.parametrize(("kind", "products"), [("self", 1), ("cross", 2), ("shared keys", 3)])
def test_projections_of_one_input_become_one_product(check, kind, products):
    g = Graph()
    x = g.input(g.random(2, 21, 10), ["batch", "tokens", 10])
    memory = g.input(g.random(2, 6, 10), ["batch", "frames", 10]) if kind == "cross" else x
    q = g.Mul(g.Add(g.MatMul(x, g.random(10, 12)), g.random(12)), 0.1)
    k = g.MatMul(memory, g.random(10, 12))
    v = g.Add(g.MatMul(memory, g.random(10, 15)), g.random(15))
    y = merge_heads(g, attend(g, *(split_heads(g, part) for part in (q, k, v))))
    g.output(y, k if kind == "shared keys" else None)
    check.optimizes(g, {"Attention": 1, "MatMul": products})


@pytest.mark.parametrize("cut", ["split", "slice", "strided slice"])
def test_columns_of_a_packed_projection_are_read_in_place(check, cut):
    g = Graph()
    x = g.input(g.random(2, 21, 36), ["batch", "tokens", 36])
    parts = {
        "split": lambda: g.Split(x, axis=-1, num_outputs=3, outputs=3),
        "slice": lambda: [g.Slice(x, [i], [i + 12], [2]) for i in (24, 0, 12)],
        "strided slice": lambda: [g.Slice(x, [i], [36], [2], [3]) for i in range(3)],
    }[cut]()
    g.output(merge_heads(g, attend(g, *(split_heads(g, part) for part in parts))))
    check.optimizes(g, {"Attention": 1} | ({"Slice": 3} if cut == "strided slice" else {}))


@pytest.mark.parametrize("cut", ["split", "gather", "other order"])
def test_stacked_heads_are_read_in_place(check, cut):
    g = Graph()
    x = g.input(g.random(2, 21, 3, 4, 8), ["batch", "tokens", 3, 4, 8])
    stacked = g.Transpose(x, perm=[2, 0, 1, 3, 4] if cut == "other order" else [2, 0, 3, 1, 4])
    if cut == "split":
        parts = [g.Squeeze(part, [0]) for part in g.Split(stacked, num_outputs=3, outputs=3)]
    else:
        parts = [g.Gather(stacked, index) for index in range(3)]
    g.output(attend(g, *parts))
    left = {"Gather": 3} if cut == "other order" else {}
    check.optimizes(g, {"Attention": 1} | left)


@pytest.mark.parametrize(("axis", "left"), [(2, {}), (1, {"Expand": 2})])
def test_heads_repeated_side_by_side_become_grouped_queries(check, axis, left):
    g = Graph()
    q = g.input(g.random(2, 6, 7, 8))
    repeats = [3 if i == axis else 1 for i in range(5)]
    k, v = (
        g.Reshape(
            g.Expand(g.Unsqueeze(g.input(g.random(2, 2, 9, 8)), [axis]), repeats), [2, 6, 9, 8]
        )
        for _ in range(2)
    )
    g.output(attend(g, q, k, v))
    check.optimizes(g, {"Attention": 1} | left)


def test_other_transposes_of_the_heads_stay(check):
    g = Graph()
    q, k, v = operands(g)
    g.output(g.Transpose(attend(g, q, k, v), perm=[2, 0, 1, 3]))
    check.optimizes(g, {"Attention": 1, "Transpose": 1})


def test_keys_and_values_broadcast_over_batch_and_heads(check):
    g = Graph()
    q = g.input(g.random(2, 3, 7, 8))
    g.output(attend(g, q, g.input(g.random(1, 1, 9, 8)), g.input(g.random(2, 1, 9, 4))))
    check.optimizes(g, {"Attention": 1})

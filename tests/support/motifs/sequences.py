"""Motifs of attention and of recurrent layers."""

import numpy as np
from onnx import TensorProto

from motifs.parts import NEAR_MISS, again, motif, over, peer, with_axes
from motifs.products import swap_last_axes


@motif(2)
def attention(g, x):
    if x.rank < 2:
        return None

    scores = over(g, g.MatMul(x, swap_last_axes(g, peer(g, x), x.rank)), 2)
    if x.fixed[-2] and g.chance():
        scores = g.Add(scores, g.random(g.pick([1, x.fixed[-2]]), x.fixed[-2]))
    return g.MatMul(g.Softmax(scores, axis=-2 if g.chance(NEAR_MISS) else -1), peer(g, x))


def split_heads(g, x, heads):
    perm = [2, 0, 1, 3] if g.chance(NEAR_MISS) else [0, 2, 1, 3]
    return g.Transpose(g.Reshape(x, [0, 0, heads, -1]), perm=perm)


def project_heads(g, x, heads):
    """Queries, keys and values of [batch, heads, tokens, 2], in one of four ways."""
    width, way = 2 * heads, g.between(0, 3)

    def project(columns):
        return g.MatMul(again(g, x), g.random(x.fixed[2], columns) / 2)

    if way == 0:
        return [split_heads(g, project(width), heads) for _ in range(3)]
    if way == 1:
        attrs = {"num_outputs": 3} if g.opset >= 18 else {}
        parts = g.Split(project(3 * width), axis=2, outputs=3, **attrs)
        return [split_heads(g, parts[index], heads) for index in g.axes(3, 3)]
    if way == 2:
        stack = g.Transpose(
            g.Reshape(project(3 * width), [0, 0, 3, heads, 2]), perm=[2, 0, 3, 1, 4]
        )
        return [g.Gather(stack, g.pick([index, index, index - 3])) for index in g.axes(3, 3)]

    shared = with_axes(g, "Unsqueeze", split_heads(g, project(2), 1), [2])
    repeated = g.Reshape(g.Expand(shared, [heads, 1, 1]), [0, heads, -1, 2])
    return split_heads(g, project(width), heads), repeated, repeated


def causal_mask(g, x):
    """Shows each token the earlier ones, give or take one."""
    shift = g.pick([0, 0, 0, 1, -1])
    if x.fixed[1] and g.chance():
        return np.tri(x.fixed[1], k=shift, dtype=bool)

    positions = g.Range(0, g.Gather(g.Shape(x), 1), 1)
    return g.Less(positions, g.Add(with_axes(g, "Unsqueeze", positions, [1]), shift + 1))


@motif(8)
def attention_with_heads(g, x):
    if x.rank != 3 or not x.fixed[2]:
        return None

    heads, tokens = g.between(1, 3), x.fixed[1]
    queries, keys, values = project_heads(g, x, heads)
    if tokens and g.chance(0.3):
        merged = swap_last_axes(g, g.Reshape(keys, [-1, tokens, 2]), 3)
        keys = g.Reshape(merged, [-1, heads, 2, tokens])
    else:
        keys = swap_last_axes(g, keys, 4)

    scores = g.MatMul(queries, keys)
    if g.chance(0.4):
        scores = g.Where(causal_mask(g, x), scores, g.pick([-20.0, -np.inf, -np.inf]))
    result = g.MatMul(g.Softmax(scores, axis=-1), values)
    return g.Reshape(g.Transpose(result, perm=[0, 2, 1, 3]), [0, 0, -1])


@motif(3)
def attention_operator(g, x):
    if x.rank != 4 or g.opset < 23:
        return None
    return g.Attention(x, peer(g, x), peer(g, x), is_causal=g.between(0, 1))


@motif(2)
def recurrent(g, x):
    if x.rank != 3 or not x.fixed[1] or not x.fixed[2]:
        return None

    steps = g.Sub(g.Gather(g.Shape(x), [0] * x.fixed[1]), int(g.chance(0.2)))
    lengths = g.Cast(steps, to=TensorProto.INT32) if g.chance() else None
    op, gates = g.pick([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    weights = g.random(1, 2 * gates, x.fixed[2]) / 2, g.random(1, 2 * gates, 2) / 2
    return g.pick(g.node(op, x, *weights, None, lengths, hidden_size=2, outputs=2))

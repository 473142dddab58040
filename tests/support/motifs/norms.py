"""Motifs of reductions and normalizations."""

import numpy as np

from motifs.parts import NEAR_MISS, again, any_axis, broadcast_constant, motif, with_axes


@motif(2)
def reduce(g, x):
    op = g.pick(["ReduceMean", "ReduceSum", "ReduceMax", "ReduceL2"])
    axes = [g.spell(axis, x.rank) for axis in g.axes(x.rank, g.between(1, 2))]
    return with_axes(g, op, x, axes, keepdims=g.between(0, 1))


@motif()
def softmax(g, x):
    return g.node(g.pick(["Softmax", "LogSoftmax"]), x, axis=any_axis(g, x))


@motif()
def spelled_out_log_softmax(g, x):
    axis = any_axis(g, x)
    shifted = g.Sub(x, with_axes(g, "ReduceMax", x, [0 if g.chance(NEAR_MISS) else axis]))
    return g.Sub(shifted, g.Log(with_axes(g, "ReduceSum", g.Exp(shifted), [axis])))


@motif(3)
def spelled_out_norm(g, x):
    axes = g.pick([[-1], [-1], [-1], [-2, -1], [any_axis(g, x)]])
    row = g.random(x.fixed[-1] or 1)

    def mean(value):
        return with_axes(g, "ReduceMean", value, [0] if g.chance(NEAR_MISS) else axes)

    centre = mean(again(g, x)) if g.chance(0.7) else None
    centred = g.Sub(x, centre) if centre else x
    square = g.Pow(centred, 2.0) if g.chance() else g.Mul(centred, centred)
    root = g.Sqrt(g.Add(mean(square), 0.05))

    if centre and g.chance(0.3):
        factor = g.Mul(g.Reciprocal(root), row)
        return g.Add(g.Mul(x, factor), g.Sub(row + 1, g.Mul(centre, factor)))

    result = g.Div(centred, root) if g.chance() else g.Mul(centred, g.Reciprocal(root))
    result = g.Mul(result, row) if g.chance() else result
    return g.Add(result, broadcast_constant(g, x)) if g.chance() else result


@motif()
def norm_operator(g, x):
    if x.fixed[-1] and g.chance():
        return g.LayerNormalization(x, *g.random(2, x.fixed[-1]), epsilon=0.05)
    if x.rank > 2 and x.fixed[1]:
        return g.InstanceNormalization(x, *g.random(2, x.fixed[1]), epsilon=0.05)
    return None


def batch_norm_of(g, x, channels):
    return g.BatchNormalization(x, *g.random(3, channels), np.abs(g.random(channels)) + 0.5)


@motif()
def batch_norm(g, x):
    return batch_norm_of(g, x, x.fixed[1]) if x.rank > 1 and x.fixed[1] else None

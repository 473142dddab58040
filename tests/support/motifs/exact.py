"""Motifs whose results are exact on masks, and then meet a comparison, a rounding or a cast."""

import numpy as np
from onnx import TensorProto

from motifs.parts import motif


def jump_at_one(g, x):
    if g.chance():
        return g.Floor(x)
    if g.chance():
        return g.Cast(g.Cast(x, to=TensorProto.INT32), to=TensorProto.FLOAT)
    return g.Cast(g.Less(x, 1.0), to=TensorProto.FLOAT)


@motif(2)
def erosion(g, x):
    """A box filter over its area is 1 where the mask is solid."""
    if x.rank < 3 or not x.fixed[1]:
        return None

    rank, copies = x.rank - 2, g.pick([7, 11, 32, 41])
    widen = np.zeros((copies, x.fixed[1], *[1] * rank), np.float32)
    widen[:, 0] = 1
    box = np.ones((g.pick([2, 24]), copies, *[3] * rank), np.float32)

    mask = g.Conv(g.Cast(g.Greater(x, -0.8137), to=TensorProto.FLOAT), widen)
    sums = g.Conv(mask, box, pads=[1] * 2 * rank)
    return jump_at_one(g, g.Div(sums, float(box[0].size)))


@motif(2)
def share_of_a_row(g, x):
    depth = x.fixed[-1]
    if not depth:
        return None

    height = g.pick([7.0, 41.0, 47.0, 255.0])
    levels = g.Mul(g.Cast(g.Greater(x, -0.8137), to=TensorProto.FLOAT), height)
    ones = np.ones((depth, 2), np.float32)
    if g.chance():
        return jump_at_one(g, g.Div(g.MatMul(levels, ones), height * depth))
    return jump_at_one(g, g.MatMul(g.Div(levels, height), np.eye(depth, dtype=np.float32)))


@motif(2)
def untouched_places(g, x):
    """A partial convolution asks where its window holds only zeros."""
    if x.rank != 4 or not x.fixed[1]:
        return None

    # Far below 0, ONNX Runtime's GELU cancels to zero, and ours keeps its digits. Both become 0.
    clear = g.Relu(g.Sub(x, 0.0137))
    wide = g.Conv(clear, g.random(32, x.fixed[1], 1, 1) / 3)
    sums = g.Conv(wide, g.random(24, 32, 3, 3) / 17, pads=[1] * 4)
    return g.Cast(g.Equal(sums, 0.0), to=TensorProto.FLOAT)

"""Motifs for the rules that chance alone would hardly ever reach."""

import numpy as np
from onnx import TensorProto

from motifs.parts import END, NEAR_MISS, again, motif, peer, with_axes


@motif()
def add_zeros_like(g, x):
    return g.Add(x, g.ConstantOfShape(g.Shape(again(g, x))))


@motif(2)
def one_hot_lookup(g, x):
    tokens = with_axes(g, "Unsqueeze", g.Cast(g.Greater(x, 0.3137), to=TensorProto.INT64), [-1])
    classes = np.arange(g.between(1, 3)) + g.chance(NEAR_MISS)
    one_hot = g.Cast(g.Equal(tokens, classes), to=TensorProto.FLOAT)
    return g.Tanh(g.MatMul(one_hot, g.random(len(classes), 2)))


@motif(2)
def rotate_halves(g, x):
    if x.fixed[-1] is None:
        return None
    half = x.fixed[-1] // 2
    first = g.Slice(x, [0], [half], [-1])
    second = g.Slice(again(g, x), [half], [END], [x.rank - 1])
    return g.Mul(g.Concat(g.Neg(second), first, axis=-1), peer(g, x))


@motif()
def wide_convolution(g, x):
    """With enough channels for Winograd's method."""
    if x.rank != 4 or not x.fixed[1]:
        return None
    wide = g.Conv(x, g.random(32, x.fixed[1], 1, 1) / 3)
    mixed = g.Conv(wide, g.random(24, 32, 3, 3) / 17, pads=[1] * 4)
    return g.Conv(mixed, g.random(3, 24, 1, 1) / 5)


@motif(2)
def inverted_bottleneck(g, x):
    """With enough channels to be run in bands, where its length is a symbol."""
    if x.rank != 3 or not x.fixed[1]:
        return None
    wide = g.Conv(x, g.random(260, x.fixed[1], 1) / 3)
    mixed = g.Conv(wide, g.random(260, 1, 3) / 2, pads=[1, 1], group=260)
    return g.Conv(mixed, g.random(3, 260, 1) / 16)

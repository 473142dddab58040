"""Motifs of convolutions, pools and matrix products."""

import numpy as np
from onnx import TensorProto

from motifs.norms import batch_norm_of
from motifs.parts import motif, nearly, over, peer


@motif(7)
def convolution(g, x):
    if x.rank < 3 or not x.fixed[1]:
        return None

    rank, channels = x.rank - 2, x.fixed[1]
    group = g.pick([1, 1, channels])
    filters = channels if g.chance() else group * g.between(1, 3)
    kernel = [g.pick([1, 2, 3, 3]) for _ in range(rank)]
    attrs = {
        "group": group,
        "strides": [g.pick([1, 1, 1, 2]) for _ in kernel],
        "pads": [size // 2 for size in kernel] + [(size - 1) // 2 for size in kernel],
    }

    if g.chance(0.25):
        before, after = ([0, 0] + [g.between(0, 2) for _ in kernel] for _ in range(2))
        x = g.Pad(x, before + after, nearly(g, 0))

    op = g.pick(["Conv", "Conv", "Conv", "ConvTranspose"])
    shape = (filters, channels // group) if op == "Conv" else (channels, filters // group)
    bias = g.random(filters) if g.chance() else None
    result = g.node(op, x, g.random(*shape, *kernel) / 3, bias, **attrs)
    return batch_norm_of(g, result, filters) if g.chance(0.2) else result


@motif(2)
def pool(g, x):
    if x.rank < 3:
        return None
    if g.chance(0.3):
        return g.node(g.pick(["GlobalAveragePool", "GlobalMaxPool"]), x)

    rank = x.rank - 2
    window = {"kernel_shape": [3] * rank, "pads": [1] * 2 * rank}
    return g.node(
        g.pick(["MaxPool", "AveragePool"]), x, strides=[g.pick([1, 2, 3, 3])] * rank, **window
    )


@motif(3)
def dense(g, x):
    depth = x.fixed[-1]
    if not depth:
        return None

    width = depth if g.chance() else g.between(1, 6)
    weights = g.random(depth, width) / 2
    if x.rank == 2 and g.chance():
        bias = g.random(*g.pick([(), (width,), (1, width)]))
        return g.Gemm(x, weights.T, bias, transB=1, alpha=g.pick([1.0, 0.5]), beta=0.75)
    return g.Einsum(x, weights, equation="...i,ij->...j") if g.chance(0.2) else g.MatMul(x, weights)


def swap_last_axes(g, x, rank):
    return g.Transpose(x, perm=[*range(rank - 2), rank - 1, rank - 2])


@motif(2)
def product_of_two_values(g, x):
    if x.rank < 2:
        return None
    left = over(g, x, 3) if g.chance() else x
    return g.MatMul(left, swap_last_axes(g, peer(g, x), x.rank))


@motif()
def flattened_product(g, x):
    width = x.fixed[-1]
    if not width:
        return None
    rows = g.Gemm(g.Reshape(x, [-1, width]), g.random(width, width) / width, g.random(width))
    return g.Add(g.Reshape(rows, g.Shape(x)), peer(g, x))


@motif()
def rounded_size(g, x):
    ratio = g.Div(g.Cast(g.Gather(g.Shape(x), 0), to=TensorProto.FLOAT), nearly(g, 2))
    ratio = g.Add(ratio, nearly(g, -2)) if g.chance() else ratio
    rounded = g.pick([g.Floor, g.Ceil, lambda value: g.Cast(value, to=TensorProto.INT64)])(ratio)
    return g.Add(x, g.Cast(rounded, to=TensorProto.FLOAT))


def pointwise(g, x, channels, filters):
    bias = g.random(filters) if g.chance() else None
    return g.Conv(x, g.random(filters, channels, 1, 1) / 3, bias)


@motif(3)
def pointwise_beside_resampling(g, x):
    channels = x.fixed[1] if x.rank == 4 else None
    if not channels:
        return None

    filters = g.between(1, 3)
    if g.chance(0.3):
        window = {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [1, 1, 0, 0]}
        mixed = pointwise(g, x, channels, filters)
        return g.AveragePool(mixed, count_include_pad=int(g.chance(0.3)), **window)

    def enlarged(value):
        scales = [1.0, 1.0, 2.0, 2.0]
        return g.Resize(value, np.zeros(0, np.float32), scales, mode=g.pick(["nearest", "linear"]))

    if g.chance():
        return pointwise(g, enlarged(x), channels, filters)
    pieces = g.Concat(enlarged(g.Cos(x)), g.Abs(enlarged(g.Neg(x))), axis=1)
    return pointwise(g, pieces, 2 * channels, filters)


@motif()
def linear_layers(g, x):
    depth, middle = x.fixed[-1], g.between(1, 8)
    if not depth:
        return None
    hidden = g.Add(g.MatMul(x, g.random(depth, middle) / 2), g.random(middle))
    return g.MatMul(hidden, g.random(middle, g.between(1, 6)) / 2)

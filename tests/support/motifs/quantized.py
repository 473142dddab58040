"""Motifs of quantized models.

Rounding to a level would magnify any difference before it. So these start from a graph input, and
their scales are powers of two, which makes every sum exact in floats too.
"""

import numpy as np
from onnx import TensorProto

from motifs.parts import any_axis, motif, with_axes

STEP = np.float32(1 / 16)


def small_levels(g, *shape):
    return g.rng.integers(-9, 10, shape).astype(np.int8)


def rounded(g, x):
    scaling = STEP, g.pick([np.uint8(128), np.uint8(100), np.int8(-3)])
    return g.DequantizeLinear(g.QuantizeLinear(x, *scaling), *scaling)


def dequantized(g, *shape):
    return g.DequantizeLinear(small_levels(g, *shape), STEP, np.int8(g.between(0, 1)))


@motif()
def qdq_product(g, _):
    source = g.values[0]
    x = rounded(g, source)
    if source.rank > 2 and source.fixed[1] and g.chance():
        channels = source.fixed[1]
        y = g.Conv(x, dequantized(g, channels, channels, *[1] * (source.rank - 2)))
    elif source.fixed[-1]:
        y = g.MatMul(x, dequantized(g, source.fixed[-1], source.fixed[-1]))
    else:
        return None

    y = rounded(g, y)
    return rounded(g, g.Add(y, x)) if g.chance() else y


@motif()
def integer_product(g, _):
    source = g.values[0]
    if not source.fixed[-1]:
        return None

    zero_point = np.uint8(128)
    x = g.QuantizeLinear(source, np.float32(2), zero_point)
    sums = g.MatMulInteger(x, small_levels(g, source.fixed[-1], 3), zero_point)
    return g.Mul(g.Cast(sums, to=TensorProto.FLOAT), g.pick([STEP**2, np.full(3, STEP**2)]))


@motif()
def quantized_table(g, x):
    rows = g.Cast(g.Greater(g.values[0], 0.0), to=TensorProto.INT64)
    return g.Gather(dequantized(g, 2, 80), rows) if x.rank < 4 else None


@motif()
def weights_in_blocks(g, x):
    k, n = x.fixed[-1], 5
    if not k:
        return None

    if g.chance():
        levels = g.rng.integers(0, 256, (n, -(-k // 16), 8)).astype(np.uint8)
        scales = g.random(*levels.shape[:2]) / 8
        return g.MatMulNBits(x, levels, scales, K=k, N=n, block_size=16, domain="com.microsoft")

    scales = g.random(-(-k // 16), n) / 8
    return g.MatMul(x, g.DequantizeLinear(small_levels(g, k, n), scales, axis=0, block_size=16))


@motif()
def pooled_bytes(g, _):
    source = g.values[0]
    if source.rank < 3 or g.opset < 12:
        return None

    scaling = STEP, g.pick([np.uint8(128), np.int8(-3)])
    pooled = g.MaxPool(g.QuantizeLinear(source, *scaling), kernel_shape=[1] * (source.rank - 2))
    return g.DequantizeLinear(pooled, *scaling)


@motif()
def filtered_bytes(g, _):
    source = g.values[0]
    if source.rank != 4 or not source.fixed[1]:
        return None

    x = rounded(g, g.Conv(rounded(g, source), dequantized(g, 16, source.fixed[1], 1, 1)))
    x = rounded(g, g.Pad(x, [0, 0, 3, 3] * 2)) if g.opset >= 11 else x
    return rounded(g, g.Conv(x, dequantized(g, 16, 16, 3, 3), pads=[1] * 4))


@motif()
def function_of_bytes(g, _):
    x = rounded(g, g.values[0])
    gate = rounded(g, g.pick([g.Abs, g.Relu, g.Floor])(x))
    return rounded(g, g.pick([g.Mul, g.Add, g.Sub])(x, gate))


@motif()
def moved_bytes(g, _):
    source = g.values[0]
    if source.rank == 0:
        return None

    x = rounded(g, source)
    axis = any_axis(g, source)
    joined = rounded(g, g.Concat(x, rounded(g, g.Neg(source)), axis=axis))
    count = {"num_outputs": 2} if g.opset >= 18 else {}
    first, second = (rounded(g, piece) for piece in g.Split(joined, axis=axis, outputs=2, **count))
    result = rounded(g, g.pick([g.Add, g.Mul])(first, second))
    return rounded(g, g.Transpose(result)) if g.chance() else result


@motif()
def averaged_bytes(g, _):
    source = g.values[0]
    if source.rank < 3:
        return None

    x = rounded(g, source)
    positions = list(range(1, source.rank - 1))
    return g.GlobalAveragePool(x) if g.chance() else with_axes(g, "ReduceMean", x, positions)

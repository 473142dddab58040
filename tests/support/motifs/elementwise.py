"""Motifs of elementwise operators."""

import math

import numpy as np
from onnx import TensorProto

from motifs.parts import again, broadcast_constant, gated, motif, nearly, over, peer


@motif()
def in_half_precision(g, x):
    """Small whole numbers are exact in float16, so it does not matter where they are rounded."""
    half = g.Cast(g.Sign(g.Max(x, 0.5)), to=TensorProto.FLOAT16)
    island = g.Neg(g.Cast(g.Add(half, half), to=TensorProto.FLOAT))
    return g.Mul(x, g.Cast(g.Abs(g.Cast(island, to=TensorProto.FLOAT16)), to=TensorProto.FLOAT))


@motif()
def microsoft_gelu(g, x):
    return g.node(g.pick(["Gelu", "FastGelu", "QuickGelu"]), x, domain="com.microsoft")


@motif(4)
def activation(g, x):
    if g.chance(0.15):
        return g.Clip(x, g.pick([None, -0.5, 0.0]), 1.5)
    if g.chance(0.1):
        return g.PRelu(x, 0.25)
    ops = "Relu Relu Sigmoid Tanh LeakyRelu Neg Abs Erf Elu HardSigmoid HardSwish Softplus Gelu Sin"
    return g.node(g.pick(ops.split()), x)


@motif(4)
def join(g, x):
    other = peer(g, x) if g.chance(0.7) else g.pick(g.values)
    return g.node(g.pick(["Add", "Add", "Sum", "Sub", "Mul", "Max", "Min"]), x, other)


@motif(3)
def arithmetic_with_constant(g, x):
    op = g.pick(["Add", "Sub", "Mul", "Div"])
    constant = broadcast_constant(g, x)
    return g.node(op, constant, x) if op == "Sub" and g.chance() else g.node(op, x, constant)


@motif()
def neutral_arithmetic(g, x):
    op, number = g.pick([("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1), ("Pow", 1), ("Pow", 2)])
    shape = g.pick([(), (1,), (1,) * (x.rank + 1), broadcast_constant(g, x).shape])
    return g.node(op, x, np.full(shape, nearly(g, number), np.float32))


@motif()
def select(g, x):
    mask = broadcast_constant(g, x) > g.pick([0, 1, 2])
    return g.Where(mask if g.chance(0.7) else g.Greater(x, 0.3137), x, peer(g, x))


@motif()
def casts(g, x):
    if g.chance(0.3):
        return g.CastLike(g.Cast(x, to=TensorProto.DOUBLE), x)
    between = g.pick([TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT32])

    # ONNX leaves open what a number becomes that the integers cannot hold.
    x = g.Clip(x, -1e6, 1e6) if between == TensorProto.INT32 else x
    return g.Cast(g.Cast(g.Add(x, 0.3137), to=between), to=TensorProto.FLOAT)


@motif()
def gelu(g, x):
    if g.chance():
        gate = g.Erf(over(g, again(g, x), math.sqrt(2)))
    else:
        cube = g.Pow(x, 3.0) if g.chance() else g.Mul(g.Mul(x, x), again(g, x))
        bent = g.Add(x, g.Mul(cube, nearly(g, 0.044715)))
        gate = g.Tanh(g.Mul(bent, nearly(g, math.sqrt(2 / math.pi))))
    return gated(g, x, g.Add(gate, nearly(g, 1)), 2)


@motif()
def smooth_gate(g, x):
    if g.chance(0.3):
        return g.Mul(x, g.Tanh(g.Softplus(again(g, x))))
    return g.Mul(x, g.Sigmoid(again(g, x) if g.chance() else g.Mul(x, broadcast_constant(g, x))))


@motif()
def hard_gate(g, x):
    if g.chance(0.3):
        return g.Mul(x, g.HardSigmoid(again(g, x), alpha=nearly(g, 1 / 6)))
    gate = g.Clip(g.Add(again(g, x), nearly(g, 3)), 0.0, nearly(g, 6))
    return gated(g, x, gate, 6) if g.chance() else over(g, gate, 6)

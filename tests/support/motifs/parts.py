"""What motifs are written with."""

import numpy as np

MOTIFS = []
NEAR_MISS = 0.06
END = 2**63 - 1


def motif(weight=1):
    def register(function):
        MOTIFS.extend([function] * weight)
        return function

    return register


def nearly(g, number):
    return float(number) + (0.05 if g.chance(NEAR_MISS) else 0)


def peer(g, x):
    """A value of the same shape, which may be `x` itself."""
    return g.pick([value for value in g.values if value.shapes == x.shapes])


def again(g, x):
    return peer(g, x) if g.chance(NEAR_MISS) else x


def any_axis(g, x):
    return g.spell(g.between(0, x.rank - 1), x.rank)


def broadcast_constant(g, x):
    """A constant that varies along one axis of `x`, or several, or none."""
    along = g.pick([[], [1], [x.rank - 1], g.axes(x.rank, 2)])
    shape = [(size or 1) if axis in along else 1 for axis, size in enumerate(x.fixed)]
    while shape and shape[0] == 1 and g.chance(0.7):
        del shape[0]
    return np.asarray(g.rng.uniform(0.5, 1.5, shape), np.float32)


def with_axes(g, op, x, axes, **attrs):
    """Axes were attributes before they were inputs."""
    is_input = g.opset >= (13 if op in ("Squeeze", "Unsqueeze", "ReduceSum") else 18)
    return g.node(op, x, axes, **attrs) if is_input else g.node(op, x, axes=axes, **attrs)


def over(g, x, divisor):
    return g.Div(x, nearly(g, divisor)) if g.chance() else g.Mul(x, nearly(g, 1 / divisor))


def gated(g, x, gate, divisor):
    """x gate / divisor, with the division anywhere."""
    if g.chance(0.3):
        return over(g, g.Mul(x, gate), divisor)
    return g.Mul(over(g, x, divisor), gate) if g.chance() else g.Mul(x, over(g, gate, divisor))

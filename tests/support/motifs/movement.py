"""Motifs of the operators that move elements."""

import numpy as np
from onnx import TensorProto

from motifs.parts import END, any_axis, motif, peer, with_axes


@motif(5)
def transpose(g, x):
    return g.Transpose(x, perm=g.axes(x.rank, x.rank))


@motif(3)
def view(g, x):
    units = [axis for axis, size in enumerate(x.fixed) if size == 1]
    kind = g.between(0, 4)
    if kind == 0:
        return g.node(g.pick(["Identity", "Dropout"]), x)
    if kind == 1:
        return g.Flatten(x, axis=g.between(0, x.rank))
    if kind == 2:
        return g.Reshape(x, [0] * g.between(0, x.rank - 1) + g.pick([[-1], [-1, 2], [1, -1]]))
    if units and g.chance(0.8):
        return with_axes(g, "Squeeze", x, [g.pick(units)])
    return with_axes(g, "Unsqueeze", x, [g.between(0, x.rank)])


@motif()
def reshape_by_shape_chain(g, x):
    shape = g.Shape(peer(g, x))
    sizes = [g.Gather(shape, [axis]) for axis in g.axes(x.rank, x.rank)]
    if len(sizes) > 1 and g.chance():
        sizes[:2] = [g.Mul(*sizes[:2])]
    return g.Reshape(x, g.Concat(*sizes, axis=0))


@motif()
def scale_by_size(g, x):
    size = g.Gather(g.Shape(x), any_axis(g, x))
    size = g.node(g.pick(["Div", "Mod", "Add", "Mul"]), g.Sub(size, 3), g.pick([-2, 2, 3]))
    return g.Mul(x, g.Cast(size, to=TensorProto.FLOAT))


@motif()
def expand(g, x):
    if g.chance(0.3):
        return g.Tile(x, [g.pick([1, 1, 2]) for _ in range(x.rank)])
    if g.chance(0.3):
        return g.Expand(x, [1] * (x.rank + g.between(0, 1)))
    mean = with_axes(g, "ReduceMean", peer(g, x), [any_axis(g, x)])
    return g.Sub(x if g.chance(0.8) else mean, g.Expand(mean, g.Shape(x)))


@motif(2)
def concat(g, x):
    axis = any_axis(g, x)
    pieces = [x] + [peer(g, x) for _ in range(g.between(0, 2))]
    if g.chance(0.2):
        pieces.append(g.Slice(x, [0], [0], [axis]))
    if g.chance(0.3):
        pieces.append(g.Concat(x, g.Neg(x), axis=axis))
    return g.Concat(*pieces, axis=axis)


@motif()
def extend_cache(g, _):
    """Joins a transposed input along what was its first axis."""
    cache = g.values[0]
    perm = g.axes(cache.rank, cache.rank)
    piece = g.Transpose(g.Sin(peer(g, cache)), perm=perm)
    return g.Concat(g.Transpose(cache, perm=perm), piece, axis=perm.index(0))


@motif(2)
def slice_(g, x):
    start, end, step = g.pick([(0, END, 1), (1, END, 1), (0, -1, 1), (0, 3, 2), (-1, -END, -1)])
    if g.chance(0.2):
        return g.Slice(x, [start], [end])
    return g.Slice(x, [start], [end], [any_axis(g, x)], [step])


@motif()
def split(g, x):
    attrs = {"num_outputs": 2} if g.opset >= 18 else {}
    first, second = g.Split(x, outputs=2, axis=any_axis(g, x), **attrs)
    return g.pick([first, second]) if g.chance() else g.Mul(first, g.Sigmoid(second))


@motif()
def gather(g, x):
    return g.Gather(x, g.pick([0, -1, [0], [-1, 0], [[0, -1]]]), axis=any_axis(g, x))


@motif()
def pad(g, x):
    pads = [g.pick([0, 0, 0, 0, 1, 2]) for _ in range(2 * x.rank)]
    return g.Pad(x, pads, mode=g.pick(["constant", "edge"]))


@motif()
def resize(g, x):
    if x.rank != 4:
        return None
    scales = [1.0, 1.0, g.pick([1.0, 2.0]), 2.0]
    return g.Resize(x, np.zeros(0, np.float32), scales, mode=g.pick(["nearest", "linear"]))


@motif()
def transposes_around_reshape(g, x):
    if x.rank < 3:
        return None
    turned = g.Transpose(x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])
    shape = g.pick([[0, -1], [0, 2, -1], [-1, 2], [0] * (x.rank - 2) + [-1]])
    return g.Transpose(g.Reshape(turned, shape))


@motif(3)
def channel_shuffle(g, x):
    if x.rank != 4 or not all(x.fixed[1:]):
        return None
    width, area = g.between(2, 5), x.fixed[2:]
    halves = [g.Conv(x, g.random(width, x.fixed[1], 1, 1)) for _ in range(2)]
    groups = g.Reshape(g.Concat(*halves, axis=1), [0, g.pick([2, 2, width]), -1, *area])
    return g.Reshape(g.Transpose(groups, perm=[0, 2, 1, 3, 4]), [0, -1, *area])


@motif()
def pixel_shuffle(g, x):
    if x.rank != 4 or not x.fixed[1]:
        return None
    block = g.between(2, 3)
    deep = g.Conv(x, g.random(g.between(1, 3) * block**2, x.fixed[1], 1, 1))
    return g.DepthToSpace(deep, blocksize=block, mode=g.pick(["DCR", "CRD"]))


@motif()
def relative_scores(g, x):
    """Each query is multiplied by rows of a short table, which the data picks."""
    if x.rank < 2 or not x.fixed[-1]:
        return None
    is_near = g.Greater(g.ReduceMax(x, keepdims=0), 0.25)
    distances = g.Where(is_near, [0, 2, -1, 1, 0], [1, 1, 0, -3, 2])
    shape = g.Concat(g.Slice(g.Shape(x), [0], [-2]), [5], axis=0)
    rows = g.Gather(g.random(3, x.fixed[-1]), g.Expand(distances, shape))
    return g.MatMul(x, g.Transpose(rows, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2]))


@motif()
def narrowed_concat(g, x):
    if x.rank < 3 or not x.fixed[1]:
        return None
    taps = [1] * (x.rank - 2)
    wide = g.Relu(g.Conv(x, g.random(8, x.fixed[1], *taps)))
    outputs = g.between(1, 3)
    weights = g.random(outputs, 8 + x.fixed[1], *taps) / 3
    return g.Conv(g.Concat(wide, x, axis=1), weights, g.random(outputs))

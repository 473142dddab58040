"""What random graphs are made of: plain operators, and the patterns that rewrite rules look for.

A motif takes a graph and one of its values, and returns the name of its result, or None where it
cannot apply. Now and then it gets a number, an axis or an operand slightly wrong, as a near miss.
"""

import math

import numpy as np
from onnx import TensorProto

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


# Elementwise operators.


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


# Reductions and normalizations.


@motif(2)
def reduce(g, x):
    op = g.pick(["ReduceMean", "ReduceSum", "ReduceMax", "ReduceL2"])
    axes = [g.spell(axis, x.rank) for axis in g.axes(x.rank, g.between(1, 2))]
    return with_axes(g, op, x, axes, keepdims=g.between(0, 1))


@motif()
def softmax(g, x):
    return g.node(g.pick(["Softmax", "LogSoftmax"]), x, axis=any_axis(g, x))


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


# Products.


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
    return g.node(g.pick(["MaxPool", "AveragePool"]), x, strides=[g.between(1, 2)] * rank, **window)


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


# Movement.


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

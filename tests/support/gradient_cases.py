"""Seeded calls of each operator that has a gradient.

A case takes a SeededGraph, for its random numbers, and returns a Call. The gradient is taken with
respect to each operand that is a float64 array.
"""

import dataclasses

import numpy as np

CASES = {}


@dataclasses.dataclass
class Call:
    operands: list
    attrs: dict = dataclasses.field(default_factory=dict)
    outputs: int = 1
    output: int = 0


def call(*operands, outputs=1, output=0, **attrs):
    return Call(list(operands), attrs, outputs, output)


def case(*ops):
    def register(function):
        CASES.update(dict.fromkeys(ops, function))
        return function

    return register


def reals(g, *shape):
    return g.random(*shape, dtype=np.float64)


def between(g, low, high, shape):
    return np.asarray(g.rng.uniform(low, high, shape))


def any_shape(g, lowest_rank=0):
    return g.sizes(g.rng.integers(lowest_rank, 5), high=4)


def any_axis(g, rank):
    return int(g.rng.integers(-rank, rank))


def narrower(g, shape):
    """A shape that broadcasts to `shape`."""
    return [g.pick(size, size, 1) for size in shape[g.rng.integers(len(shape) + 1) :]]


def ints(values):
    return np.array(values, np.int64)


@case("Abs", "Neg", "Exp", "Erf", "Sin", "Cos", "Sinh", "Cosh", "Atan", "Asinh", "Identity")
@case("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "Mish", "HardSwish", "Dropout")
@case("Floor", "Ceil", "Round", "Sign", "Expm1")
def unary(g):
    return call(np.asarray(2 * reals(g, *any_shape(g))))


@case("Log", "Sqrt", "Reciprocal", "Acosh", "Log1p")
def above_one(g):
    return call(between(g, 1.1, 3, any_shape(g)))


@case("Asin", "Acos", "Atanh", "Tan")
def within_one(g):
    return call(between(g, -0.9, 0.9, any_shape(g)))


@case("LeakyRelu", "Elu", "Celu", "Selu", "HardSigmoid", "Swish", "ThresholdedRelu")
def with_alpha(g):
    return call(*unary(g).operands, alpha=g.pick(0.3, 1.0, 1.7))


@case("Gelu")
def gelu(g):
    return call(*unary(g).operands, approximate=g.pick("none", "tanh"))


@case("Clip")
def clip(g):
    low, high = (g.pick(None, reals(g), reals(g)) for _ in range(2))
    return call(reals(g, *any_shape(g)), low, high)


@case("Add", "Sub", "Mul")
def binary(g, count=2):
    shape = any_shape(g, 1)
    return call(*(reals(g, *g.pick(shape, narrower(g, shape))) for _ in range(count)))


@case("Sum", "Mean", "Min", "Max")
def variadic(g):
    return binary(g, g.pick(1, 2, 3))


@case("Div", "Pow")
def positive_binary(g):
    return call(*(np.asarray(np.abs(x) + 0.5) for x in binary(g).operands))


@case("PRelu")
def prelu(g):
    shape = any_shape(g)
    return call(reals(g, *shape), reals(g, *narrower(g, shape)))


@case("Where")
def where(g):
    condition, *choices = binary(g, 3).operands
    return call(np.asarray(condition > 0), *choices)


@case("CastLike")
def cast_like(g):
    return binary(g)


@case("Softmax", "LogSoftmax")
def along_an_axis(g):
    shape = any_shape(g, 1)
    return call(reals(g, *shape), axis=any_axis(g, len(shape)))


def some_axes(g, rank, fewest=0):
    axes = g.rng.permutation(rank)[: g.rng.integers(fewest, rank + 1)]
    return ints([axis - g.pick(0, rank) for axis in axes])


@case("ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceSumSquare", "ReduceL1")
@case("ReduceL2", "ReduceLogSumExp")
def reduction(g):
    shape = any_shape(g)
    axes = g.pick(None, some_axes(g, len(shape)), some_axes(g, len(shape)))
    return call(reals(g, *shape), axes, keepdims=g.pick(0, 1), noop_with_empty_axes=g.pick(0, 1))


@case("ReduceLogSum")
def log_sum(g):
    made = reduction(g)
    made.operands[0] = between(g, 0.5, 2, made.operands[0].shape)
    return made


@case("ReduceProd")
def product_with_zeros(g):
    made = reduction(g)
    made.operands[0].flat[: g.pick(0, 1, 2)] = 0
    return made


@case("CumSum")
def cum_sum(g):
    shape = any_shape(g, 1)
    axis = ints(any_axis(g, len(shape)))
    return call(reals(g, *shape), axis, exclusive=g.pick(0, 1), reverse=g.pick(0, 1))


@case("LogCumSumExp")
def log_cum_sum_exp(g):
    shape = any_shape(g, 1)
    return call(3 * reals(g, *shape), axis=any_axis(g, len(shape)))


@case("TopK")
def top_k(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    count = ints(g.sizes(1, high=shape[axis]))
    return call(reals(g, *shape), count, axis=axis, largest=g.pick(0, 1), outputs=2)


@case("MatMul")
def matmul(g):
    rows, inner, columns = g.sizes(3)
    batch = g.sizes(2, high=3)
    left, right = ([*narrower(g, batch), *sizes] for sizes in ([rows, inner], [inner, columns]))
    return call(reals(g, *g.pick(left, left, [inner])), reals(g, *g.pick(right, right, [inner])))


@case("Gemm")
def gemm(g):
    rows, inner, columns = g.sizes(3)
    flips = {"transA": g.pick(0, 1), "transB": g.pick(0, 1)}
    batch = g.sizes(g.pick(0, 0, 1, 2), high=3)
    left = reals(g, *batch, *([inner, rows] if flips["transA"] else [rows, inner]))
    right = reals(g, *([columns, inner] if flips["transB"] else [inner, columns]))
    output = [rows, columns]
    if g.pick(False, False, False, True):
        left, output = reals(g, inner), [columns]

    addend = g.pick(None, reals(g, columns), reals(g, *narrower(g, output)))
    return call(left, right, addend, alpha=g.pick(1.0, 0.7), beta=g.pick(1.0, -2.0), **flips)


@case("GroupedMatMul")
def grouped_matmul(g):
    rows, inner, columns, groups, selections = g.sizes(5)
    flips = g.pick(0, 1)
    weights = reals(g, groups, *([columns, inner] if flips else [inner, columns]))
    indices = g.rng.integers(0, groups, (rows, selections))
    bias = g.pick(None, reals(g, groups, columns))
    return call(reals(g, rows, inner), weights, indices, bias, transB=flips)


def window(g):
    """The spatial sizes of an input, and attributes whose pads are smaller than the kernel."""
    rank = g.pick(1, 2, 2, 3)
    kernel, dilations = g.sizes(rank, high=3), g.sizes(rank, high=2)
    attrs = {"kernel_shape": kernel, "strides": g.sizes(rank, high=3), "dilations": dilations}
    attrs["auto_pad"] = g.pick("NOTSET", "NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    if attrs["auto_pad"] == "NOTSET":
        attrs["pads"] = [int(g.rng.integers(size)) for size in kernel * 2]
    return [k * d + int(g.rng.integers(4)) for k, d in zip(kernel, dilations, strict=True)], attrs


@case("Conv")
def conv(g):
    sizes, attrs = window(g)
    batch, groups, inputs, outputs = g.sizes(4, high=3)
    if "pads" in attrs:
        attrs["pads"] = g.sizes(2 * len(sizes), 0, 4)

    weights = reals(g, groups * outputs, inputs, *attrs["kernel_shape"])
    bias = g.pick(None, reals(g, groups * outputs))
    return call(reals(g, batch, groups * inputs, *sizes), weights, bias, group=groups, **attrs)


@case("ConvTranspose")
def conv_transpose(g):
    sizes, attrs = window(g)
    batch, groups, inputs, outputs = g.sizes(4, high=3)
    attrs["output_padding"] = [int(g.rng.integers(stride)) for stride in attrs["strides"]]

    weights = reals(g, groups * inputs, outputs, *attrs["kernel_shape"])
    bias = g.pick(None, reals(g, groups * outputs))
    return call(reals(g, batch, groups * inputs, *sizes), weights, bias, group=groups, **attrs)


def pool(g, flag):
    sizes, attrs = window(g)
    attrs |= {"ceil_mode": g.pick(0, 1), flag: g.pick(0, 1)}
    return call(reals(g, *g.sizes(2, high=3), *sizes), **attrs)


CASES["MaxPool"] = lambda g: pool(g, "storage_order")
CASES["AveragePool"] = lambda g: pool(g, "count_include_pad")


@case("GlobalAveragePool", "GlobalMaxPool")
def global_pool(g):
    return call(reals(g, *any_shape(g, 3)))


@case("BatchNormalization")
def batch_norm(g):
    shape = any_shape(g, 2)
    scale, bias, mean = reals(g, 3, shape[1])
    return call(reals(g, *shape), scale, bias, mean, between(g, 0.5, 2, shape[1]), epsilon=0.01)


@case("InstanceNormalization")
def instance_norm(g):
    shape = any_shape(g, 3)
    return call(reals(g, *shape), *reals(g, 2, shape[1]), epsilon=0.1)


@case("GroupNormalization")
def group_norm(g):
    batch, groups, members, *sizes = any_shape(g, 3)
    data = reals(g, batch, groups * members, *sizes)
    operands = reals(g, 2, g.pick(groups, groups * members))
    return call(data, *operands, num_groups=groups, epsilon=0.1)


@case("RMSNormalization")
def rms_norm(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    scale = reals(g, *g.pick(shape[axis:], narrower(g, shape)))
    return call(reals(g, *shape), scale, axis=axis, epsilon=0.1)


@case("LayerNormalization")
def layer_norm(g):
    made = rms_norm(g)
    made.operands.append(g.pick(None, reals(g, *narrower(g, made.operands[0].shape))))
    return made


@case("Reshape")
def reshape(g):
    shape = any_shape(g, 1)
    return call(reals(g, *shape), ints(g.pick([-1], [0, -1], shape[::-1])))


CASES["Flatten"] = along_an_axis


@case("Squeeze")
def squeeze(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    shape[axis] = 1
    return call(reals(g, *shape), ints([axis]))


@case("Unsqueeze")
def unsqueeze(g):
    shape = any_shape(g)
    return call(reals(g, *shape), ints([any_axis(g, len(shape) + 1)]))


@case("Transpose")
def transpose(g):
    shape = any_shape(g, 1)
    return call(reals(g, *shape), perm=g.pick(None, g.rng.permutation(len(shape)).tolist()))


@case("Expand")
def expand(g):
    shape = any_shape(g, 1)
    return call(reals(g, *narrower(g, shape)), ints(g.pick(shape, narrower(g, shape))))


@case("Tile")
def tile(g):
    shape = any_shape(g, 1)
    return call(reals(g, *shape), ints(g.sizes(len(shape), 0, 3)))


@case("Concat")
def concat(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    pieces = []
    for shape[axis] in g.sizes(g.pick(1, 2, 3), 0, 3):
        pieces.append(reals(g, *shape))
    return call(*pieces, axis=axis)


@case("Split")
def split(g):
    shape = any_shape(g, 1)
    axis, sizes = any_axis(g, len(shape)), g.sizes(3, 0, 3)
    shape[axis] = sum(sizes)
    return call(reals(g, *shape), ints(sizes), axis=axis, outputs=3, output=g.pick(0, 1, 2))


@case("Slice")
def slice_(g):
    shape = g.sizes(g.pick(1, 2, 3), 3, 7)
    axes = some_axes(g, len(shape), 1)
    steps = [g.pick(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    bounds = [(g.pick(0, 1, -3, -9, 4), g.pick(2, 4, -1, 99)) for _ in axes]
    starts, ends = ints([b if s > 0 else b[::-1] for b, s in zip(bounds, steps, strict=True)]).T
    return call(reals(g, *shape), starts, ends, axes, ints(steps))


@case("Pad")
def pad(g):
    shape = g.sizes(g.pick(1, 2, 3), 4, 6)
    mode = g.pick("constant", "constant", "reflect", "edge", "wrap")
    axes = g.pick(None, some_axes(g, len(shape), 1))
    pads = ints(g.sizes(2 * len(shape if axes is None else axes), -1, 3))
    return call(reals(g, *shape), pads, g.pick(None, reals(g)), axes, mode=mode)


@case("Gather")
def gather(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    indices = g.rng.integers(-shape[axis], shape[axis], g.sizes(g.pick(0, 1, 2)))
    return call(reals(g, *shape), np.asarray(indices, g.pick(np.int32, np.int64)), axis=axis)


@case("GatherElements")
def gather_elements(g):
    shape = any_shape(g, 1)
    axis = any_axis(g, len(shape))
    picked = [int(g.rng.integers(size)) + 1 for size in shape]
    picked[axis] = g.pick(1, 5)
    return call(reals(g, *shape), g.rng.integers(-shape[axis], shape[axis], picked), axis=axis)


@case("GatherND")
def gather_nd(g):
    return call(reals(g, 3, 3, 2), g.rng.integers(-3, 3, (3, 4, 1)), batch_dims=g.pick(0, 1))


@case("ScatterElements")
def scatter_elements(g):
    indices = np.argsort(reals(g, 3, 4), axis=1)[:, :2]
    return call(reals(g, 3, 4), indices, reals(g, 3, 2), axis=1, reduction=g.pick("none", "add"))


@case("ScatterND")
def scatter_nd(g):
    indices = g.rng.permutation(4)[:2, None]
    return call(reals(g, 4, 3), indices, reals(g, 2, 3), reduction=g.pick("none", "add"))


@case("Compress")
def compress(g):
    return call(reals(g, 3, 4), reals(g, 4) > 0, axis=g.pick(None, 1))


@case("Trilu")
def trilu(g):
    return call(reals(g, *any_shape(g, 2)), ints(g.pick(-1, 0, 1)), upper=g.pick(0, 1))


@case("DepthToSpace")
def depth_to_space(g):
    return call(reals(g, 2, 8, *g.sizes(2)), blocksize=2, mode=g.pick("DCR", "CRD"))


@case("SpaceToDepth")
def space_to_depth(g):
    return call(reals(g, *g.sizes(2), 4, 6), blocksize=2)


@case("ReverseSequence")
def reverse_sequence(g):
    return call(reals(g, 4, 3, 2), ints(g.sizes(3, 1, 4)))


@case("CenterCropPad")
def center_crop_pad(g):
    return call(reals(g, *g.sizes(2)), ints(g.sizes(2)))


@case("Resize")
def resize(g):
    shape = g.sizes(g.pick(1, 2, 4), 2, 5)
    axes = g.pick(None, some_axes(g, len(shape), 1).tolist())
    count = len(axes or shape)
    scales = np.float32([g.pick(1, 1, 2, 0.6, 1.5) for _ in range(count)])

    mode = g.pick("nearest", "linear", "cubic")
    attrs = {"mode": mode, "axes": axes, "antialias": g.pick(0, int(mode != "nearest"))}
    attrs["coordinate_transformation_mode"] = g.pick("half_pixel", "align_corners", "asymmetric")
    return call(reals(g, *shape), None, *g.pick([scales], [None, ints(g.sizes(count))]), **attrs)

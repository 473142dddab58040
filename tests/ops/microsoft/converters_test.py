"""The operators that converters write where ONNX has, or once had, none of its own."""

import numpy as np
import pytest
from microsoft import microsoft
from seeded import SeededGraph
from streams import check_stream


def distances(g):
    dtype, (width, others) = g.pick(np.float32, np.float64), g.sizes(2, 2, 20)
    rows = [g.operand(g.random(count, width, dtype=dtype)) for count in (g.pick(1, 9), others)]
    return microsoft(g, "CDist", *rows, metric=g.pick("euclidean", "sqeuclidean"))


def inverse(g):
    order = g.pick(1, 2, 7)
    x = g.random(*g.sizes(g.pick(0, 1, 2)), order, order) + 6 * np.eye(order)[::-1]
    return microsoft(g, "Inverse", g.operand(x.astype(g.pick(np.float32, np.float64))))


def crop_and_resize(g):
    boxes = g.rng.uniform(-0.2, 1.2, (4, 4)).astype(np.float32)
    boxes[0] = 0, 0, 1, 1
    indices, size = g.rng.integers(0, 2, 4, np.int32), np.int32(g.sizes(2, 1, 7))
    attrs = {"mode": g.pick("bilinear", "nearest"), "extrapolation_value": g.pick(None, -3.0)}
    operands = map(g.operand, (g.random(2, *g.sizes(3, 1, 9)), boxes, indices, size))
    return microsoft(g, "CropAndResize", *operands, **attrs)


def grid_sample(g):
    attrs = {"mode": g.pick(None, "nearest", "bicubic"), "align_corners": g.pick(0, 1)}
    operands = map(g.operand, (g.random(2, 3, 5, 6), g.random(2, 4, 3, 2)))
    return microsoft(g, "GridSample", *operands, padding_mode=g.pick(None, "reflection"), **attrs)


def triangle(g):
    diagonal = g.pick(None, np.int64(1), np.int64([-1]))
    return microsoft(g, "Trilu", g.operand(g.random(2, 3, 4)), diagonal, upper=g.pick(0, 1))


def expand_dims(g):
    return microsoft(g, "ExpandDims", g.operand(g.random(2, 3)), np.int32(g.pick(-3, -1, 0, 2)))


def gather_nd(g):
    indices = g.rng.integers(0, 3, (4, g.pick(1, 2)), g.pick(np.int32, np.int64))
    return microsoft(g, "GatherND", g.operand(g.random(3, 4, 2)), g.operand(indices))


def transposed_product(g):
    attrs = {"transA": g.pick(0, 1), "transB": g.pick(0, 1), "alpha": 0.5}
    return microsoft(g, "TransposeMatMul", g.input(g.random(2, 3, 3)), g.random(3, 3), **attrs)


def count(g):
    bounds = np.array([-2, 9, 3], g.pick(np.int32, np.float32))[: g.pick(2, 3)]
    return microsoft(g, "Range", *map(g.input, bounds))


def unfold(g):
    attrs = {"dim": g.pick(None, 0, 1, -2), "size": g.pick(1, 3), "step": g.pick(None, 2, 5)}
    return microsoft(g, "UnfoldTensor", g.operand(g.random(*g.sizes(3, 3, 9))), **attrs)


def time_warping(g):
    costs = g.random(*g.pick([], [1]), *g.sizes(2, 1, 12))
    return microsoft(g, "DynamicTimeWarping", g.operand(g.pick(costs, costs.round())))


def dynamic_pads(g):
    rank = g.pick(1, 2)
    x, weights = g.operand(g.random(1, 4, *g.sizes(rank, 4, 6))), g.random(4, 2, *[3] * rank)
    pads = g.input(g.sizes(2 * rank, 0, 2))
    group = g.pick(1, 2)
    bias, strides = g.pick(None, g.random(2 * group)), g.sizes(rank, 1, 2)
    op = "ConvTransposeWithDynamicPads"
    return microsoft(g, op, x, weights, pads, bias, strides=strides, group=group)


def channels_last_pool(g):
    x = g.operand(g.random(2, 6, 7, 3, dtype=g.pick(np.uint8, np.int8)))
    attrs = {"kernel_shape": g.sizes(2, 2, 3), "strides": g.sizes(2, 1, 2), "pads": [1, 0, 0, 1]}
    return microsoft(g, "NhwcMaxPool", x, **attrs)


def channels_last_conv(g):
    x, weights = (
        g.operand(g.random(1, 4, 4, 4, dtype=np.uint8)),
        g.random(3, 4, 2, 2, dtype=np.int8),
    )
    operands = [
        x,
        1.0,
        np.uint8(3),
        weights,
        1.0,
        np.int8(0),
        3.0,
        np.uint8(128),
        np.int32([5, 0, -7]),
    ]
    return microsoft(g, "QLinearConv", *operands, channels_last=g.pick(0, 1))


def elementwise_experiment(g):
    op = g.pick("Affine", "ScaledTanh", "ParametricSoftplus", "Scale")
    attrs = {"scale": 1.5} if op == "Scale" else {"alpha": 1.5, "beta": -0.7}
    return g.node(op, g.operand(20 * g.random(3, 9)), **attrs)


def image_scaler(g):
    return g.ImageScaler(g.operand(g.random(2, 3, 4, 5)), scale=0.3, bias=[1.0, -2.0, 0.5])


def crop(g):
    attrs = {"border": g.sizes(4, 0, 2), "scale": g.pick(None, g.sizes(2, 1, 3))}
    return g.Crop(g.operand(g.random(2, 3, 7, 8)), **attrs)


def dynamic_slice(g):
    bounds = [g.input([1, -3]), g.input([100, -1]), *g.pick([], [[2, 1]])]
    return g.DynamicSlice(g.operand(g.random(3, 4, 5)), *bounds)


def first_normalization(g):
    attrs = {"across_channels": g.pick(0, 1), "normalize_variance": g.pick(0, 1)}
    return g.MeanVarianceNormalization(g.operand(g.random(2, 3, 4, 5)), **attrs)


CALLS = [
    *(distances, inverse, crop_and_resize, grid_sample, triangle, expand_dims, gather_nd, count),
    *(transposed_product, unfold, time_warping, dynamic_pads, channels_last_pool),
    *(channels_last_conv, elementwise_experiment, image_scaler, crop, dynamic_slice),
    first_normalization,
]


@pytest.mark.parametrize("call", CALLS)
def test_each_gives_what_onnx_runtime_gives(check, call):
    for seed in range(20):
        g = SeededGraph(8, seed)
        check.add(g.output(call(g)))
    check.run()


# `x` is [1, 3, time, 3].
LAYERS = {
    "CDist": lambda g, x: microsoft(g, "CDist", g.Gather(g.Gather(x, 0), 0), g.random(5, 3)),
    "Inverse": lambda g, x: microsoft(
        g, "Inverse", g.Add(g.Transpose(x, perm=[0, 2, 1, 3]), 9 * np.eye(3, dtype=np.float32))
    ),
    "UnfoldTensor": lambda g, x: microsoft(g, "UnfoldTensor", x, dim=2, size=5, step=2),
    "ImageScaler": lambda g, x: g.ImageScaler(x, scale=2.0, bias=[1.0, 2.0, 3.0]),
    "Crop": lambda g, x: g.Crop(x, border=[1, 2, 0, 3]),
}


@pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)
def test_they_stream(shell, layer):
    g = SeededGraph(8)
    check_stream(shell, g.output(layer(g, g.input(g.random(1, 3, 40, 3), [1, 3, "time", 3]))))


def nothing(g, *shape):
    return g.input(np.zeros(shape, np.float32))


def one_crop(g, images, box, image=0, size=(1, 1)):
    operands = [np.float32([box]), np.int32([image]), g.input(np.int32(size))]
    return microsoft(g, "CropAndResize", images, *operands, extrapolation_value=7.0)


def test_a_crop_of_no_pixels_or_from_no_place_is_extrapolated(check):
    g = SeededGraph()
    g.output(one_crop(g, nothing(g, 1, 1, 2**40, 0), [0, 0, 1, 1]))
    g.output(one_crop(g, nothing(g, 1, 1, 2, 2), [np.nan, 0, np.inf, 1]))
    check(g, expected=[np.full((1, 1, 1, 1), 7, np.float32)] * 2)


def test_no_costs_have_an_empty_path_however_many_rows_they_have(check):
    g = SeededGraph()
    g.output(microsoft(g, "DynamicTimeWarping", nothing(g, 2**45, 0)))
    check(g, expected=[np.zeros((2, 0), np.int32)])


FAULTS = {
    "is in image 1, but the batch has 1": lambda g, x: one_crop(g, x, [0, 0, 1, 1], image=1),
    "must be positive": lambda g, x: one_crop(g, x, [0, 0, 1, 1], size=(0, 2)),
    "square matrices": lambda g, x: microsoft(g, "Inverse", x),
    "must be matrices": lambda g, x: microsoft(g, "CDist", x, x),
    "must be one of sqeuclidean": lambda g, x: microsoft(g, "CDist", x, x, metric="cosine"),
    "size and step must be": lambda g, x: microsoft(g, "UnfoldTensor", x, size=2**62),
    "as the bias has it": lambda g, x: g.ImageScaler(x, bias=[1.0, 2.0, 3.0]),
    "a border of four sizes": lambda g, x: g.Crop(x, border=[0, 0, -(2**63), 0]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_node_is_refused(check, fault):
    g = SeededGraph()
    check.refuses(g.output(FAULTS[fault](g, nothing(g, 1, 2, 3, 4))), fault)

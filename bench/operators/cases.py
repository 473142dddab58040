"""The single operators that are timed, in the shapes that real models give them."""

from collections.abc import Iterator

import numpy as np
from onnx import TensorProto

from bench.adapters import Array
from bench.operators.node import Node, Operand, given, integers, normal, octets, truths, uniform

Cases = Iterator[tuple[str, Node]]

ROWS, COLUMNS = 384, 1024
CHANNELS = 64

MATRIX = normal(ROWS, COLUMNS)
POSITIVE = uniform(ROWS, COLUMNS)
MASK = truths(ROWS, COLUMNS)
COUNTS = integers(ROWS, COLUMNS, low=1, below=100)
FEATURES = normal(1, CHANNELS, 80, 80)
PHOTOGRAPH = normal(1, 3, 480, 640)
CAMERA_FRAME = octets(1, 480, 640, 3)
HEAT_MAP = normal(1, 1, 256, 256)
CLASS_MAP = normal(1, 19, 128, 160)
LOGITS = normal(8, 50_000)


def _floats(*values: float) -> Operand:
    return given(values, np.float32)


def _weights(*shape: int) -> Operand:
    return normal(*shape).constant


def _transposes() -> Cases:
    for name, x, order in [
        ("matrix", MATRIX, [1, 0]),
        ("channels-last", FEATURES, [0, 2, 3, 1]),
        ("interleave-3", PHOTOGRAPH, [0, 2, 3, 1]),
        ("separate-3", normal(1, 480, 640, 3), [0, 3, 1, 2]),
        ("separate-3-bytes", CAMERA_FRAME, [0, 3, 1, 2]),
        ("heads", normal(1, 384, 16, 64), [0, 2, 1, 3]),
        ("shuffle", normal(1, 2, 58, 56, 56), [0, 2, 1, 3, 4]),
        ("windows", normal(1, 8, 8, 8, 8, 96), [0, 1, 3, 2, 4, 5]),
    ]:
        yield f"transpose-{name}", Node("Transpose", x, perm=order)
    yield "depth-to-space", Node("DepthToSpace", FEATURES, blocksize=2, mode="CRD")


def _copies() -> Cases:
    for mode in "constant", "reflect", "edge":
        yield f"pad-{mode}", Node("Pad", FEATURES, given([0, 0, 3, 3, 0, 0, 3, 3]), mode=mode)

    column, half = normal(150_000, 1), normal(1, 32, 80, 80)
    every_second = map(given, ([0, 0], [480, 640], [2, 3], [2, 2]))
    backwards = map(given, ([-1], [-COLUMNS - 1], [1], [-1]))
    yield "tile-blocks", Node("Tile", normal(48, 48, 8), given([2, 3, 4]))
    yield "tile-column", Node("Tile", normal(2048, 1), given([1, 200]))
    yield "expand-column", Node("Expand", integers(6000, 1, below=99), given([6000, 32]))
    yield "concat-channels", Node("Concat", half, half, axis=1)
    yield "concat-columns", Node("Concat", column, column, axis=1)
    yield "split-columns", Node("Split", normal(80_000, 4), outputs=4, axis=1, num_outputs=4)
    yield "slice-strided", Node("Slice", PHOTOGRAPH, *every_second)
    yield "slice-backwards", Node("Slice", MATRIX, *backwards)
    yield "trilu", Node("Trilu", normal(640, 640))
    yield "one-hot", Node("OneHot", integers(1500, below=300), given(300), _floats(0, 1))


def _indexing() -> Cases:
    nodes, messages = normal(4000, 48), normal(12_000, 48)
    targets = integers(12_000, 1, below=4000)
    spread = targets.then(lambda column: column.repeat(48, 1))
    distinct_rows = normal(4000).then(lambda keys: keys.argsort()[:3000, None])
    distinct_columns = MATRIX.then(lambda keys: keys.argsort()[:, :200])
    distances, pairs = integers(8, 160, 160, below=512), integers(16_000, 2, below=200)

    yield "gather-rows", Node("Gather", _weights(20_000, 96), integers(4000, below=20_000))
    yield "gather-columns", Node("Gather", MATRIX, integers(600, below=COLUMNS), axis=1)
    yield "gather-elements", Node("GatherElements", normal(8, 160, 512), distances, axis=2)
    yield "gather-nd", Node("GatherND", normal(200, 200, 16), pairs)
    yield "scatter", Node("ScatterElements", MATRIX, distinct_columns, normal(ROWS, 200), axis=1)
    yield "scatter-add", Node("ScatterElements", nodes, spread, messages, reduction="add")
    yield "scatter-nd", Node("ScatterND", nodes, distinct_rows, normal(3000, 48))
    yield "scatter-nd-add", Node("ScatterND", nodes, targets, messages, reduction="add")
    yield "non-zero", Node("NonZero", MASK)


def _boxes(count: int, side: int) -> Operand:
    def to_corners(boxes: Array) -> Array:
        return side * np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:] / 3])

    return uniform(count, 4, high=0.75).then(to_corners)


def _sampling() -> Cases:
    small, twice = normal(1, 48, 56, 56), _floats(1, 1, 2, 2)
    for mode in "nearest", "linear", "cubic":
        yield f"resize-{mode}", Node("Resize", small, None, twice, mode=mode)

    as_pytorch = Node(
        "Resize",
        small,
        None,
        twice,
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    )
    shrink = PHOTOGRAPH, None, None, given([1, 3, 256, 256])
    yield "resize-nearest-floor", as_pytorch
    yield "resize-down", Node("Resize", *shrink, mode="linear")
    yield "resize-antialias", Node("Resize", *shrink, mode="linear", antialias=1)

    # Runnel rounds the interpolated bytes, and ONNX Runtime truncates them.
    shrink_frame = CAMERA_FRAME, None, None, given([1, 300, 300, 3])
    yield "resize-bytes", Node("Resize", *shrink_frame, slack=1, mode="linear")

    points = uniform(8, 300, 4, 2, low=-1)
    regions = FEATURES, _boxes(100, 80), given([0] * 100)
    yield "grid-sample-warp", Node("GridSample", small, uniform(1, 56, 56, 2, low=-1))
    yield "grid-sample-points", Node("GridSample", normal(8, 32, 48, 48), points)
    yield "roi-align", Node("RoiAlign", *regions, output_height=7, output_width=7, sampling_ratio=2)


def _reductions() -> Cases:
    cube = normal(72, 80, 88)
    for kind in "Sum", "Max", "L2":
        for axis in range(3):
            yield f"reduce-{kind.lower()}-axis-{axis}", Node(f"Reduce{kind}", cube, given([axis]))

    last = given([1])
    yield "reduce-mean-planes", Node("ReduceMean", FEATURES, given([2, 3]))
    yield "reduce-sum-of-4", Node("ReduceSum", normal(80_000, 4), last)
    yield "reduce-sum-int64", Node("ReduceSum", COUNTS, last)
    yield "reduce-log-sum-exp", Node("ReduceLogSumExp", MATRIX, last)
    yield "reduce-prod", Node("ReduceProd", uniform(10_000, 24, low=0.8, high=1.2), last)
    for axis in range(2):
        yield f"cumsum-axis-{axis}", Node("CumSum", MATRIX, given(axis))


def _rankings() -> Cases:
    classes = normal(200, 1000)
    for name, x, count in [
        ("best", classes, 1),
        ("classes", classes, 5),
        ("tokens", normal(1, 150_000), 40),
        ("queries", normal(1, 27_000), 300),
        ("sort", normal(1, 30_000), 30_000),
    ]:
        yield f"top-k-{name}", Node("TopK", x, given([count]), outputs=2)

    boxes = _boxes(2500, 640).then(lambda rows: rows[None])
    scores = uniform(1, 20, 2500).then(lambda chances: chances**16)
    limits = given([100]), _floats(0.45), _floats(0.3)
    yield "arg-max-tokens", Node("ArgMax", LOGITS, axis=1)
    yield "arg-max-channels", Node("ArgMax", CLASS_MAP, axis=1)
    yield "non-max-suppression", Node("NonMaxSuppression", boxes, scores, *limits)


def _normalizations() -> Cases:
    per_channel, per_column = uniform(CHANNELS).constant, _weights(COLUMNS)
    yield "softmax-rows", Node("Softmax", MATRIX)
    yield "softmax-of-2", Node("Softmax", normal(80_000, 2))
    yield "softmax-channels", Node("Softmax", CLASS_MAP, axis=1)
    yield "log-softmax-tokens", Node("LogSoftmax", LOGITS)
    yield "layer-norm", Node("LayerNormalization", MATRIX, per_column, per_column)
    yield "instance-norm", Node("InstanceNormalization", FEATURES, per_channel, per_channel)
    yield "group-norm", Node("GroupNormalization", FEATURES, *[per_channel] * 2, num_groups=16)
    yield "batch-norm", Node("BatchNormalization", FEATURES, *[per_channel] * 4)
    yield "lp-norm", Node("LpNormalization", MATRIX)
    yield "lrn", Node("LRN", normal(1, 64, 32, 32), size=5)


def _functions() -> Cases:
    wide = uniform(ROWS, COLUMNS, low=-8, high=8)
    smooth = "Sin", "Cos", "Atan", "Exp", "Erf", "Tanh", "Softplus", "Elu", "Mish"
    for op in *smooth, "Floor", "Round", "Sign", "IsNaN":
        yield op.lower(), Node(op, wide)
    for op in "Log", "Sqrt":
        yield op.lower(), Node(op, POSITIVE)
    for exponent in 2, 3, 0.3:
        yield f"pow-{exponent}", Node("Pow", POSITIVE, given(exponent, np.float32))


def _arithmetic() -> Cases:
    for op in "Add", "Mul", "Div", "Mod", "Equal":
        yield f"{op.lower()}-int64", Node(op, integers(ROWS, COLUMNS, below=5000), COUNTS)
    for dtype in "float16", "float64":
        yield f"add-{dtype}", Node("Add", *[normal(ROWS, COLUMNS, dtype=dtype)] * 2)

    causal = truths(1, 1, 200, 200).then(lambda mask: np.tril(np.ones_like(mask)))
    yield "add-channels", Node("Add", FEATURES, normal(1, CHANNELS, 1, 1))
    yield "sub-colours", Node("Sub", normal(360, 480, 3), _floats(0.48, 0.46, 0.41))
    yield "sub-all-pairs", Node("Sub", normal(360, 1, 3), normal(1, 360, 3))
    yield "prelu", Node("PRelu", FEATURES, _weights(CHANNELS, 1, 1))
    yield "greater", Node("Greater", MATRIX, given(0.5, np.float32))
    yield "and", Node("And", MASK, MASK)
    yield "not", Node("Not", MASK)
    yield "where", Node("Where", MASK, MATRIX, MATRIX)
    yield "where-causal", Node("Where", causal, normal(1, 12, 200, 200), given(-100, np.float32))


def _conversions() -> Cases:
    levels, pixels = uniform(ROWS, COLUMNS, high=255), octets(ROWS, COLUMNS)
    for name, x, target in [
        ("float-float16", MATRIX, TensorProto.FLOAT16),
        ("float16-float", normal(ROWS, COLUMNS, dtype=np.float16), TensorProto.FLOAT),
        ("float-uint8", levels, TensorProto.UINT8),
        ("uint8-float", pixels, TensorProto.FLOAT),
        ("float-int64", levels, TensorProto.INT64),
        ("int64-float", COUNTS, TensorProto.FLOAT),
        ("int64-int32", COUNTS, TensorProto.INT32),
        ("int64-bool", integers(ROWS, COLUMNS, below=2), TensorProto.BOOL),
        ("bool-float", MASK, TensorProto.FLOAT),
    ]:
        yield f"cast-{name}", Node("Cast", x, to=target)

    grid = given(0.03, np.float32), given(120, np.uint8)
    yield "quantize", Node("QuantizeLinear", MATRIX, *grid)
    yield "quantize-dynamically", Node("DynamicQuantizeLinear", MATRIX, outputs=3)
    yield "dequantize", Node("DequantizeLinear", pixels, *grid)


def _products() -> Cases:
    small_integers = integers(160, 160, below=20, dtype=np.int32)
    doubles = normal(224, 224, dtype=np.float64)
    for name, left, right in [
        ("transforms", normal(8000, 4, 4), normal(8000, 4, 4)),
        ("rotations", normal(8000, 3, 3), normal(8000, 3, 1)),
        ("small-batches", normal(400, 16, 32), normal(400, 32, 16)),
        ("windows", normal(96, 49, 32), normal(96, 32, 49)),
        ("matrix-vector", normal(3000, 256), normal(256, 1)),
        ("vector-matrix", normal(1, 768), normal(768, 1024)),
        ("square", normal(320, 320), normal(320, 320)),
        ("one-output", normal(3000, 256), _weights(256, 1)),
        ("float64", doubles, doubles.constant),
        ("int32", small_integers, small_integers),
    ]:
        yield f"matmul-{name}", Node("MatMul", left, right)

    heads = normal(1, 160, 6, 64)
    yield "matmul-bytes", Node("MatMulInteger", octets(6, 160, 64), octets(6, 64, 160))
    yield "einsum-scores", Node("Einsum", heads, heads, equation="bihc,bjhc->bhij")
    yield "einsum-row-dots", Node("Einsum", MATRIX, MATRIX, equation="rc,rc->r")


def _convolutions() -> Cases:
    for name, x, shape, groups in [
        ("groups-of-4", FEATURES, (64, 4, 3, 3), 16),
        ("depthwise-7", FEATURES, (64, 1, 7, 7), 64),
        ("depth-multiplier", FEATURES, (128, 1, 3, 3), 64),
        ("to-3-channels", FEATURES, (3, 64, 3, 3), 1),
        ("one-channel", HEAT_MAP, (1, 1, 5, 5), 1),
    ]:
        pads = [shape[-1] // 2] * 4
        yield f"conv-{name}", Node("Conv", x, _weights(*shape), group=groups, pads=pads)
    yield "conv-run-time-weights", Node("Conv", normal(1, 96, 20, 20), normal(96, 96, 3, 3))

    coarse = normal(1, CHANNELS, 40, 40)
    for name, groups in ("dense", 1), ("depthwise", CHANNELS):
        weights = _weights(CHANNELS, CHANNELS // groups, 4, 4)
        node = Node("ConvTranspose", coarse, weights, group=groups, strides=[2, 2], pads=[1] * 4)
        yield f"conv-transpose-{name}", node

    spectra, basis = normal(1, 402, 120), _weights(402, 1, 400)
    yield "conv-transpose-overlap-add", Node("ConvTranspose", spectra, basis, strides=[100])


def _pools() -> Cases:
    two, three = [2, 2], [3, 3]
    yield "max-pool", Node("MaxPool", FEATURES, kernel_shape=three, strides=two, pads=[1] * 4)
    yield "max-pool-peaks", Node("MaxPool", HEAT_MAP, kernel_shape=[9, 9], pads=[4] * 4)
    yield "max-pool-signal", Node("MaxPool", normal(1, 80, 6000), kernel_shape=[3], strides=[3])
    yield "max-pool-indices", Node("MaxPool", FEATURES, outputs=2, kernel_shape=two, strides=two)
    yield "average-pool", Node("AveragePool", FEATURES, kernel_shape=two, strides=two)
    yield "global-average-pool", Node("GlobalAveragePool", FEATURES)
    yield "global-max-pool", Node("GlobalMaxPool", FEATURES)


def _spectra() -> Cases:
    window = given(np.hanning(512), np.float32)
    yield "stft", Node("STFT", normal(1, 32_000, 1), given(128), window, given(512))
    yield "dft", Node("DFT", normal(48, 1024, 1), None, given(1))


FAMILIES = [
    _transposes,
    _copies,
    _indexing,
    _sampling,
    _reductions,
    _rankings,
    _normalizations,
    _functions,
    _arithmetic,
    _conversions,
    _products,
    _convolutions,
    _pools,
    _spectra,
]
CASES = {name: node for family in FAMILIES for name, node in family()}

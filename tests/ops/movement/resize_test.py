"""Resize, and Upsample before it."""

import numpy as np
import pytest
from graphs import Graph
from movement import Case, check_cases, inferred_shape
from onnx.reference import ReferenceEvaluator
from onnx.reference.ops import op_resize

TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
NO_NUMBERS = np.zeros(0, np.float32)


def image_shape(g):
    return [g.between(1, 2), g.between(1, 3), g.between(4, 30), g.between(4, 30)]


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resize_matches_onnx_runtime(check, mode):
    def build(g):
        shape = image_shape(g)
        transform = g.pick(TRANSFORMS)
        if mode == "nearest" and g.opset < 13 and g.chance():
            transform = "tf_half_pixel_for_nn"
        attrs = {"mode": mode, "coordinate_transformation_mode": transform}
        if mode == "nearest":
            attrs["nearest_mode"] = g.pick(ROUNDINGS)
        if mode == "cubic":
            attrs |= {"cubic_coeff_a": g.pick([-0.75, -0.5]), "exclude_outside": g.between(0, 1)}

        unused = NO_NUMBERS if g.opset < 13 else None
        if g.chance():
            scales = [1, 1, *[g.pick([0.5, 0.6, 0.7, 1.3, 1.5, 2, 3]) for _ in range(2)]]
            operands = [g.operand(scales, np.float32)]
        else:
            operands = [unused, g.operand([*shape[:2], g.between(2, 60), g.between(2, 60)])]
        g.result(g.Resize(g.data(shape), unused, *operands, **attrs))

    check_cases(check, build, count=150, opsets=range(11, 24), dtypes=(np.float32,))


@pytest.mark.parametrize(
    ("transform", "roi", "expected"),
    [("align_corners", None, [0, 3, 6]), ("tf_crop_and_resize", [0.25, 0.75], [1.5, 3, 4.5])],
)
def test_a_fractional_size_still_reaches_the_far_corner(check, transform, roi, expected):
    g = Graph()
    x = g.input(np.arange(7, dtype=np.float32))
    g.output(g.Resize(x, roi, [0.5], mode="linear", coordinate_transformation_mode=transform))
    check(g, expected=[np.float32(expected)])


def test_old_opsets_match_onnx_runtime(check):
    def build(g):
        choices = [1.5, 2, 3] if g.opset < 10 else [0.5, 0.6, 1.5, 2, 3]
        scales = [1.0, 1.0, float(g.pick(choices)), float(g.pick(choices))]
        x, mode = g.data(image_shape(g)), g.pick(["nearest", "linear"])
        if g.opset < 9:
            g.result(g.Upsample(x, scales=scales, mode=mode))
        else:
            op = "Upsample" if g.opset == 9 else "Resize"
            g.result(g.node(op, x, g.operand(scales, np.float32), mode=mode))

    check_cases(check, build, opsets=(7, 9, 10, 10), dtypes=(np.float32,))


@pytest.fixture
def mended_reference(monkeypatch):
    """Keeps ONNX's evaluator from jumping a whole element just past a whole coordinate.

    It takes the weights from the coordinate, but the neighbours from that plus some padding, which
    rounds 7.000000000000001 to a whole number. half_pixel_symmetric makes such coordinates.

    It also aligns corners by the output's whole length, as later versions of ONNX do.
    """
    find_coordinates = op_resize._compute_x_ori

    def mended(transform, indices, scale, size, length, whole_length, roi):
        if transform in ("align_corners", "tf_crop_and_resize"):
            length = whole_length
        coordinates, is_extrapolated = find_coordinates(
            transform, indices, scale, size, length, whole_length, roi
        )
        return np.round(coordinates, 12), is_extrapolated

    monkeypatch.setattr(op_resize, "_compute_x_ori", mended)


@pytest.mark.usefixtures("mended_reference")
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_any_axes_and_every_option_match_the_reference(check, mode):
    """ONNX Runtime resizes only certain axes, so this goes by ONNX's own evaluator."""
    for seed in range(120):
        g = Case(seed, opsets=[19], dtypes=(np.float32, np.float64))
        shape = [g.between(3, 9) for _ in range(g.between(1, 4))]
        axes = g.axes(len(shape), g.between(1, len(shape)))
        transform = g.pick([*TRANSFORMS, "half_pixel_symmetric", "tf_crop_and_resize"])
        attrs = {
            "coordinate_transformation_mode": transform,
            "antialias": g.between(0, 1),
            "exclude_outside": g.between(0, 1),
        }

        roi = None
        if transform == "tf_crop_and_resize":
            axes = axes[:1]
            roi = g.operand(g.rng.uniform(-0.3, 1.3, 2), np.float32)
            attrs["extrapolation_value"] = 9.0
        if g.chance():
            operands = [g.operand([g.pick([0.75, 1, 1.25, 2.5]) for _ in axes], np.float32)]
        else:
            operands = [None, g.operand([g.between(4, 12) for _ in axes])]
            policies = ["stretch", "not_smaller", "not_larger"][: 3 if min(shape) > 4 else 2]
            attrs["keep_aspect_ratio_policy"] = g.pick(policies)

        g.result(g.Resize(g.data(shape), roi, *operands, mode=mode, axes=axes, **attrs))
        check.add(g, expected=ReferenceEvaluator(g.model()).run(None, g.feeds))
    check.run()


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_other_dtypes_are_rounded_and_kept_in_range(check, mode):
    for dtype in (np.uint8, np.int8, np.int32, np.float16):
        g = Graph(19)
        low, high = (0, 255) if dtype == np.uint8 else (-128, 127)
        x = g.input(g.rng.choice([low, 3, high], (5, 6)).astype(dtype))
        g.output(g.Resize(x, None, [2.0, 0.5], mode=mode))
        check.add(g, expected=ReferenceEvaluator(g.model()).run(None, g.feeds), rtol=1e-3)
    check.run()


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_large_images_in_either_layout_match_onnx_runtime(check, mode):
    for shape, scales in [((2, 5, 70, 90), (1, 1, 2, 1.5)), ((2, 70, 90, 5), (1, 0.5, 2, 1))]:
        g = Graph()
        check.add(g.output(g.Resize(g.input(g.random(*shape)), None, scales, mode=mode)), atol=1e-4)
    check.run()


def test_nearest_stays_exact_on_a_long_signal(check):
    g = Graph()
    data = g.random(2**22 + 99, dtype=np.uint8)
    sizes = [3 * data.size]
    attrs = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    g.output(g.Resize(g.input(data), None, None, sizes, **attrs))
    check.add(g, expected=[data.repeat(3)])
    check.run(configurations=[()])


def test_whole_and_dyadic_scales_give_formulas(check):
    g = Graph()
    x = g.input(g.random(1, 4, 6), ["batch", "height", "width"])
    y = g.Resize(g.Resize(x, None, [1.0, 4.0, 1.0]), None, [1.0, 0.25, 1.0])
    assert inferred_shape(check, g.output(y)) == ["batch", "height", "width"]


@pytest.mark.parametrize(
    ("operands", "attrs", "fragment"),
    [
        ([None, None], {}, "either scales or sizes"),
        ([[2.0, 2.0], [4, 4]], {}, "either scales or sizes"),
        ([[2.0]], {}, "1 scales for 2 axes"),
        ([[1.0, 0.0]], {}, "scale 0 is out of range"),
        ([[1.0, np.nan]], {}, "out of range"),
        ([None, [2, -1]], {}, "negative"),
        ([None, [2, 2]], {}, "axis 0 is empty"),
        ([[1.0, 1.0]], {"coordinate_transformation_mode": "tf_crop_and_resize"}, "needs a roi"),
    ],
)
def test_bad_operands_are_refused(check, operands, attrs, fragment):
    g = Graph()
    check.refuses(g.output(g.Resize(g.input(g.random(0, 3)), None, *operands, **attrs)), fragment)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_nearest_breaks_ties_as_onnx_runtime_does(check, rounding):
    for transform in TRANSFORMS:
        g = Graph()
        attrs = {"coordinate_transformation_mode": transform, "nearest_mode": rounding}
        ramps = [g.input(np.arange(size, dtype=np.float32)) for size in range(2, 24)]
        results = [g.Resize(x, None, None, [size], **attrs) for x in ramps for size in range(2, 40)]
        check.add(g.output(g.Concat(*results, axis=0)))
    check.run()


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [(2, 2), (0.5, 3)])
@pytest.mark.parametrize("planes", [2, 9])
def test_large_planes_are_resized_one_at_a_time(check, mode, scales, planes):
    g = Graph()
    x = g.input(g.random(1, planes, 80, 41))
    g.output(g.Resize(x, None, np.float32([1, 1, *scales]), mode=mode))
    check(g)

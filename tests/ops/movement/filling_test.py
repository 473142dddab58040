"""ConstantOfShape, Range and Pad."""

import numpy as np
import pytest
from graphs import Graph
from movement import DTYPES, Case, check_cases, inferred_shape
from onnx import numpy_helper


def test_constant_of_shape_matches_onnx_runtime(check):
    def build(g):
        value = numpy_helper.from_array(g.random(1, dtype=g.dtype))
        attrs = {"value": value} if g.chance(0.8) else {}
        shape = g.Shape(g.data(g.sizes())) if g.chance() else g.operand(g.sizes(0, 4))
        g.result(g.ConstantOfShape(shape, **attrs))

    check_cases(check, build, opsets=range(9, 24))


def test_range_matches_onnx_runtime(check):
    def build(g):
        unit = 0.3 if np.dtype(g.dtype).kind == "f" else 1
        numbers = [g.between(-40, 40), g.between(-90, 90), g.pick([-7, -2, -1, 1, 1, 3])]
        g.result(g.Range(*[g.operand(number * unit, g.dtype) for number in numbers]))

    dtypes = (np.float64, np.int16, np.int32, np.int64)
    check_cases(check, build, opsets=range(11, 24), dtypes=dtypes)


@pytest.mark.parametrize("limit", [0.3, 0.7, 1.0, 2.5])
def test_float32_range_has_as_many_elements_as_in_onnx_runtime(check, limit):
    g = Graph()
    check(g.output(g.Range(0.1, g.input(np.float32(limit)), 0.1)))


def test_range_and_fill_of_symbolic_sizes(check):
    g = Graph()
    past, seq = (g.Size(g.input(g.random(3), [name])) for name in ("past", "seq"))
    positions = g.Range(past, g.Add(past, seq), 1)
    g.output(g.ConstantOfShape(g.Shape(positions)), positions)
    g.output(g.Range(seq, 0, -2), g.Range(past, g.Add(past, 2), 1))
    g.output(g.Range(0.0, g.Cast(seq, to=1), 1.0), g.Range(0.5, g.Cast(seq, to=1), 1.0))

    assert inferred_shape(check, g) == ["seq"]
    check(g, also=[[g.random(0), g.random(100)], [g.random(5), g.random(0)]])


@pytest.mark.parametrize(
    ("numbers", "fragment"),
    [((0, 5, 0), "delta is 0"), ((0.0, 5.0, 0.0), "delta is 0"), ((0.0, np.inf, 1.0), "no end")],
)
def test_an_endless_range_is_refused(check, numbers, fragment):
    g = Graph()
    check.refuses(g.output(g.Range(*numbers)), fragment)


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
def test_pad_matches_numpy(check, mode):
    """Amounts may crop, or be many times the axis's size, which ONNX Runtime refuses."""
    for seed in range(60):
        g = Case(seed, opsets=range(19, 24), dtypes=(*DTYPES, np.int16))
        shape = g.sizes(1, 4, may_be_empty=False)
        axes = g.axes(len(shape), g.between(1, len(shape)))
        x = g.data(shape)

        amounts = np.zeros((len(shape), 2), np.int64)
        for axis in axes:
            lowest = -((shape[axis] - 1) // 2)
            amounts[axis] = [g.between(lowest, g.pick([0, 2, 19])) for _ in range(2)]

        value = g.random(dtype=g.dtype)
        pads = g.operand(amounts[axes].T.ravel())
        spelled = g.operand([g.spell(axis, len(shape)) for axis in axes])
        g.result(g.Pad(x, pads, g.operand(value, g.dtype), spelled, mode=mode))

        cuts = np.maximum(-amounts, 0)
        kept = g.feeds[x][tuple(slice(a, n - b) for (a, b), n in zip(cuts, shape, strict=True))]
        options = {"constant_values": value} if mode == "constant" else {}
        expected = np.pad(kept, np.maximum(amounts, 0), mode, **options)
        check.add(g, expected=[expected, np.array(expected.shape)])
    check.run()


def test_pad_matches_onnx_runtime_in_every_opset(check):
    def build(g):
        shape = [size + 3 for size in g.sizes(1, 4, may_be_empty=False)]
        pads = [g.between(-1, 1) for _ in shape * 2]
        mode = g.pick(["constant", "reflect", "edge"])
        if g.opset < 11:
            g.result(g.Pad(g.data(shape), pads=pads, mode=mode, value=1.5))
        else:
            g.result(g.Pad(g.data(shape), g.operand(pads), mode=mode))

    check_cases(check, build, dtypes=(np.float32, np.float64))


def test_pad_with_nothing_left_of_the_input_is_all_value(check):
    for size, pads in [(0, [1, 1]), (3, [-3, 2]), (3, [4, -5])]:
        g = Graph()
        g.output(g.Pad(g.input(g.random(size)), pads, 7.0))
        check.add(g, expected=[np.full(2, 7, np.float32)])
    check.run()


def test_large_pads_match_onnx_runtime(check):
    g = Graph()
    x = g.input(g.random(3, 150, 170))
    modes = ("constant", "reflect", "edge", "wrap")
    check(g.output(*[g.Pad(x, [0, 100, 3, 2, 1, 120], mode=mode) for mode in modes]))


@pytest.mark.parametrize(
    ("pads", "mode", "fragment"),
    [
        ([1], "constant", "1 pads"),
        ([-2, -2], "constant", "cut more off axis 0"),
        ([-3, 1], "edge", "no element"),
        ([2**63 - 1, 2**63 - 1], "constant", "overflow"),
    ],
)
def test_pad_refuses_bad_amounts(check, pads, mode, fragment):
    g = Graph()
    check.refuses(g.output(g.Pad(g.input(g.random(3)), g.input(pads), mode=mode)), fragment)

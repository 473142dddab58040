"""Concat, Split and Slice."""

import itertools

import numpy as np
import pytest
from graphs import Graph
from movement import check_cases, inferred_shape

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)


def resized(shape, axis, size):
    return [*shape[:axis], size, *shape[axis + 1 :]]


def test_concat_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes()
        axis = g.between(0, len(shape) - 1)
        pieces = [g.data(resized(shape, axis, g.between(0, 4))) for _ in range(g.between(1, 4))]
        pieces.append(g.pick(pieces))
        g.result(g.Concat(*pieces, axis=g.spell(axis, len(shape))))

    check_cases(check, build)


@pytest.mark.parametrize(("rows", "widths"), [(37, [1, 1]), (40_003, [1, 1]), (37, [2, 0])])
def test_concat_joins_single_columns(check, rows, widths):
    g = Graph()
    g.output(g.Concat(*[g.input(g.random(rows, width)) for width in widths], axis=1))
    check(g)


@pytest.mark.parametrize(("shape", "fragment"), [((2, 4), "along axis 1"), ((3,), "has rank 1")])
def test_concat_refuses_pieces_that_do_not_fit(check, shape, fragment):
    g = Graph()
    g.output(g.Concat(g.input(g.random(2, 3)), g.input(g.random(*shape)), axis=0))
    check.refuses(g, fragment)


def test_split_matches_onnx_runtime(check):
    def build(g):
        shape, count = g.sizes(may_be_empty=False), g.between(1, 4)
        axis = g.between(0, len(shape) - 1)
        attrs = {"axis": g.spell(axis, len(shape)), "outputs": [True] * count}
        operands = []

        sizes = [g.between(0, 4) for _ in range(count)]
        if g.chance():
            sizes = [g.between(2, 4)] * count
            if g.opset >= 18:
                attrs["num_outputs"] = count
                sizes[-1] -= g.between(0, 1)
        elif g.opset >= 13:
            operands = [g.operand(sizes)]
        else:
            attrs["split"] = sizes

        pieces = g.Split(g.data(resized(shape, axis, sum(sizes))), *operands, **attrs)
        g.result(*pieces[g.between(0, count - 1) :])

    check_cases(check, build, count=100)


def test_split_into_many_pieces_with_some_skipped(check):
    for axis in (0, 1):
        g = Graph()
        data = g.random(80, 80)
        wanted = [index % 3 != 0 for index in range(39)] + [True]
        g.output(*g.Split(g.input(data), g.input([2] * 40), axis=axis, outputs=wanted))
        check.add(g, expected=list(itertools.compress(np.split(data, 40, axis), wanted)))
    check.run()


@pytest.mark.parametrize(
    ("sizes", "fragment"),
    [(None, "do not add up"), ([2, 2], "do not add up"), ([6, -1], "negative"), ([5], "1 pieces")],
)
def test_split_refuses_sizes_that_do_not_fit(check, sizes, fragment):
    g = Graph(13)
    check.refuses(g.output(*g.Split(g.input(g.random(5)), sizes, outputs=2)), fragment)


def test_large_pieces_match_onnx_runtime(check):
    for axis in range(3):
        g = Graph()
        x = g.input(g.random(40, 50, 60))
        left, right = g.Split(x, axis=axis, num_outputs=2, outputs=2)
        check.add(g.output(g.Concat(right, g.Slice(x, [-1], [2], [axis], [-3]), left, axis=axis)))
    check.run()


def test_slice_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes()
        axes = g.axes(len(shape), g.between(1, len(shape)))
        starts = [g.pick([0, 1, -1, -2, 4, g.between(-7, 7)]) for _ in axes]
        steps = [g.pick([1, 1, 2, 3, -1, -2]) for _ in axes]
        ends = [g.pick([g.between(-7, 7), 1000 * step]) for step in steps]
        if g.opset < 10:
            g.result(g.Slice(g.data(shape), starts=starts, ends=ends, axes=axes))
            return

        dtype = g.pick([np.int32, np.int64])
        axes = [g.spell(axis, len(shape)) for axis in axes]
        optional = [g.operand(values, dtype) if g.chance(0.8) else None for values in (axes, steps)]
        g.result(
            g.Slice(g.data(shape), g.operand(starts, dtype), g.operand(ends, dtype), *optional)
        )

    check_cases(check, build, count=150)


@pytest.mark.parametrize("step", [1, 2, -1, -3, 2**40])
def test_slice_formulas_are_right_for_every_size(check, step):
    """Bounds are constants, or formulas of the axis's size or of another that cross zero."""
    g = Graph()
    x, other = g.input(g.random(4), ["n"]), g.input(g.random(2), ["m"])
    size, other_size = g.Shape(x), g.Shape(other)
    bounds = [[INT64_MIN], [-3], [-1], [0], [2], [INT64_MAX - 1], other_size]
    bounds += [g.Sub(size, [1]), g.Sub(size, [3]), g.Neg(other_size), g.Sub(other_size, [2])]

    slices = [g.Slice(x, *pair, [0], [step]) for pair in itertools.product(bounds, repeat=2)]
    g.output(g.Concat(*slices, axis=0), g.Concat(*map(g.Shape, slices), axis=0))
    check(g, also=[[g.random(n), g.random(m)] for n in range(6) for m in (0, 1, 3, 7)])


@pytest.mark.parametrize(
    ("start", "end", "step", "formula"),
    [
        (0, INT64_MAX, 1, "n"),
        (0, 2**31 - 1, 1, "n"),
        (-1, INT64_MIN, -1, "n"),
        (-1, INT64_MAX, -1, "n"),
        (-1, 2**31 - 1, -1, "n"),
        (1, INT64_MAX, 1, "max(n - 1, 0)"),
        (0, -2, 1, "max(n - 2, 0)"),
        (0, 5, 1, "min(n, 5)"),
        (-5, INT64_MAX, 1, "min(n, 5)"),
    ],
)
def test_common_slices_have_simple_formulas(check, start, end, step, formula):
    g = Graph()
    g.output(g.Slice(g.input(g.random(4), ["n"]), [start], [end], [0], [step]))
    assert inferred_shape(check, g) == [formula]


@pytest.mark.parametrize(
    ("dtype", "end"), [("i4", 2**31 - 1), ("i8", 2**31 - 1), ("i8", INT64_MAX)]
)
def test_a_reversing_slice_to_the_largest_integer_reaches_the_front(check, dtype, end):
    g = Graph()
    data = g.random(5)
    x = g.input(data, ["n"])
    for make in (g.constant, g.input):
        for start, step in [(-1, -1), (3, -2)]:
            g.output(g.Slice(x, *(make(np.array([n], dtype)) for n in (start, end, 0, step))))
    check(g, expected=[data[::-1], data[3::-2]] * 2)


def test_extreme_steps_take_one_element(check):
    g = Graph()
    data = g.random(4, 3)
    x = g.input(data, ["n", 3])
    g.output(g.Slice(x, [1], [9], [0], [INT64_MAX]), g.Slice(x, [2], [-9], [0], [INT64_MIN]))
    check(g, expected=[data[1:2], data[2:3]])


@pytest.mark.parametrize(
    ("operands", "fragment"),
    [
        ([[0], [1], [0], [0]], "step along axis 0 is 0"),
        ([[0, 0], [1]], "differ in length"),
        ([[0, 0], [1, 1], [1, -1]], "given twice"),
    ],
)
def test_slice_refuses_bad_operands(check, operands, fragment):
    g = Graph()
    check.refuses(g.output(g.Slice(g.input(g.random(2, 3)), *operands)), fragment)


def test_long_caches_are_extended_on_threads(check):
    for heads in (1, 3):
        g = Graph()
        cache, piece = (g.input(g.random(1, heads, length, 61)) for length in (701, 1))
        check.add(g.output(g.Concat(cache, piece, axis=2)))
    check.run()

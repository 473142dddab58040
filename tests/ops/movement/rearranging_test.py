"""Transpose, Expand, Tile, Trilu, DepthToSpace and SpaceToDepth."""

import itertools

import numpy as np
import pytest
from graphs import Graph
from movement import check_cases


def test_transpose_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(1, 7)
        attrs = {"perm": g.axes(len(shape), len(shape))} if g.chance(0.8) else {}
        g.result(g.Transpose(g.data(shape), **attrs))

    check_cases(check, build)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
def test_transposes_of_many_tiles_match_numpy(check, dtype):
    for shape, perm in itertools.product(
        [(3, 131, 203), (70, 7, 129), (67, 300, 2)], itertools.permutations(range(3))
    ):
        g = Graph()
        data = g.rng.integers(0, 127, shape).astype(dtype)
        check.add(g.output(g.Transpose(g.input(data), perm=perm)), [data.transpose(perm)])
    check.run()


def test_transpose_keeps_integers_that_look_like_nans(check):
    g = Graph()
    data = np.arange(0x7F800001, 0x7F800001 + 19 * 21, dtype=np.int32).reshape(19, 21)
    check(g.output(g.Transpose(g.input(data))), expected=[data.T], rtol=0, atol=0)


@pytest.mark.parametrize(
    ("perm", "fragment"),
    [([0], "perm has 1 axes"), ([1, 1], "given twice"), ([0, 2], "outside"), ([0, -1], "negative")],
)
def test_transpose_refuses_what_is_no_permutation(check, perm, fragment):
    g = Graph()
    check.refuses(g.output(g.Transpose(g.input(g.random(2, 3)), perm=perm)), fragment)


def test_expand_matches_onnx_runtime(check):
    def build(g):
        full = g.sizes(1, 5)

        def part():
            return [1 if g.chance(0.4) else size for size in full[g.between(0, len(full)) :]]

        g.result(g.Expand(g.data(part()), g.operand(part())))

    check_cases(check, build, opsets=range(8, 24))


def test_tile_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(1, 4)
        repeats = [0 if g.chance(0.05) else g.between(1, 3) for _ in shape]
        g.result(g.Tile(g.data(shape), g.operand(repeats)))

    check_cases(check, build, dtypes=(np.float32, np.int64, np.uint8, np.bool_))


def test_large_repeats_match_onnx_runtime(check):
    g = Graph()
    x = g.input(g.random(50, 1, 30))
    check(g.output(g.Expand(x, [2, 50, 40, 30]), g.Tile(x, [3, 7, 5]), g.Tile(x, [1, 1, 1])))


@pytest.mark.parametrize(
    ("op", "operand", "fragment"),
    [
        ("Expand", [2, 4], "broadcast"),
        ("Expand", [-1, 3], "negative"),
        ("Tile", [2], "1 repeats"),
        ("Tile", [2**62, 1], "overflow"),
    ],
)
def test_bad_repeats_are_refused(check, op, operand, fragment):
    g = Graph()
    check.refuses(g.output(g.node(op, g.input(g.random(2, 3)), operand)), fragment)


def test_trilu_matches_onnx_runtime(check):
    def build(g):
        diagonal = g.operand(g.between(-6, 6)) if g.chance(0.8) else None
        g.result(g.Trilu(g.data(g.sizes(2, 4)), diagonal, upper=g.between(0, 1)))

    check_cases(check, build, opsets=range(14, 24), dtypes=(np.float32, np.int64, np.bool_))


def test_trilu_takes_extreme_diagonals(check):
    g = Graph()
    data = g.random(3, 200, 100)
    x = g.input(data)
    g.output(g.Trilu(x, -(2**63)), g.Trilu(x, 2**63 - 1, upper=0), g.Trilu(x, 3))
    check(g, expected=[data, data, np.triu(data, 3)])


def test_depth_to_space_and_back_match_onnx_runtime(check):
    def build(g):
        block = g.between(1, 3)
        batch, channels, height, width = g.sizes(4, 4, may_be_empty=False)
        attrs = {"mode": g.pick(["DCR", "CRD"])} if g.opset >= 11 else {}
        x = g.data([batch, channels * block**2, height, width])
        spread = g.DepthToSpace(x, blocksize=block, **attrs)
        g.result(spread, g.SpaceToDepth(spread, blocksize=block))

    check_cases(check, build, count=30, dtypes=(np.float32,))


@pytest.mark.parametrize("op", ["DepthToSpace", "SpaceToDepth"])
def test_blocks_must_divide_the_image(check, op):
    g = Graph()
    g.output(g.node(op, g.input(g.random(1, 6, 4, 3)), blocksize=2))
    check.refuses(g, "not a multiple")

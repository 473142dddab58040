"""TopK, NonZero, Compress, Unique and NonMaxSuppression."""

import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, edge_values, strings
from seeded import SeededGraph
from streams import check_stream


def test_top_k_takes_the_best_and_the_earlier_of_equals(check):
    for seed in range(80):
        g = SeededGraph((9, 10, 11, 24)[seed % 4], seed)
        shape = g.sizes(g.pick(1, 2, 3), 1, 6)
        axis = int(g.rng.integers(-len(shape), len(shape)))
        shape[axis] *= g.pick(1, 400)
        x = g.symbolic(
            g.random(
                *shape, dtype=g.pick(np.int32, np.int64, np.float64) if g.opset > 10 else np.float32
            )
        )
        k = int(g.rng.integers(1, shape[axis] + 1))

        attrs = {"largest": g.pick(0, 1)} if g.opset > 10 else {}
        operands, attrs = ([x], {"k": k}) if g.opset == 9 else ([x, g.operand([k])], attrs)
        check.add(g.output(*g.TopK(*operands, axis=axis, outputs=2, **attrs)), rtol=0, atol=0)
    check.run()


def test_top_k_orders_the_extremes_of_every_dtype(check):
    for dtype in FLOATS + INTEGERS:
        x = edge_values(dtype)
        for k in (0, 3, len(x)):
            g = SeededGraph()
            g.output(*g.TopK(g.input(x), [k], largest=0, outputs=2))
            order = np.argsort(x, kind="stable")[:k]
            check.add(g, expected=[x[order], order], rtol=0, atol=0)
    check.run()


def test_top_k_finds_what_stands_out_late_in_a_long_row(check):
    x = np.zeros(200, np.float32)
    x[[90, 100, 130, 150, 170, 199]] = [1e-42, np.nan, -1e-42, np.inf, -0.0, -5]
    for largest, order in (1, [100, 150, 90, 0]), (0, [199, 130, 0, 1]):
        g = SeededGraph()
        g.output(*g.TopK(g.input(x), [4], largest=largest, outputs=2))
        check.add(g, expected=[x[order], np.array(order)], rtol=0, atol=0)
    check.run()


def test_top_k_streams_across_channels(shell):
    g = SeededGraph()
    g.output(*g.TopK(g.input(g.random(2, 9, 30), [2, 9, "time"]), [3], axis=1, outputs=2))
    check_stream(shell, g)


def test_non_zero_and_compress_follow_the_data(check):
    for seed in range(80):
        g = SeededGraph(seed=seed)
        shape = g.sizes(g.pick(1, 2, 3, 4), g.pick(0, 1, 1))
        x = g.random(*shape, dtype=g.pick(bool, *FLOATS, *INTEGERS)) * g.random(*shape, dtype=bool)
        axis = g.pick(None, 0, -1)
        condition = g.random(g.sizes(1, 0, x.size if axis is None else shape[axis])[0], dtype=bool)

        name = g.operand(x)
        g.output(g.Neg(g.NonZero(name)), g.Compress(name, g.operand(condition), axis=axis))
        check.add(
            g, expected=[-np.array(np.nonzero(x)), np.compress(condition, x, axis)], rtol=0, atol=0
        )
    check.run()


def test_strings_are_selected_too(check):
    g = SeededGraph()
    words = g.input(strings(["b", "", "ab", "b"]))
    g.output(g.NonZero(words), g.Compress(words, [False, True, True]), g.Unique(words))
    check(g, expected=[np.int64([[0, 2, 3]]), strings(["", "ab"]), strings(["", "ab", "b"])])


def test_unique_finds_distinct_elements_and_slices(check):
    for seed in range(100):
        g = SeededGraph(seed=seed)
        x = g.rng.integers(-1, g.pick(1, 20), g.sizes(g.pick(1, 2, 3), 1, 7))
        x = g.operand(x.astype(g.pick(np.float32, np.int8, np.int64)))
        wanted = [True, *g.random(3, dtype=bool)]
        g.output(*g.Unique(x, axis=g.pick(None, 0, -1), sorted=g.pick(0, 1), outputs=wanted))
        check.add(g)

    g = SeededGraph()
    g.output(*g.Unique(g.input(g.random(0, 2)), outputs=4))
    check.add(g, expected=[g.random(0)] + [np.zeros(0, np.int64)] * 3)
    check.run()


def test_suppression_keeps_the_best_boxes_that_stand_apart(check):
    for seed in range(100):
        g = SeededGraph(seed=seed)
        batch, classes = g.sizes(2, 1, 3)
        count = g.pick(0, 1, 7, 60, 1500)
        centered = g.pick(0, 1)
        boxes = g.random(batch, count, 4)
        scores = g.random(batch, classes, count).round(1)
        limits = [
            np.int64([g.pick(0, 3, 50, 2**62)]),
            np.float32([g.pick(0, 0.3, 0.7, 1)]),
            np.float32([0.2]),
        ]

        operands = [abs(boxes) if centered else boxes, scores, *limits[: g.pick(0, 1, 2, 3, 3)]]
        check.add(
            g.output(g.NonMaxSuppression(*map(g.operand, operands), center_point_box=centered))
        )
    check.run()


@pytest.mark.parametrize(
    ("op", "operands", "fragment"),
    [
        ("TopK", [np.ones(3), [4]], "k is more than"),
        ("TopK", [np.ones(3), [-1]], "k is negative"),
        (
            "NonMaxSuppression",
            [np.ones((1, 2, 4), "f"), np.ones((1, 1, 3), "f")],
            "the boxes must be",
        ),
        (
            "NonMaxSuppression",
            [np.ones((1, 2, 4), "f"), np.ones((1, 1, 2), "f"), [1], np.float32([2])],
            "from 0 to 1",
        ),
    ],
)
def test_bad_operands_are_refused(check, op, operands, fragment):
    g = SeededGraph()
    check.refuses(g.output(g.node(op, *map(g.input, operands))), fragment)


def test_a_box_is_tested_against_dozens_of_kept_ones(check):
    g = SeededGraph()
    corners = 20 * g.rng.random((1, 300, 2), np.float32) - 10
    boxes = np.concatenate([corners, corners + 1 + 3 * g.rng.random((1, 300, 2), np.float32)], 2)
    scores = g.input(g.random(1, 2, 300))
    g.output(g.NonMaxSuppression(g.input(boxes), scores, np.int64([90]), np.float32([0.2])))
    check(g)

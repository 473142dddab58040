"""Masks that are proved causal or banded, and masks that only look so."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto, numpy_helper

LOWEST = np.finfo(np.float32).min
TOKENS = 21


def length(g, x):
    return g.Gather(g.Shape(x), 2)


def positions(g, q, k):
    """Those of the queries as a column, and of the keys as a row."""
    keys = length(g, k)
    rows = g.Range(g.Sub(keys, length(g, q)), keys, 1)
    return g.Unsqueeze(rows, [1]), g.Range(0, keys, 1)


def compared(op, offset=0):
    def mask(g, q, k):
        rows, columns = positions(g, q, k)
        return g.node(op, columns, g.Add(rows, offset))

    return mask


def banded(join):
    def mask(g, q, k):
        rows, columns = positions(g, q, k)
        age = g.Sub(rows, columns)
        return g.node(join, g.GreaterOrEqual(age, 0), g.Not(g.Greater(age, 4)))

    return mask


def triangle(diagonal, fill=-np.inf):
    def mask(g, q, k):
        shape = g.Concat(g.Shape(q, start=2, end=3), g.Shape(k, start=2, end=3), axis=0)
        full = g.ConstantOfShape(shape, value=numpy_helper.from_array(np.float32([fill])))
        return g.Trilu(full, g.Add(g.Sub(length(g, k), length(g, q)), diagonal))

    return mask


def buffer(matrix):
    def mask(g, q, k):
        end = g.Shape(k, start=2, end=3)
        return g.Slice(matrix[None, None], [0, 0], g.Concat(end, end, axis=0), [2, 3])

    return mask


def packed(step):
    """Transformers looks for sequences that were packed into one row, where positions jump."""

    def mask(g, q, k):
        ids = g.Unsqueeze(g.Range(0, length(g, q), 1), [0])
        padded = g.Concat(g.Sub(g.Slice(ids, [0], [1], [1]), step), ids, axis=1)
        steps = g.Sub(g.Slice(padded, [1], [2**62], [1]), g.Slice(padded, [0], [-1], [1]))
        groups = g.CumSum(g.Cast(g.Not(g.Equal(steps, 1)), to=TensorProto.INT64), -1)
        column = g.Unsqueeze(g.Transpose(ids), [2])
        rows = g.GatherND(ids, g.Concat(g.Mul(column, 0), column, axis=2))
        return g.And(g.LessOrEqual(ids, rows), g.Equal(groups, g.Transpose(groups)))

    return mask


def scaled_complement(g, q, k):
    shown = g.Cast(compared("LessOrEqual")(g, q, k), to=TensorProto.FLOAT)
    return g.Mul(g.Sub(1.0, shown), -1e9)


def attention(make_mask, use, has_past=False):
    g = Graph()
    q, k, v = (g.input(g.random(2, 2, TOKENS, 4), ["batch", 2, "tokens", 4]) for _ in range(3))
    if has_past:
        past = g.input(g.random(2, 2, 7, 4), ["batch", 2, "past", 4])
        k, v = g.Concat(past, k, axis=2), g.Concat(past, v, axis=2)

    scores = g.MatMul(q, g.Transpose(k, perm=[0, 1, 3, 2]))
    mask = make_mask(g, q, k)
    masked = {
        "add": lambda: g.Add(scores, mask),
        "select": lambda: g.Add(scores, g.Where(mask, 0.0, LOWEST)),
        "keep": lambda: g.Where(mask, scores, -np.inf),
        "fill": lambda: g.Where(mask, LOWEST, scores),
        "soften": lambda: g.Where(mask, scores, -1e4),
        "dampen": lambda: g.Where(mask, scores, -5.0),
    }[use]()
    return g.output(g.MatMul(g.Softmax(masked), v))


def lower(diagonal):
    return np.tri(32, k=diagonal, dtype=bool)


def work_on_the_mask(check, graph):
    ops = check.info(graph)["optimized_ops"]
    assert ops.pop("Attention") == 1
    return ops.keys() - {"Concat"}


@pytest.mark.parametrize(
    ("make_mask", "use", "has_past"),
    [
        (compared("LessOrEqual"), "select", False),
        (compared("LessOrEqual"), "keep", True),
        (compared("Less", 1), "keep", False),
        (compared("Greater"), "fill", True),
        (compared("Greater", -3), "keep", True),
        (banded("And"), "select", True),
        (triangle(1), "add", False),
        (triangle(1, LOWEST), "add", True),
        (buffer(lower(0)), "keep", False),
        (buffer(lower(0) & ~lower(-6)), "keep", False),
        (buffer(np.where(lower(0), np.float32(0), LOWEST)), "add", False),
        (packed(1), "select", False),
        (scaled_complement, "add", False),
    ],
)
def test_a_proved_mask_is_never_computed(check, make_mask, use, has_past):
    g = attention(make_mask, use, has_past)
    assert not work_on_the_mask(check, g)
    check(g, also=[[array[:, :, :1] for array in g.feeds.values()]])


@pytest.mark.parametrize(
    ("make_mask", "use"),
    [
        (compared("Less"), "select"),
        (compared("LessOrEqual", 1), "select"),
        (compared("LessOrEqual"), "fill"),
        (compared("LessOrEqual"), "dampen"),
        (banded("Xor"), "select"),
        (banded("And"), "fill"),
        (triangle(2), "add"),
        (triangle(1, -3.0), "add"),
        (buffer(lower(0) ^ (np.arange(32 * 32).reshape(32, 32) == 100)), "keep"),
        (packed(2), "select"),
    ],
)
def test_any_other_mask_is_kept(check, make_mask, use):
    g = attention(make_mask, use)
    assert work_on_the_mask(check, g)
    check(g)


@pytest.mark.parametrize("size", [1, 300])
@pytest.mark.parametrize(
    ("make_mask", "use"),
    [
        (triangle(1, -1e4), "add"),
        (compared("LessOrEqual"), "soften"),
        (banded("And"), "soften"),
        (buffer(np.where(lower(0) & ~lower(-6), np.float32(0), np.float32(-1e4))), "add"),
    ],
)
def test_a_finite_fill_hides_keys_only_while_the_scores_cannot_reach_it(
    check, make_mask, use, size
):
    """Whole numbers keep such large scores exact."""
    g = attention(make_mask, use)
    queries, keys, values = g.feeds.values()
    assert not work_on_the_mask(check, g)
    check(g, also=[[np.round(queries * size), np.round(keys * size), values]])

"""Rules that turn work for each token into a row of a table."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto as Type

TOKENS = np.array([[0, 4, 2], [-1, 5, -6], [2**31 - 1, -(2**31), 3]])


def one_hot_product(g, classes=range(5), dtype=np.int64, table=None):
    tokens = g.input(TOKENS.astype(dtype)[..., None], shape=["batch", "time", 1])
    one_hot = g.Cast(g.Equal(tokens, np.array(classes, dtype)), to=Type.FLOAT)
    return g.MatMul(one_hot, g.random(5, 7) if table is None else table)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_one_hot_product_gives_zeros_for_what_is_no_class(check, dtype):
    g = Graph()
    g.output(one_hot_product(g, dtype=dtype))
    check.fires(g, "one-hot-product-to-gather", {"Clip": 1, "Gather": 1})


@pytest.mark.parametrize(
    "difference",
    [
        {"classes": [1, 2, 3, 4, 5]},
        {"classes": [0, 1, 2, 2, 4]},
        {"dtype": np.float32},
        {"table": np.array([[1], [np.inf], [3], [4], [5]], np.float32)},
    ],
)
def test_other_products_stay(check, difference):
    g = Graph()
    g.output(one_hot_product(g, **difference))
    assert check.info(g)["optimized_ops"]["MatMul"] == 1
    check(g)


def test_a_bias_and_an_activation_reach_the_row_of_zeros_too(check):
    g = Graph()
    g.output(g.Gelu(g.Add(g.random(1, 1, 7), one_hot_product(g))))
    check.fires(g, "elementwise-into-table", {"Clip": 1, "Gather": 1})


AFTER_GATHER = {
    "scale": (lambda g, rows: g.Mul(rows, 3.0), {}),
    "row": (lambda g, rows: g.Div(rows, g.random(3)), {}),
    "clip": (lambda g, rows: g.Clip(rows, 0.5), {}),
    "column": (lambda g, rows: g.Add(rows, g.random(3, 1)), {"Add": 1}),
    "second operand": (lambda g, rows: g.Sub(g.random(3), rows), {"Sub": 1}),
    "second reader": (lambda g, rows: g.Concat(g.Exp(rows), rows, axis=1), {"Exp": 1, "Concat": 1}),
}


@pytest.mark.parametrize("name", AFTER_GATHER)
def test_only_what_treats_all_rows_alike_goes_into_the_table(check, name):
    build, left = AFTER_GATHER[name]
    g = Graph()
    g.output(build(g, g.Gather(g.random(5, 3), g.input([4, -2, 0]))))
    check.optimizes(g, {"Gather": 1, **left})


def test_columns_are_not_rows(check):
    g = Graph()
    g.output(g.Add(g.Gather(g.random(3, 3), g.input([2, 0, 0]), axis=1), g.random(3)))
    check.optimizes(g, {"Gather": 1, "Add": 1})


@pytest.mark.parametrize(("rows", "firings"), [(5, 1), (8, 0)])
def test_queries_meet_each_row_of_a_short_table_once(check, rows, firings):
    g = Graph()
    distances = g.input(g.rng.integers(-rows, rows, (6, 7)))
    picked = g.Transpose(g.Gather(g.random(rows, 4), distances), perm=[0, 2, 1])
    g.output(g.Mul(g.MatMul(g.input(g.random(6, 3, 4)), picked), 0.5))
    assert check.info(g)["rules"]["product-before-gather"] == firings
    check(g)

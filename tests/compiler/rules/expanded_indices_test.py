"""Gathers and scatters whose indices are the same along each row."""

import numpy as np
import pytest
from graphs import Graph

PLACES = np.array([3, 0, -1, 3, 1, 0])


def expanded(g, own_shape, shape, dtype=np.int64):
    return g.Expand(g.input(PLACES.astype(dtype).reshape(own_shape)), shape)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_gather_takes_whole_rows(check, dtype):
    g = Graph()
    indices = expanded(g, [1, 6, 1], [2, 6, 3], dtype)
    g.output(g.GatherElements(g.input(g.random(2, 5, 3)), indices, axis=-2))
    check.fires(g, "gather-whole-rows", {"Gather": 1})


@pytest.mark.parametrize("reduction", ["add", "mul", "max"])
def test_a_scatter_updates_whole_rows(check, reduction):
    g = Graph()
    data, updates = g.input(g.random(5, 2, 3)), g.input(g.random(6, 2, 3))
    g.output(
        g.ScatterElements(data, expanded(g, [6, 1, 1], [6, 2, 3]), updates, reduction=reduction)
    )
    check.fires(g, "scatter-whole-rows", {"ScatterND": 1})


@pytest.mark.parametrize(
    ("own_shape", "shape"),
    [([6, 1], [6, 2]), ([1, 6], [4, 6]), ([6], [4, 6])],
    ids=["part of each row", "varying along the rows", "of a lower rank"],
)
def test_other_indices_stay_one_for_each_element(check, own_shape, shape):
    g = Graph()
    g.output(g.GatherElements(g.input(g.random(5, 6)), expanded(g, own_shape, shape)))
    assert check.info(g)["optimized_ops"]["GatherElements"] == 1
    check(g)

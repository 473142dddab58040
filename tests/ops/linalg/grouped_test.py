"""GroupedMatMul, against ONNX's reference code."""

import numpy as np
import pytest
from oracle import specified
from seeded import SeededGraph
from streams import check_stream


def test_each_row_meets_the_matrices_that_it_selects(check):
    for seed in range(80):
        g = SeededGraph(29, seed)
        dtype, flips = g.pick(np.float32, np.float32, np.float64), g.pick(0, 1)
        rows, inner, columns = g.pick(0, 1, 5, 200), g.pick(0, 3, 40), g.pick(1, 7, 50)
        groups, selections = g.sizes(2)
        operands = [
            g.random(rows, inner, dtype=dtype),
            g.random(groups, *([columns, inner] if flips else [inner, columns]), dtype=dtype),
            g.rng.integers(0, groups, (rows, selections), g.pick(np.int32, np.int64)),
            g.random(groups, columns, dtype=dtype),
        ]
        g.output(g.GroupedMatMul(*map(g.operand, operands[: g.pick(3, 4)]), transB=flips))
        check.add(g, expected=specified(g))
    check.run()


@pytest.mark.parametrize("group", [-1, 3])
def test_a_group_that_the_weights_lack_is_refused(check, group):
    g = SeededGraph(29)
    g.output(g.GroupedMatMul(g.random(1, 2), g.random(3, 2, 2), g.input([[group]])))
    check.refuses(g, f"the group {group} is outside the 3")


def test_routed_tokens_stream(shell):
    g = SeededGraph(29)
    x = g.input(g.random(40, 6), ["time", 6])
    _, chosen = g.TopK(g.MatMul(x, g.random(6, 4)), [2], outputs=2)
    g.output(g.GroupedMatMul(x, g.random(4, 6, 20), chosen, g.random(4, 20)))
    check_stream(shell, g, expected=specified(g))

"""CumSum and CumProd."""

import itertools

import numpy as np
import pytest
from graphs import FLOATS, Graph
from seeded import SeededGraph
from streams import check_stream


def accumulated(function, x, axis, exclusive, reverse):
    x = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    start = np.full((1, *x.shape[1:]), function.identity, x.dtype)
    totals = function.accumulate(np.concatenate([start, x]), dtype=x.dtype)
    totals = totals[:-1] if exclusive else totals[1:]
    return np.moveaxis(totals[:: -1 if reverse else 1], 0, axis)


@pytest.mark.parametrize("dtype", [*FLOATS, np.int32, np.int64, np.uint32, np.uint64])
def test_totals_are_built_in_order_along_any_axis(check, dtype):
    for shape in [(7,), (3, 0), (4, 5, 70), (300, 3)]:
        g = Graph(opset=26)
        x = g.random(*shape, dtype=dtype)
        name = g.input(x)
        wide = x.astype(np.float32) if dtype == np.float16 else x

        expected = []
        for axis, exclusive, reverse in itertools.product(range(-1, len(shape)), (0, 1), (0, 1)):
            for op, function in [("CumSum", np.add), ("CumProd", np.multiply)]:
                g.output(g.node(op, name, axis, exclusive=exclusive, reverse=reverse))
                expected.append(accumulated(function, wide, axis, exclusive, reverse).astype(dtype))
        check.add(g, expected=expected, rtol=0, atol=1e-37)
    check.run()


def test_the_axis_may_be_an_input(check):
    g = Graph()
    x = g.random(3, 4)
    g.output(g.CumSum(g.input(x), g.input(np.int32(0))))
    check(g, also=[[x, np.array(-1, np.int32)]])


def test_an_axis_outside_the_tensor_is_refused(check):
    g = Graph()
    g.output(g.CumSum(g.input(g.random(3, 4)), g.input(np.int64(2))))
    check.refuses(g, "axis 2 is outside")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_logarithms_accumulate_without_overflow(check):
    for seed in range(40):
        g = SeededGraph(29, seed)
        shape = g.sizes(g.pick(1, 2, 3), 0, 9)
        x = g.pick(1, 500) * g.random(*shape, dtype=g.pick(np.float32, np.float64))
        x[g.rng.random(shape) < 0.1] = g.pick(-np.inf, np.inf, np.nan)

        axis = g.pick(*range(-len(shape), len(shape)))
        g.output(g.LogCumSumExp(g.operand(x), axis=axis))
        check.add(g, expected=[np.logaddexp.accumulate(x, axis)])
    check.run()


@pytest.mark.parametrize("axis", [0, 1])
def test_accumulated_logarithms_stream(shell, axis):
    g = SeededGraph(29)
    x = g.random(50, 3)
    g.output(g.LogCumSumExp(g.input(x, ["time", 3]), axis=axis))
    check_stream(shell, g, expected=[np.logaddexp.accumulate(x, axis)])

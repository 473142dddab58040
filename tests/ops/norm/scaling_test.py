"""LRN, LpNormalization and MeanVarianceNormalization."""

import numpy as np
from seeded import SeededGraph
from streams import check_stream


def test_lrn_divides_by_the_channels_nearby(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        x = g.random(*g.sizes(g.pick(2, 3, 4), 0, 9), dtype=g.pick(np.float32, np.float64))
        size, beta = g.pick(1, 2, 3, 4, 5, 30), g.pick(0.5, 0.75)
        g.output(g.LRN(g.operand(x), size=size, alpha=0.5, beta=beta, bias=2.0))

        apart = np.arange(x.shape[1]) - np.arange(x.shape[1])[:, None]
        near = (apart >= -((size - 1) // 2)) & (apart <= size // 2)
        squares = np.einsum("cd,nd...->nc...", near, x * x)
        check.add(g, expected=[x / (2 + 0.5 / size * squares) ** beta])
    check.run()


def test_sequences_get_a_norm_of_one_unless_they_are_zeros(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        x = g.random(*g.sizes(3, 1, g.pick(2, 30)), dtype=g.pick(np.float32, np.float64)).round()
        check.add(g.output(g.LpNormalization(g.operand(x), axis=g.pick(0, 1, -1), p=g.pick(1, 2))))
    check.run()


def test_any_axes_are_standardized(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        x = g.random(*g.sizes(4), dtype=np.float64) + g.pick(0, 1000)
        axes = g.pick(None, [1], [-1, 0], [0, 1, 2, 3])
        g.output(g.MeanVarianceNormalization(g.operand(x), axes=axes))

        over = {"axis": tuple(axes or (0, 2, 3)), "keepdims": True}
        check.add(g, expected=[(x - x.mean(**over)) / (x.std(**over) + 1e-9)])
    check.run()


def test_they_stream_along_an_axis_that_they_leave_alone(shell):
    g = SeededGraph()
    x = g.LRN(g.input(g.random(1, 6, 3, 30), [1, 6, 3, "time"]), size=3)
    check_stream(
        shell, g.output(g.MeanVarianceNormalization(g.LpNormalization(x, axis=1), axes=[1, 2]))
    )


def test_a_norm_holds_where_squares_would_leave_the_range_of_a_float(check):
    scales = np.float32([1, 1e-30, 1e30, 0, 1e-12, 3])[:, None]
    for axis in 0, 1:
        g = SeededGraph()
        x = np.moveaxis(g.random(6, 21) * scales, 1, axis)
        norms = np.linalg.norm(x.astype(np.float64), axis=axis, keepdims=True)
        g.output(g.LpNormalization(g.Neg(g.input(-x)), axis=axis))
        check.add(g, expected=[np.float32(x / np.where(norms > 0, norms, 1))])
    check.run()

"""Det."""

import numpy as np
from seeded import SeededGraph


def test_determinants_match_lapack(check):
    for seed in range(40):
        g = SeededGraph(22, seed)
        order = g.pick(0, 1, 2, 3, 20)
        x = g.random(
            *g.sizes(g.pick(0, 1, 2), 0), order, order, dtype=g.pick(np.float32, np.float64)
        )
        x = g.pick(x, x.round())
        g.output(g.Det(g.operand(x)))
        check.add(g, expected=[np.linalg.det(x.astype(np.float64)).astype(x.dtype)])
    check.run()


def test_a_matrix_that_is_not_square_is_refused(check):
    g = SeededGraph()
    check.refuses(g.output(g.Det(g.input(g.random(2, 3)))), "square matrices")

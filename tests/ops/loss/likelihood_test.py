"""NegativeLogLikelihoodLoss and SoftmaxCrossEntropyLoss."""

import numpy as np
import pytest
from seeded import SeededGraph

LOSSES = {"NegativeLogLikelihoodLoss": 1, "SoftmaxCrossEntropyLoss": 2}


@pytest.mark.parametrize("op", LOSSES)
def test_losses_are_weighted_and_reduced(check, op):
    for seed in range(60):
        g = SeededGraph(13, seed)
        batch, classes, *rest = g.sizes(g.pick(2, 3, 4), 2, g.pick(4, 20))
        ignored = g.pick(None, 1, -100)
        labels = g.rng.integers(0, classes, (batch, *rest))
        labels[0], labels[1] = 0, ignored or 0

        operands = [g.random(batch, classes, *rest), labels, abs(g.random(classes))][: g.pick(2, 3)]
        wanted = [True] * g.pick(1, LOSSES[op])
        reduction = g.pick("none", "sum", "mean")
        g.output(
            *g.node(
                op,
                *map(g.input, operands),
                outputs=wanted,
                ignore_index=ignored,
                reduction=reduction,
            )
        )
        check.add(g)
    check.run()


@pytest.mark.parametrize("op", LOSSES)
@pytest.mark.parametrize("label", [-1, 3])
def test_a_label_that_is_no_class_is_refused(check, op, label):
    g = SeededGraph()
    g.output(g.node(op, g.input(g.random(1, 3)), g.input(np.int32([label]))))
    check.refuses(g, "not one of the 3 classes")

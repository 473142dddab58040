"""If: running a branch, and inlining it when the condition is known."""

import numpy as np
import pytest
from graphs import Graph


def choose(g, condition, x):
    """Two results, of which the branches disagree on the rank. One is just a capture."""
    then, otherwise = g.body(), g.body()
    then.output(then.Sin(x), then.Identity(x))
    otherwise.output(otherwise.Cos(x), otherwise.Flatten(x, axis=0))
    return g.If(condition, then_branch=then, else_branch=otherwise, outputs=2)


@pytest.mark.parametrize(("truth", "op"), [(True, "Sin"), (False, "Cos")])
def test_a_constant_condition_leaves_only_its_branch(check, truth, op):
    g = Graph()
    check.fires(g.output(*choose(g, np.array(truth), g.input(g.random(3)))), "constant-if", {op: 1})


def test_a_condition_on_a_size_folds_once_that_is_pinned(check):
    g = Graph()
    x = g.input(g.random(3), ["length"])
    g.output(*choose(g, g.Equal(g.Shape(x), [3]), x))

    assert check.info(g)["rules"]["constant-if"] == 0
    assert check.info(g, "--dim", "length=4")["optimized_ops"] == {"Cos": 1}
    check(g, also=[[g.random(4)], [g.random(3)]])


def test_a_constant_if_inside_a_branch_is_inlined_there(check):
    g = Graph()
    x, condition = g.input(g.random(3)), g.input(np.array(True))
    then, otherwise = g.body(), g.body()
    then.output(choose(then, np.array(False), x)[0])
    otherwise.output(otherwise.Neg(x))

    g.output(g.If(condition, then_branch=then, else_branch=otherwise))
    check.fires(
        g, "constant-if", {"If": 1, "Cos": 1, "Neg": 1}, also=[[g.random(3), np.array(False)]]
    )


@pytest.mark.parametrize(
    ("condition", "outputs", "fragment"),
    [(np.array(True), 3, "3 outputs"), (np.zeros(0, bool), 1, "one element")],
)
@pytest.mark.parametrize("is_reached", [False, True])
def test_a_bad_if_in_a_branch_fails_only_when_reached(
    check, condition, outputs, fragment, is_reached
):
    g = Graph()
    x = g.input(g.random(3))
    bad, good, inner = g.body(), g.body(), g.body()
    inner.output(inner.Abs(x))
    good.output(good.Neg(x))
    bad.output(
        bad.If(condition, then_branch=inner, else_branch=inner, outputs=[True] * outputs)[-1]
    )
    g.output(g.If(g.input(np.array(is_reached)), then_branch=bad, else_branch=good))

    if is_reached:
        check.refuses(g, fragment)
    else:
        check(g, expected=[-g.feeds[x]])

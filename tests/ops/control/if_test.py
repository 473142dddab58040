"""If, whose branch is planned ahead when shapes decide it."""

import numpy as np
from graphs import Graph


def by_length(g, x, short, long):
    """An If on the length of `x`, whose branches are functions of a body."""
    bodies = [g.body(), g.body()]
    for body, build in zip(bodies, (short, long), strict=True):
        body.output(build(body))
    is_short = g.Less(g.Gather(g.Shape(x), 0), 3)
    return g.If(is_short, then_branch=bodies[0], else_branch=bodies[1])


def check_lengths(check, build):
    g = Graph()
    x = g.input(g.random(2, 4), shape=["length", 4])
    g.output(g.Exp(build(g, x)), g.Neg(x))
    check(g, also=[[g.random(length, 4)] for length in (5, 1, 1, 40, 0, 2)])


def test_the_branch_and_its_rank_follow_the_shapes_from_run_to_run(check):
    def build(g, x):
        y = g.Sin(x)
        inner = by_length(g, x, lambda b: b.Unsqueeze(y, [0]), lambda b: b.Concat(y, x, axis=0))
        return by_length(g, inner, lambda b: b.Identity(inner), lambda b: b.Transpose(inner))

    check_lengths(check, build)


def positive_places(g, x):
    return g.Cast(g.NonZero(g.Relu(x)), to=1)


def test_a_branch_may_still_depend_on_data(check):
    def build(g, x):
        return by_length(g, x, lambda b: positive_places(b, x), lambda b: b.Abs(x))

    check_lengths(check, build)


def test_a_capture_may_still_depend_on_data(check):
    def build(g, x):
        places = positive_places(g, x)
        return by_length(g, x, lambda b: b.Neg(places), lambda b: b.Cos(places))

    check_lengths(check, build)


def test_a_branch_that_does_not_fit_fails_only_when_it_is_taken(check):
    def build(length):
        g = Graph()
        x = g.input(np.ones(length, np.float32), shape=["length"])
        return g.output(by_length(g, x, lambda b: b.Neg(x), lambda b: b.Add(x, b.random(7))))

    check(build(2))
    check.refuses(build(5), "Add")

"""What goes to the device, and what stays. Hardmax stands for whatever the device lacks."""

import numpy as np
from graphs import Graph

LIGHT = "it is too light to be worth copying for"
MISSING = "the device has no kernel for it"


def start():
    g = Graph()
    return g, g.input(g.random(2, 8), ["rows", 8])


def product(g, x):
    return g.MatMul(x, g.random(8, 8))


def counts(check, g):
    placement = check.placement(g)
    return placement["regions"], placement["nodes"], placement["cpu_nodes"]


def reasons(check, g):
    return {each["op"]: each["reason"] for each in check.placement(g)["reasons"]}


def test_a_path_through_the_cpu_splits_a_region(check):
    g, x = start()
    first = product(g, x)
    g.output(g.Add(product(g, g.Hardmax(first)), first), first)

    assert counts(check, g) == (2, 2, 1)
    assert reasons(check, g) == {"Hardmax": MISSING}
    check(g, also=[[g.random(3, 8)], [g.random(0, 8)], [g.random(1, 8)]])


def test_branches_share_their_regions(check):
    g, x = start()
    for _ in range(3):
        g.output(product(g, g.Hardmax(product(g, x))))
    g.output(product(g, g.Hardmax(x)))

    assert counts(check, g) == (2, 7, 4)
    check(g)


def test_light_work_for_the_cpu_stays_there(check):
    g, x = start()
    g.output(product(g, g.Hardmax(g.Neg(x))))

    assert counts(check, g) == (1, 1, 2)
    assert reasons(check, g) == {"Neg": LIGHT, "Hardmax": MISSING}


def test_arithmetic_on_sizes_does_not_split_a_region(check):
    g, x = start()
    y = product(g, x)
    rows = g.Gather(g.Shape(y), [0])
    sizes = g.Concat(g.Max(g.Mod(rows, 3), 1), [-1], [8], axis=0)
    g.output(product(g, g.Reshape(y, sizes)))

    assert counts(check, g)[::2] == (1, 0)
    check(g, also=[[g.random(4, 8)]])


def test_a_shape_that_depends_on_data_ends_a_region(check):
    g, x = start()
    y = product(g, x)
    g.output(product(g, g.Compress(y, g.input(np.array([False, True])), axis=0)))

    assert counts(check, g) == (2, 2, 1)
    check(g, also=[[g.random(2, 8), np.array([True, True])]])


def test_the_branches_of_an_if_have_regions_and_loops_have_none(check):
    g, x = start()
    condition = g.input(np.array(True))
    branches = [g.body(), g.body()]
    for branch in branches:
        branch.output(product(branch, x))
    g.output(g.If(condition, then_branch=branches[0], else_branch=branches[1]))

    body = g.body()
    body.input(np.int64(0))
    body.output(
        body.Identity(body.input(np.array(True))), product(body, body.input(g.random(2, 8)))
    )
    g.output(g.Loop(g.input(np.int64(2)), True, x, body=body))

    assert counts(check, g)[:2] == (2, 2)
    check(g, also=[[g.random(2, 8), np.array(False), np.array(3)]])


def test_what_would_be_approximate_is_declined(check):
    g = Graph()
    x = g.input(g.random(2, 8, dtype=np.float64))
    g.output(g.MatMul(x, g.random(8, 8, dtype=np.float64)))

    assert counts(check, g) == (0, 0, 1)
    assert reasons(check, g) == {"MatMul": f"{MISSING} on float64"}
    check(g)

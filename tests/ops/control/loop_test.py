"""Loop and Scan."""

import itertools

import numpy as np
import pytest
from graphs import Graph


def loop_body(g):
    """A body, the turn's number, and the condition."""
    body = g.body()
    return body, body.input(np.int64(0)), body.input(np.True_)


def test_a_loop_ends_by_count_or_by_condition(check):
    g = Graph()
    x = g.random(2, 3)
    count, goes, start = g.input(np.int64(4)), g.input(np.True_), g.input(x, ["n", 3])

    body, turn, _ = loop_body(g)
    total = body.Add(body.input(x, ["n", 3]), start)
    body.output(body.Less(turn, 6), total, body.Neg(total), body.Identity(turn))
    g.output(*g.Loop(count, goes, start, body=body, outputs=3))

    check(g, also=[[np.array(n), np.array(True), g.random(n, 3)] for n in (1, 100)])


def test_states_may_grow_and_trade_places(check):
    g = Graph()
    x = g.random(1, 2)
    body, _, condition = loop_body(g)
    one, other = body.input(x, ["a", 2]), body.input(x, ["b", 2])
    body.output(body.Identity(condition), body.Concat(other, one, axis=0), body.Identity(one))

    states = g.Loop(g.input(np.int64(12)), None, g.input(x), g.input(-x), body=body, outputs=2)
    g.output(*states, g.Shape(states[0]))
    check(g, also=[[np.array(n), x, -x] for n in (0, 1, 2)])


def counted_loop():
    g = Graph()
    x = g.input(g.random(0, 5), ["turns", "width"])
    body, turn, condition = loop_body(g)
    body.output(body.Identity(condition), body.Gather(x, turn))
    return g.output(g.Loop(g.Gather(g.Shape(x), 0), None, body=body))


def test_a_counted_loop_has_a_symbolic_shape(check):
    assert check.info(counted_loop())["outputs"][0]["shape"] == ["turns", "width"]


def test_a_loop_that_never_runs_keeps_that_shape(check):
    check(counted_loop(), expected=[np.zeros((0, 5), np.float32)])


def test_the_counter_and_the_condition_have_the_shapes_that_the_body_declares(check):
    g = Graph()
    x = g.input(g.random(4, 3), ["n", 3])
    body = g.body()
    turn, condition = body.input(np.int64([0])), body.input(np.array([True]))
    body.output(body.Identity(condition), body.Gather(x, turn), body.Shape(condition))
    check(g.output(*g.Loop([4], [True], body=body, outputs=2)))


def test_loops_nest(check):
    g = Graph()
    x = g.random(3)
    outer, turn, condition = loop_body(g)
    inner, _, inner_condition = loop_body(outer)
    inner.output(inner.Identity(inner_condition), inner.Sin(inner.Add(inner.input(x), 1.0)))
    state = outer.Loop(turn, None, outer.input(x), body=inner)
    outer.output(outer.Identity(condition), state, outer.Neg(state))
    check(g.output(*g.Loop(5, None, g.input(x), body=outer, outputs=2)))


def test_a_stacked_output_must_keep_its_shape(check):
    g = Graph()
    body, turn, condition = loop_body(g)
    body.output(body.Identity(condition), body.Range(0, turn, 1))
    g.output(g.Loop(g.input(np.int64(3)), None, body=body))
    check.refuses(g, "went from int64 [0] to int64 [1]")


def scan_body(g, like):
    """Two states that trade places, two scanned inputs, and two stacked outputs."""
    body = g.body()
    one, other, x, y = (body.input(like) for _ in range(4))
    mixed = body.Tanh(body.Add(body.Mul(other, x), y))
    return body.output(mixed, body.Identity(one), body.Sub(mixed, one), body.Identity(y))


@pytest.mark.parametrize("opset", [11, 21])
def test_scan_along_any_axes_in_any_direction(check, opset):
    for seed in range(30):
        g = Graph(opset, seed)
        axes = g.rng.integers(-3, 3, 4).tolist()
        directions = g.rng.integers(0, 2, 4).tolist()
        length = int(g.rng.integers(1, 6))

        states = [g.input(g.random(2, 3)) for _ in range(2)]
        scanned = [g.input(np.stack(g.random(length, 2, 3), axis)) for axis in axes[:2]]
        outputs = g.Scan(
            *states,
            *scanned,
            body=scan_body(g, g.random(2, 3)),
            num_scan_inputs=2,
            scan_input_axes=axes[:2],
            scan_output_axes=axes[2:],
            scan_input_directions=directions[:2],
            scan_output_directions=directions[2:],
            outputs=4,
        )
        check.add(g.output(*outputs))
    check.run()


def test_a_scan_of_nothing_gives_its_first_states(check):
    g = Graph()
    one, other, nothing = g.random(3), g.random(3), g.random(0, 3)
    inputs = [g.input(one), g.input(other), *(g.input(nothing, ["t", 3]) for _ in range(2))]
    body = scan_body(g, one)
    g.output(*g.Scan(*inputs, body=body, num_scan_inputs=2, scan_output_axes=[0, 1], outputs=4))
    check(g, expected=[one, other, nothing, nothing.T])


def test_the_scan_of_opset_8_has_a_batch_with_lengths(check):
    for lengths, directions in itertools.product([None, [4, 1, 3]], [[0, 0], [0, 1]]):
        g = Graph(opset=8)
        lengths = lengths and g.input(np.array(lengths))
        inputs = [g.input(g.random(*shape)) for shape in [(3, 2), (3, 2), (3, 4, 2), (3, 4, 2)]]
        body = scan_body(g, g.random(2))
        attrs = {"body": body, "num_scan_inputs": 2, "directions": directions}
        check.add(g.output(*g.Scan(lengths, *inputs, **attrs, outputs=4)))
    check.run()


def test_scanned_inputs_must_be_equally_long(check):
    g = Graph()
    states = [g.input(g.random(2)) for _ in range(2)]
    scanned = [g.input(g.random(length, 2), [None, 2]) for length in (3, 4)]
    body = scan_body(g, g.random(2))
    g.output(*g.Scan(*states, *scanned, body=body, num_scan_inputs=2, outputs=4))
    check.refuses(g, "differ in length")


@pytest.mark.parametrize("chunk", [1, 4, 100])
def test_scan_and_running_totals_stream(check, chunk):
    g = Graph(opset=26)
    x = g.input(g.random(3, 23), [3, "time"])
    totals = [g.CumSum(x, 1), g.CumProd(x, -1, exclusive=1)]
    axes = {"scan_input_axes": [1, 1], "scan_output_axes": [0, 1]}
    body = scan_body(g, g.random(3))
    states = g.random(3), g.random(3)
    g.output(*g.Scan(*states, *totals, body=body, num_scan_inputs=2, outputs=4, **axes))

    check.add(g.output(g.CumSum(x, 0, reverse=1)))
    check.run("--axis", "time", "--chunk", chunk)

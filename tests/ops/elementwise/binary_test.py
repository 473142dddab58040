"""Functions of several tensors: every dtype at its edges, and every way to broadcast."""

import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, UNSIGNED, Graph, edge_values
from oracle import specified
from seeded import SeededGraph
from streams import check_stream

FOR_ALL_NUMBERS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Min": np.minimum,
    "Max": np.maximum,
    "Equal": np.equal,
    "Less": np.less,
    "Greater": np.greater,
    "LessOrEqual": np.less_equal,
    "GreaterOrEqual": np.greater_equal,
    "PRelu": lambda x, y: np.where(x < 0, x * y, x),
}


def truncating_divide(x, y):
    return (x - np.fmod(x, y)) // y


FOR_INTEGERS = {
    "Div": truncating_divide,
    "Mod": np.mod,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
}


@np.errstate(all="ignore")
def test_every_pair_of_edge_values(check):
    for dtype in FLOATS + INTEGERS:
        g = Graph()
        y = edge_values(dtype)
        x = y[:, None]
        functions = FOR_ALL_NUMBERS | ({"Div": np.divide} if dtype in FLOATS else FOR_INTEGERS)

        left, right = g.input(x), g.input(y)
        g.output(*[g.node(op, left, right) for op in functions], g.Mod(left, right, fmod=1))
        expected = [function(x, y) for function in functions.values()]
        check.add(g, expected=[*expected, np.fmod(x, y)], rtol=0, atol=0)
    check.run()


def test_truth_tables(check):
    g = Graph()
    x, y = g.input([[False], [True]]), g.input([False, True])
    check(g.output(g.And(x, y), g.Or(x, y), g.Xor(x, y), g.Equal(x, y), g.Not(x)))


def test_shifts_past_the_width_leave_nothing(check):
    for dtype in UNSIGNED:
        g = Graph()
        x = edge_values(dtype)[:, None]
        y = np.array([0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 255], dtype)
        g.output(*[g.BitShift(g.input(x), y, direction=way) for way in ("LEFT", "RIGHT")])
        check.add(g, expected=[x << y, x >> y], rtol=0, atol=0)
    check.run()


@np.errstate(all="ignore")
def test_powers_of_floats_have_their_special_values(check):
    for dtype in FLOATS:
        for exponent_dtype in [dtype, np.float64, np.int32]:
            g = Graph()
            x = np.concatenate([edge_values(dtype), g.random(30, dtype=dtype)])
            exponents = np.array([2, 3, 0.5, -1, -0.5, 1, 0, 0.3, 5]).astype(exponent_dtype)
            name = g.input(x)
            g.output(*[g.Pow(name, y) for y in exponents], g.Pow(name, exponents[:, None]))

            table = np.float_power(x.astype(np.float64), exponents[:, None]).astype(dtype)
            check.add(g, expected=[*table, table], rtol=2 * float(np.finfo(dtype).eps), atol=0)
    check.run()


def test_powers_of_integers_are_exact(check):
    g = Graph()
    g.output(g.Pow(g.input([3, -3, 1, -1, 2, 0, 2]), [39, 39, -5, -5, -1, -1, 64]))
    g.output(g.Pow(g.input(np.int32([-2, 7])), np.uint8([3, 2])), g.Pow(g.input([9, 10]), 0.5))
    expected = [[3**39, -(3**39), 1, -1, 0, 0, 0], np.int32([-8, 49]), [3, 3]]
    check(g, expected=expected, rtol=0, atol=0)


def broadcast_shapes(rng, count):
    """Sizes on both sides of the lengths at which the driver changes its ways."""
    while True:
        shape = rng.choice([1, 2, 3, 7, 33, 255, 256, 300, 1100], rng.integers(0, 5))
        if shape.prod() < 80_000:
            break
    thinned = [np.where(rng.random(len(shape)) < 0.6, shape, 1) for _ in range(count)]
    return [sizes[rng.integers(0, 2) :] for sizes in thinned]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int64, np.uint8])
def test_random_broadcasts(check, dtype):
    for seed in range(60):
        g = Graph(seed=seed)
        shapes = broadcast_shapes(g.rng, 3)
        x, y = (g.random(*shape, dtype=dtype) for shape in shapes[:2])
        condition = g.random(*shapes[2], dtype=bool)

        left, right = g.input(x), g.input(y)
        g.output(g.Sub(left, right), g.Less(left, right), g.Where(g.input(condition), left, right))
        check.add(g, expected=[np.subtract(x, y), x < y, np.where(condition, x, y)], rtol=0, atol=0)
    check.run()


@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_variadic_operators_broadcast_all_inputs(check, count):
    for seed in range(8):
        g = Graph(seed=seed)
        dtype = [np.float32, np.float64][seed % 2]
        arrays = [g.random(*shape, dtype=dtype) for shape in broadcast_shapes(g.rng, count)]
        names = [g.input(array) for array in arrays]
        g.output(g.Sum(*names), g.Mean(*names), g.Min(*names), g.Max(*names))

        stack = np.stack(np.broadcast_arrays(*arrays))
        check.add(g, expected=[stack.sum(0), stack.mean(0), stack.min(0), stack.max(0)])
    check.run()


def test_an_input_that_is_overwritten_is_read_first(check):
    g = Graph()
    x = g.input(g.random(70, 600))
    y = g.Exp(x)
    check(g.output(g.Sum(g.Neg(x), y, y, g.Abs(x)), g.Where(g.Less(x, 0.0), x, g.Sin(x))))


def test_empty_axes_and_changing_shapes(check):
    g = Graph()
    g.output(g.Add(g.input(g.random(2, 1), ["a", "b"]), g.input(g.random(3), ["c"])))
    shapes = [((0, 1), (4,)), ((5, 1), (0,)), ((5, 400), (400,)), ((1, 1), (1,))]
    check(g, also=[[g.random(*shape) for shape in pair] for pair in shapes])


def test_shapes_that_do_not_fit_are_refused(check):
    g = Graph()
    check.refuses(g.output(g.Add(g.input(g.random(2, 3)), g.input(g.random(4)))), "broadcast")


GATES = [
    ("SwiGLU", {}),
    ("SwiGLU", {"alpha": 0.4}),
    ("GeGLU", {}),
    ("GeGLU", {"approximate": "tanh"}),
]


@pytest.mark.parametrize(("op", "attrs"), GATES)
def test_a_gate_s_activation_multiplies_the_value(check, shell, op, attrs):
    g = SeededGraph(29)
    gate, value = (g.input(g.random(20, 9), ["time", 9]) for _ in range(2))
    g.output(g.node(op, gate, value, **attrs))
    check(g, expected=specified(g))
    check_stream(shell, g, expected=specified(g))


def test_a_gate_does_not_broadcast(check):
    g = SeededGraph(29)
    g.output(g.SwiGLU(g.input(g.random(2, 3)), g.random(1, 3)))
    check.refuses(g, "must have the same shape")


@pytest.mark.parametrize("direction", ["LEFT", "RIGHT"])
def test_signed_integers_shift_in_their_sign(check, direction):
    for dtype in (np.int8, np.int16, np.int32, np.int64):
        g = SeededGraph(28)
        numbers = np.array([np.iinfo(dtype).min, -5, -1, 0, 5, np.iinfo(dtype).max], dtype)
        distances = np.array([-1, 0, 1, 7, 8, 31, 63, 64], dtype)[:, None]
        g.output(g.BitShift(g.input(numbers), g.input(distances), direction=direction))
        check.add(g, expected=specified(g))
    check.run()

"""The opsets before 7, which ONNX Runtime does not run."""

import numpy as np
import pytest
from graphs import Graph

BINARY = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Greater": np.greater,
    "Less": np.less,
}


def test_the_second_operand_is_broadcast_from_an_axis(check):
    for seed in range(40):
        g = Graph(opset=[1, 6][seed % 2], seed=seed)
        rank = int(g.rng.integers(1, 5))
        axis = int(g.rng.integers(rank))
        left, right = g.random(*[3] * rank), g.random(*[3] * g.rng.integers(rank - axis + 1))
        op = g.rng.choice(list(BINARY))

        operands = (
            g.input(left, shape=["n", *left.shape[1:]]),
            g.input(right) if seed % 3 else right,
        )
        g.output(g.node(op, *operands, broadcast=1, axis=axis), g.node(op, *operands, broadcast=1))

        aligned = right.reshape(right.shape + (1,) * (rank - axis - right.ndim))
        check.add(g, expected=[BINARY[op](left, aligned), BINARY[op](left, right)])
    check.run()


def test_a_vector_of_slopes_runs_along_the_channels(check):
    g = Graph(opset=6)
    x, slopes = g.random(3, 3, 3), g.random(3)
    g.output(g.PRelu(g.input(x), slopes), g.PRelu(g.input(x[0, 0]), slopes))
    along_channels = np.where(x > 0, x, x * slopes[:, None])
    check(g, expected=[along_channels, np.where(x > 0, x, x * slopes)[0, 0]])


def test_the_attributes_of_the_first_opset_keep_their_meaning(check):
    g = Graph(opset=1)
    array = g.random(2, 3)
    x = g.input(array)
    g.output(
        g.Reshape(x, shape=[3, 2], consumed_inputs=[0]),
        g.Concat(x, x),
        g.Pad(x, paddings=[0, 1, 2, 0], value=1.5),
        g.Selu(x),
        g.Dropout(x, is_test=1, ratio=0.9),
    )
    expected = [
        array.reshape(3, 2),
        np.hstack([array, array]),
        np.pad(array, [(0, 2), (1, 0)], constant_values=1.5),
        1.0507 * np.where(array > 0, array, 1.6732 * np.expm1(array)),
        array,
    ]
    check(g, expected=expected, rtol=2e-6, atol=1e-7)


def test_without_is_test_a_node_trains(check):
    g = Graph(opset=6)
    x, ones = g.random(50, 2), np.ones(2, np.float32)
    g.output(g.BatchNormalization(g.input(x), ones, 0 * ones, ones, ones))
    g.output(g.ReduceMin(g.Dropout(g.input(np.ones(200, np.float32)))))
    check(g, expected=[(x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5), np.zeros(1, np.float32)])


@pytest.mark.parametrize(
    ("op", "operands", "attrs", "message"),
    [
        ("Add", 2, {"broadcast": 1, "axis": 1}, "cannot be broadcast from axis 1"),
        ("Cast", 1, {"to": "FLOAT"}, '"to"'),
        ("Upsample", 1, {"height_scale": 2.0, "width_scale": 2.0}, "_scale"),
        ("Tile", 3, {}, "input"),
    ],
)
def test_forms_that_are_not_upgraded_are_refused(check, op, operands, attrs, message):
    g = Graph(opset=1)
    x = g.input(g.random(2, 3))
    check.refuses(g.output(g.node(op, *[x] * operands, **attrs)), message)

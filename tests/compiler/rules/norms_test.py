"""Rules that recognize normalizations, and the one that takes BatchNormalization apart."""

import numpy as np
import pytest
from graphs import Graph

WIDTH = 24


def graph_of(build, shape=("batch", 5, WIDTH)):
    g = Graph(opset=17)
    return g.output(build(g, g.input(g.random(5, 5, WIDTH) + 1, shape)))


def root_mean_square(g, x, **how):
    return g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), **({"axes": [-1]} | how)), 0.01))


def standardized(g, x, axes=(-1,), mean_axes=None):
    centred = g.Sub(x, g.ReduceMean(x, axes=mean_axes or axes))
    return g.Div(centred, root_mean_square(g, centred, axes=axes))


def affine(g, x, *shape):
    return g.Add(g.Mul(x, g.random(*shape)), g.random(*shape))


def as_tensorflow(g, x, mean_of):
    mean = mean_of(x)
    centred = g.Sub(x, mean)
    deviation = g.Sqrt(g.Add(mean_of(g.Mul(centred, centred)), 0.01))
    factor = g.Mul(g.Reciprocal(deviation), g.random(WIDTH))
    return g.Add(g.Mul(x, factor), g.Sub(g.random(WIDTH), g.Mul(mean, factor)))


def with_two_subtractions(g, x):
    mean = g.ReduceMean(x, axes=[2])
    return g.Div(g.Sub(x, mean), root_mean_square(g, g.Sub(x, mean)))


def with_a_power(g, x):
    return g.Mul(g.Pow(g.Add(0.01, g.ReduceMean(g.Mul(x, x), axes=[2])), -0.5), x)


@pytest.mark.parametrize(
    "build",
    [
        standardized,
        with_two_subtractions,
        lambda g, x: affine(g, standardized(g, x), WIDTH),
        lambda g, x: affine(g, affine(g, standardized(g, x), 1), 1, 1, WIDTH),
        lambda g, x: affine(g, standardized(g, x, axes=(2, 1)), 5, 1),
        lambda g, x: as_tensorflow(g, x, lambda y: g.ReduceMean(y, axes=[2])),
        lambda g, x: as_tensorflow(g, x, g.GlobalAveragePool),
    ],
)
def test_layer_normalization_becomes_one_node(check, build):
    check.optimizes(graph_of(build), {"LayerNormalization": 1})


@pytest.mark.parametrize(
    "build",
    [
        with_a_power,
        lambda g, x: g.Div(x, root_mean_square(g, x)),
        lambda g, x: g.Mul(g.random(WIDTH), g.Mul(x, g.Div(1.0, root_mean_square(g, x)))),
        lambda g, x: g.Mul(x, g.Mul(g.Reciprocal(root_mean_square(g, x)), g.random(WIDTH))),
    ],
)
def test_rms_normalization_becomes_one_node(check, build):
    check.optimizes(graph_of(build), {"RMSNormalization": 1})


@pytest.mark.parametrize(
    "build",
    [
        lambda g, x: standardized(g, x, axes=(1,)),
        lambda g, x: standardized(g, x, axes=(0, 2)),
        lambda g, x: g.Div(g.Neg(x), root_mean_square(g, x)),
        lambda g, x: as_tensorflow(g, x, lambda y: g.ReduceMean(y, axes=[1])),
    ],
)
def test_other_axes_and_operands_are_left_alone(check, build):
    g = graph_of(build)
    assert not any("Normalization" in op for op in check.info(g)["optimized_ops"])
    check(g)


def test_a_mean_that_drops_its_axis_broadcasts_elsewhere(check):
    g = Graph(opset=17)
    x = g.input(g.random(6, 6))
    g.output(g.Div(x, root_mean_square(g, x, keepdims=0)))
    assert "RMSNormalization" not in check.info(g)["optimized_ops"]
    check(g)


def test_centring_along_another_axis_stays_outside(check):
    g = graph_of(lambda g, x: standardized(g, x, mean_axes=(1,)))
    check.optimizes(g, {"ReduceMean": 1, "Sub": 1, "RMSNormalization": 1})


def test_a_scale_across_rows_stays_outside(check):
    g = graph_of(lambda g, x: affine(g, standardized(g, x), 5, 1))
    check.optimizes(g, {"LayerNormalization": 1, "Chain": 1})


@pytest.mark.parametrize(
    ("dtype", "is_constant", "ops"),
    [
        (np.float32, True, {"Chain": 1}),
        (np.float64, True, {"Mul": 1, "Add": 1}),
        (np.float32, False, {"BatchNormalization": 1}),
    ],
)
def test_batch_normalization_with_constant_statistics_is_arithmetic(check, dtype, is_constant, ops):
    g = Graph()
    scale, bias, mean, variance = abs(g.random(4, 3, dtype=dtype))
    x = g.input(g.random(2, 3, 4, 5, dtype=dtype))
    g.output(g.BatchNormalization(x, scale, bias, mean if is_constant else g.input(mean), variance))
    check.optimizes(g, ops)

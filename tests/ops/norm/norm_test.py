"""The softmax family and the normalizations."""

import itertools

import numpy as np
import pytest
from graphs import FLOATS, Graph
from seeded import SeededGraph

SOFTMAXES = ["Softmax", "LogSoftmax", "Hardmax"]


def tolerances(dtype):
    epsilon = float(np.finfo(dtype).eps) * (2 if dtype is np.float16 else 32)
    return {"rtol": epsilon, "atol": epsilon}


def standardize(x, axes, epsilon=2**-10):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


@pytest.mark.parametrize("opset", [11, 13])
def test_softmax_along_every_axis(check, opset):
    for shape in [(1,), (3, 37, 5), (2, 9, 1, 1), (150, 130), (2, 0, 3)]:
        g = Graph(opset)
        x = g.input(g.random(*shape) * 5)
        for op, axis in itertools.product(SOFTMAXES, range(-1, len(shape))):
            g.output(g.node(op, x, axis=axis))
        if len(shape) > 1:
            g.output(*[g.node(op, g.Neg(x)) for op in SOFTMAXES])
        check.add(g)
    check.run()


@pytest.mark.parametrize("dtype", FLOATS)
@np.errstate(all="ignore")
def test_softmax_of_huge_masked_and_undefined_scores(check, dtype):
    rows = [[1000, 1001, 999], [-np.inf, 0, 1], [-np.inf] * 3, [np.nan, 1, 2], [1, np.inf, 2]]
    for x, axis in [(np.array(rows), 1), (np.array(rows).T, 0)]:
        g = Graph()
        g.output(*[g.node(op, g.input(x.astype(dtype)), axis=axis) for op in SOFTMAXES[:2]])

        shifted = x - x.max(axis, keepdims=True)
        logs = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
        check.add(g, expected=[np.exp(logs).astype(dtype), logs.astype(dtype)], **tolerances(dtype))
    check.run()


@pytest.mark.parametrize("dtype", FLOATS)
def test_layer_and_rms_normalization_broadcast_their_operands(check, dtype):
    cases = [(-1, (70,)), (1, (90, 70)), (1, (70,)), (1, (90, 1)), (2, (3, 1, 70)), (0, ())]
    for axis, operand_shape in cases:
        g = Graph(opset=23)
        x = g.random(3, 90, 70, dtype=dtype) + 2
        scale, bias = (g.random(*operand_shape, dtype=dtype) for _ in range(2))
        name, how = g.input(x), {"axis": axis, "epsilon": 2**-10}
        g.output(g.LayerNormalization(name, scale, bias, **how))
        g.output(g.LayerNormalization(name, g.input(scale), **how))
        g.output(g.RMSNormalization(name, scale, **how))

        axes = tuple(range(axis % 3, 3))
        wide = x.astype(np.float64)
        scaled = standardize(x, axes) * scale
        by_rms = wide / np.sqrt((wide**2).mean(axes, keepdims=True) + 2**-10) * scale
        expected = [y.astype(dtype) for y in (scaled + bias, scaled, by_rms)]
        check.add(g, expected=expected, **tolerances(dtype))
    check.run()


def test_layer_normalization_gives_the_statistics_that_are_wanted(check):
    for wanted in [[True, True, True], [True, False, True]]:
        g = Graph(opset=17)
        x = g.input(g.random(4, 3, 20))
        g.output(*g.LayerNormalization(x, g.random(3, 20), axis=1, outputs=wanted))
        check.add(g)
    check.run()


def test_a_large_mean_costs_the_variance_nothing(check):
    g = Graph()
    x = np.float32([[1e6 - 1, 1e6 + 1] * 100])
    g.output(g.LayerNormalization(g.input(x), np.ones(200, np.float32), epsilon=0.0))
    check(g, expected=[np.float32([[-1, 1] * 100])], rtol=1e-6, atol=0)


@pytest.mark.parametrize("dtype", FLOATS)
def test_group_and_instance_normalization(check, dtype):
    for shape, (opset, operands) in itertools.product(
        [(2, 6, 50, 40), (2, 6, 3)], [(21, 6), (18, 3)]
    ):
        g = Graph(opset)
        x = g.random(*shape, dtype=dtype)
        scale, bias = g.random(2, 6, 1, dtype=dtype)
        name = g.input(x)
        g.output(g.InstanceNormalization(name, scale[:, 0], bias[:, 0], epsilon=2**-10))
        own = scale[:operands, 0], bias[:operands, 0]
        g.output(g.GroupNormalization(name, *own, num_groups=3, epsilon=2**-10))

        by_instance = standardize(x.reshape(2, 6, -1), 2) * scale + bias
        by_group = standardize(x.reshape(2, 3, -1), 2).reshape(2, operands, -1)
        by_group = by_group * scale[:operands] + bias[:operands]
        expected = [y.reshape(shape).astype(dtype) for y in (by_instance, by_group)]
        check.add(g, expected=expected, **tolerances(dtype))
    check.run()


def batch_statistics(g, *shape, dtype=np.float32):
    scale, bias, mean, deviation = g.random(4, *shape, dtype=dtype)
    return [scale, bias, mean, abs(deviation) + 1]


def test_batch_normalization_in_every_opset(check):
    shapes = [(900, 21), (2, 5, 1, 1), (3, 5, 40, 41), (0, 5, 2)]
    for opset, shape, dtype in itertools.product([7, 9, 15], shapes, [np.float32, np.float64]):
        g = Graph(opset)
        statistics = batch_statistics(g, shape[1], dtype=dtype)
        x = g.input(g.random(*shape, dtype=dtype))
        g.output(g.BatchNormalization(x, *statistics, epsilon=0.1))
        check.add(g.output(g.BatchNormalization(x, *map(g.input, statistics))))

    g = Graph(opset=7)
    x = g.input(g.random(2, 3, 5))
    check(g.output(g.BatchNormalization(x, *batch_statistics(g, 3, 5), spatial=0)))


def test_batch_normalization_of_halves_with_statistics_in_singles(check):
    g = Graph(opset=15)
    x = g.random(2, 3, 7, dtype=np.float16)
    statistics = batch_statistics(g, 3)
    g.output(g.BatchNormalization(g.input(x), *statistics))

    scale, bias, mean, variance = (values[:, None] for values in statistics)
    expected = (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
    check(g, expected=[expected.astype(np.float16)], **tolerances(np.float16))


def test_batch_normalization_in_training_mode(check):
    for shape in [(4, 3, 5, 6), (9, 3)]:
        g = Graph(opset=15)
        x = g.random(*shape) + 3
        scale, bias, mean, variance = batch_statistics(g, 3)
        how = {"training_mode": 1, "momentum": 0.75, "epsilon": 2**-10, "outputs": 3}
        g.output(*g.BatchNormalization(g.input(x), scale, bias, mean, variance, **how))

        axes = (0, *range(2, x.ndim))
        y = (standardize(x, axes).swapaxes(1, -1) * scale + bias).swapaxes(1, -1)
        running = [0.75 * mean + x.mean(axes) / 4, 0.75 * variance + x.var(axes) / 4]
        check.add(g, expected=[y.astype(np.float32), *running])
    check.run()


@pytest.mark.parametrize(
    ("op", "operands", "attrs", "fragment"),
    [
        ("Softmax", [], {"axis": 3}, "axis 3"),
        ("LayerNormalization", [4], {}, "does not broadcast"),
        ("InstanceNormalization", [6, 5], {}, "bias must have one element for each channel"),
        ("GroupNormalization", [6, 6], {"num_groups": 4}, "do not divide into 4 groups"),
        ("GroupNormalization", [6, 6], {"num_groups": 0}, "must be positive"),
        ("BatchNormalization", [6, 6, 5, 6], {}, "mean must have one element for each channel"),
    ],
)
def test_operands_that_do_not_fit_are_refused(check, op, operands, attrs, fragment):
    g = Graph()
    g.output(g.node(op, g.input(g.random(2, 6, 3)), *map(g.random, operands), **attrs))
    check.refuses(g, fragment)


def written_log_softmax(g, x, axis, summed_axis):
    shifted = g.Sub(x, g.ReduceMax(x, [axis]))
    return g.Sub(shifted, g.Log(g.ReduceSum(g.Exp(shifted), [summed_axis])))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [3, 70])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_confident_log_softmax_keeps_its_digits(check, dtype, classes, axis):
    g = SeededGraph()
    x = (40 * np.eye(classes)).astype(dtype)
    expected = (x - 40 - np.log1p((classes - 1) * np.exp(-40.0))).astype(dtype)
    check(g.output(g.LogSoftmax(g.input(x), axis=axis)), expected=[expected], atol=0)


def test_a_log_softmax_that_is_written_out_is_recognized(check):
    g = SeededGraph()
    g.output(written_log_softmax(g, g.input(g.random(4, 4)), 1, -1))
    check.fires(g, "log-softmax", {"LogSoftmax": 1})

    g = SeededGraph()
    g.output(written_log_softmax(g, g.input(g.random(4, 4)), 1, 0))
    assert check.info(g)["rules"].get("log-softmax", 0) == 0

"""The rules that lay out convolutions, and that fold and fuse work into them and into MatMul."""

import numpy as np
import pytest
from graphs import Graph

PRODUCTS = ["Conv", "ConvTranspose", "MatMul"]
CHANNELS = 6


def product(g, op, is_constant=True, x=None, **attrs):
    """A product whose output has the shape of its input, with 6 along every axis but the batch."""
    x = x or g.input(g.random(2, CHANNELS, 6), shape=["batch", CHANNELS, 6])
    weights = g.random(6, CHANNELS) if op == "MatMul" else g.random(CHANNELS, 3, 3)
    weights = weights if is_constant else g.input(weights)
    if op == "MatMul":
        return g.MatMul(x, weights)
    return g.node(op, x, weights, g.random(CHANNELS), group=2, **{"pads": [1, 1], **attrs})


def per_channel(g, op):
    return g.random(CHANNELS) + 4 if op == "MatMul" else g.random(CHANNELS, 1) + 4


def per_position(g, op):
    return g.random(6, 1) if op == "MatMul" else g.random(6)


def leftovers(check, g, op):
    """Checks the results, and counts the nodes beside the products and their layout changes."""
    check(g)
    ops = check.info(g)["optimized_ops"]
    assert op in ops
    return sum(count for name, count in ops.items() if name not in (op, "Transpose"))


def batch_norm(g, x):
    statistics = [g.random(CHANNELS) for _ in range(3)]
    return g.BatchNormalization(x, *statistics, abs(g.random(CHANNELS)), epsilon=0.1)


def test_a_convolutional_region_is_transposed_only_at_its_ends(check):
    g = Graph()
    x = g.MaxPool(product(g, "Conv"), kernel_shape=[2])
    g.output(g.AveragePool(product(g, "ConvTranspose", x=x), kernel_shape=[2]))
    ops = {"Transpose": 2, "Conv": 1, "MaxPool": 1, "ConvTranspose": 1, "AveragePool": 1}
    check.optimizes(g, ops)


def test_the_layout_changes_even_without_the_optimizer(check):
    g = Graph()
    g.output(g.Relu(product(g, "Conv")))
    assert check.info(g, "--no-optimize")["optimized_ops"] == {"Transpose": 2, "Conv": 1, "Relu": 1}


@pytest.mark.parametrize("op", PRODUCTS)
def test_scales_and_shifts_of_channels_fold(check, op):
    g = Graph()
    x = g.Add(per_channel(g, op), g.Mul(product(g, op), per_channel(g, op)))
    x = g.Sub(g.Div(g.Mul(0.5, x), per_channel(g, op)), 2.0)
    assert leftovers(check, g.output(x), op) == 0


@pytest.mark.parametrize("op", PRODUCTS)
@pytest.mark.parametrize(
    "follow",
    [
        lambda g, op, x: g.Mul(x, per_position(g, op)),
        lambda g, op, x: g.Add(x, per_position(g, op)),
        lambda g, op, x: g.Add(x, g.random(1, 1, 1, 1)),
        lambda g, op, x: g.Div(per_channel(g, op), g.Sigmoid(x)),
        lambda g, op, x: g.Sub(per_channel(g, op), x),
        lambda g, op, x: g.Mul(x, np.inf),
        lambda g, op, x: g.Mul(g.Tanh(x), per_channel(g, op)),
        lambda g, op, x: g.Add(x, g.input(g.random(1, 1, 6))),
        lambda g, op, x: g.Add(x, x),
        lambda g, op, x: g.Tanh(g.Sigmoid(x)),
        lambda g, op, x: g.Clip(x, g.input(np.float32(0))),
        lambda g, op, x: g.output(x) and g.Relu(x),
    ],
)
def test_near_misses_stay_nodes_of_their_own(check, op, follow):
    g = Graph()
    assert leftovers(check, g.output(follow(g, op, product(g, op))), op) == 1


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_batch_norm_folds_into_constant_weights_only(check, op):
    for is_constant in (True, False):
        g = Graph()
        g.output(batch_norm(g, product(g, op, is_constant)))
        assert (leftovers(check, g, op) == 0) == is_constant


def test_batch_norm_folds_into_matmul_only_along_its_columns(check):
    g = Graph()
    x = g.Gemm(g.input(g.random(3, 4)), g.random(CHANNELS, 4), alpha=0.5, transB=1)
    check.optimizes(g.output(batch_norm(g, x)), {"MatMul": 1})

    g = Graph()
    assert leftovers(check, g.output(batch_norm(g, product(g, "MatMul"))), "MatMul") > 0


@pytest.mark.parametrize("op", PRODUCTS)
@pytest.mark.parametrize(
    "activate",
    [
        lambda g, x: g.Relu(x),
        lambda g, x: g.Clip(x, -0.5, 2.0),
        lambda g, x: g.LeakyRelu(x, alpha=0.3),
        lambda g, x: g.Sigmoid(x),
        lambda g, x: g.Tanh(x),
        lambda g, x: g.HardSigmoid(x),
        lambda g, x: g.HardSwish(x),
        lambda g, x: g.Gelu(x),
        lambda g, x: g.Gelu(x, approximate="tanh"),
    ],
)
def test_activations_fuse(check, op, activate):
    g = Graph()
    assert leftovers(check, g.output(activate(g, product(g, op))), op) == 0


@pytest.mark.parametrize("op", PRODUCTS)
@pytest.mark.parametrize("activation", ["Relu", "Tanh"])
def test_a_residual_fuses_before_or_after_the_activation(check, op, activation):
    g = Graph()
    x = product(g, op)
    x = g.node(activation, g.Add(x, product(g, op, x=x)))
    x = g.Sum(g.node(activation, product(g, op, x=x)), x)
    assert leftovers(check, g.output(x), op) == 0


@pytest.mark.parametrize(
    "op, operands, attrs, conv_attrs, folds",
    [
        ("Conv", [[0, 0, 2, 0, 0, 1]], {}, {}, True),
        ("Conv", [[3, 0], 0.0, [-1]], {}, {"pads": None, "auto_pad": "VALID"}, True),
        ("ConvTranspose", [[0, 0, 1, 0, 0, 0]], {}, {"strides": [2], "pads": [2, 1]}, True),
        ("ConvTranspose", [[0, 0, 1, 0, 0, 0]], {}, {"strides": [2]}, False),
        ("Conv", [[0, 0, 2, 0, 0, 1], 1.0], {}, {}, False),
        ("Conv", [[0, 0, 2, 0, 0, 1]], {"mode": "reflect"}, {}, False),
        ("Conv", [[0, 0, -1, 0, 0, 1]], {}, {}, False),
        ("Conv", [[1, 0, 0, 0, 0, 0]], {}, {}, False),
        ("Conv", [[0, 0, 2, 0, 0, 1]], {}, {"pads": None, "auto_pad": "SAME_UPPER"}, False),
    ],
)
def test_only_spatial_zeros_fold_into_the_pads(check, op, operands, attrs, conv_attrs, folds):
    g = Graph()
    x = g.Pad(g.input(g.random(2, CHANNELS, 7)), *operands, **attrs)
    assert (leftovers(check, g.output(product(g, op, x=x, **conv_attrs)), op) == 0) == folds


def test_matmul_of_two_inputs_takes_transposes_scales_and_a_bias(check):
    g = Graph()
    left = g.Transpose(g.Mul(g.input(g.random(2, 5, 3)), 0.5), perm=[0, 2, 1])
    right = g.Div(g.Transpose(g.input(g.random(4, 5))), 3.0)
    g.output(g.Div(g.Add(g.MatMul(left, right), g.random(4)), 8.0))
    check.optimizes(g, {"MatMul": 1})


def test_matmul_leaves_other_transposes_and_scales(check):
    g = Graph()
    left = g.Transpose(g.input(g.random(3, 3, 3)), perm=[2, 0, 1])
    g.output(g.MatMul(left, g.Mul(g.input(g.random(3, 3)), g.random(3))))
    check.optimizes(g, {"MatMul": 1, "Transpose": 1, "Mul": 1})


def flattened_product(g, result_shape):
    x = g.input(g.random(2, 3, 4), shape=["batch", "time", 4])
    rows = g.Gemm(g.Reshape(x, [-1, 4]), g.random(4, 4), g.random(4))
    return x, g.Reshape(rows, g.Shape(x) if result_shape is None else result_shape)


def test_a_residual_fuses_through_the_reshapes_around_a_gemm(check):
    g = Graph()
    x, product = flattened_product(g, None)
    check.fires(g.output(g.Add(x, product)), "matmul-through-reshapes", {"MatMul": 1})


def test_a_reshape_that_cuts_the_columns_stays_after_the_product(check):
    g = Graph()
    _, product = flattened_product(g, [-1, 2])
    assert check.info(g.output(product))["rules"]["matmul-through-reshapes"] == 0
    check(g)


def test_nothing_fuses_into_float64(check):
    g = Graph()
    x = g.MatMul(g.input(g.random(2, 3, dtype=np.float64)), g.random(3, 4, dtype=np.float64))
    check.optimizes(g.output(g.Relu(x)), {"MatMul": 1, "Relu": 1})


@pytest.mark.parametrize(
    "equation, shapes, ops",
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)], {"MatMul": 1}),
        ("bsij,ijk->bsk", [(2, 3, 4, 5), (4, 5, 6)], {"MatMul": 1}),
        ("ij,jk,kl->il", [(2, 3), (3, 4), (4, 5)], {"MatMul": 2}),
        ("i,j->ij", [(2,), (3,)], {"Mul": 1}),
        ("ij->ji", [(2, 3)], {"Transpose": 1}),
        ("ii->i", [(3, 3)], {"Einsum": 1}),
        ("ij,jk->ik", [(3, 1), (4, 5)], {"Einsum": 1}),
    ],
)
def test_einsum_becomes_matmul_where_it_can(check, equation, shapes, ops):
    g = Graph()
    arrays = [g.random(*shape) for shape in shapes]
    first = g.input(arrays[0], shape=["batch", *shapes[0][1:]] if equation != "ii->i" else None)
    others = [g.input(array) for array in arrays[1:]]
    g.output(g.Einsum(first, *others, equation=equation))
    check.optimizes(g, ops, expected=[np.einsum(equation, *arrays)])

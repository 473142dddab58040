"""No rewrite moves an exact result ahead of a comparison, a rounding or a cast."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto

# One over this, times this, is less than 1 in float32.
AWKWARD = 41


def ones(*shape):
    return np.ones(shape, np.float32)


def box_mean(g, x=None, side=7):
    """Exactly 1 everywhere."""
    x = x or g.input(ones(1, 1, 16, 16))
    return g.Div(g.Conv(x, ones(1, 1, side, side)), float(side * side))


def divided_product(g):
    return g.Div(g.MatMul(g.input(ones(2, AWKWARD)), ones(AWKWARD, 3)), float(AWKWARD))


def divided_operand(g):
    return g.MatMul(g.Div(g.input(ones(2, 3) * AWKWARD), float(AWKWARD)), np.eye(3, dtype="f4"))


def scaled_gemm(g):
    return g.Gemm(g.input(ones(2, 25)), ones(25, 3), alpha=0.04)


def normalized_sum(g):
    sums = g.Conv(g.input(ones(1, 1, 9, 9)), ones(1, 1, 7, 7))
    return g.BatchNormalization(sums, [0.1], [1.0], [49.0], [1.0], epsilon=0.0)


def biased_sum(g):
    """The terms cancel, and must not take the bias's last bits with them."""
    x = g.input(ones(2, 2) * 4096)
    return g.Mul(g.Gemm(x, np.float32([[1], [-1]]), [0.1]), 10.0)


def root_mean_square_norm(g):
    x = g.input(ones(2, 8) * AWKWARD)
    return g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Mul(x, x), [-1]), 1e-12)))


def gelu_far_below_zero(g):
    """1 + erf is exactly 0 there, so the product is not negative."""
    x = g.input(ones(4) * -7)
    gate = g.Add(g.Erf(g.Div(x, float(np.sqrt(2)))), 1.0)
    return g.Add(g.Sign(g.Mul(g.Mul(x, gate), 0.5)), 1.0)


def half_precision_product(g):
    """0.1 times 10 is 1 in float16, but 0.99976 when those two are multiplied in float32."""
    x = g.input(np.full(4, 0.1, np.float16))
    return g.Cast(g.Floor(g.Mul(x, np.float16(10))), to=TensorProto.FLOAT)


def wide_box_mean(g):
    sums = g.Conv(g.input(ones(1, 32, 20, 20)), ones(32, 32, 3, 3))
    return g.Div(sums, 288.0)


def saturated_mask(g):
    """Trained weights are inexact, but a Clip makes exact ones of their results."""
    scores = g.Conv(g.input(ones(1, 8, 16, 16)), np.abs(g.random(1, 8, 3, 3)) + 1)
    return box_mean(g, g.Clip(scores, 0.0, 1.0))


def box_mean_carried_round_a_loop(g):
    """The second turn floors what the first has computed."""
    body = g.body()
    body.input(np.int64(0))
    goes_on, x = body.input(np.array(True)), body.input(ones(1, 1, 16, 16), [1, 1, "h", "w"])
    body.output(body.Identity(goes_on), box_mean(body, body.Ceil(body.Floor(x))))
    return g.Round(g.Loop(2, None, g.input(ones(1, 1, 16, 16)), body=body))


EXACTLY_ONE = [
    box_mean,
    divided_product,
    divided_operand,
    scaled_gemm,
    normalized_sum,
    biased_sum,
    root_mean_square_norm,
    gelu_far_below_zero,
    half_precision_product,
    wide_box_mean,
    saturated_mask,
    box_mean_carried_round_a_loop,
]


@pytest.mark.parametrize("result", EXACTLY_ONE)
def test_an_exact_one_equals_one(shell, result):
    g = Graph()
    g.output(g.Equal(result(g), 1.0))
    np.savez(shell.folder / "feeds.npz", **g.feeds)
    assert shell.output(shell.save_model(g), "-i", "feeds.npz").all()


DISCONTINUITIES = {
    "floor": lambda g, x: g.Floor(x),
    "cast": lambda g, x: g.Cast(x, to=TensorProto.UINT8),
    "comparison": lambda g, x: g.GreaterOrEqual(x, 1.0),
    "root of a difference": lambda g, x: g.Sqrt(g.Sub(x, 1.0)),
    "through other nodes": lambda g, x: g.Floor(g.Relu(g.Transpose(g.Mul(x, 255.0)))),
    "halfway between levels": lambda g, x: g.QuantizeLinear(g.Mul(x, 1.5), 1.0, np.uint8(0)),
}


@pytest.mark.parametrize("after", DISCONTINUITIES.values(), ids=DISCONTINUITIES)
def test_each_kind_of_discontinuity_sees_the_exact_result(check, after):
    g = Graph()
    check(g.output(after(g, box_mean(g))), rtol=0, atol=0)


def test_a_shift_that_is_there_to_round_does_not_cancel(check):
    g = Graph()
    product = g.MatMul(g.input(g.random(4, 16)), g.random(16, 16))
    check(g.output(g.Sub(g.Add(product, 1.5 * 2**23), 1.5 * 2**23)), rtol=0, atol=0)


def test_a_fused_quantizer_rounds_halves_to_even(check):
    g = Graph()
    x = g.DequantizeLinear(g.input(np.arange(256, dtype=np.uint8)[:, None]), 0.5, np.uint8(0))
    product = g.MatMul(x, g.DequantizeLinear(np.ones((1, 16), np.int8), 1.0, np.int8(0)))
    g.output(g.QuantizeLinear(product, 7.0, np.uint8(0)))

    steps = np.rint(np.arange(256) / 14).astype(np.uint8)
    assert check.info(g)["rules"]["quantize-into-product"] == 1
    check(g, expected=[np.tile(steps[:, None], 16)])


def test_a_result_that_meets_no_discontinuity_is_still_fused(check):
    g = Graph()
    check.fires(g.output(box_mean(g)), "scale-into-weights", {"Conv": 1})


def test_a_trained_network_is_still_fused_ahead_of_its_arg_max(check):
    g = Graph()
    sums = g.Conv(g.input(g.random(1, 32, 20, 20)), g.random(32, 32, 3, 3) / 17)
    scores = g.BatchNormalization(sums, *g.random(3, 32), np.abs(g.random(32)) + 0.5)
    g.output(g.ArgMax(g.Softmax(scores, axis=1), axis=1))

    rules = check.info(g)["rules"]
    assert (rules["batch-norm-into-weights"], rules["winograd"]) == (1, 1)
    check(g)

"""MoE and QMoE, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft
from movement import Case, check_cases, inferred_shape
from oracle import reference_session

SINGLE = {"opsets": [17], "dtypes": [np.float32]}
EXPERTS = 5


def routed_tokens(g, hidden):
    """The router's logits have ties, as those of 16-bit models do."""
    tokens = g.pick([[1], [7], [2, 3], [1, 400]])
    x = g.input(g.random(*tokens, hidden), [*["batch", "tokens"][-len(tokens) :], hidden])
    return x, g.input(np.round(g.random(np.prod(tokens), EXPERTS), 1), ["rows", EXPERTS])


def mixture_attrs(g):
    attrs = {"k": g.pick([1, 2, EXPERTS]), "normalize_routing_weights": g.between(0, 1)}
    attrs["activation_type"] = g.pick(["relu", "gelu", "silu", "identity", "swiglu", "swiglu"])
    if attrs["activation_type"] == "swiglu":
        attrs["swiglu_fusion"] = 1
        attrs |= g.pick(
            [{}, {"activation_alpha": 1.7, "activation_beta": 1.0, "swiglu_limit": 0.8}]
        )
    return attrs


def layer_shapes(attrs, hidden, inner):
    return [(inner * (1 + attrs.get("swiglu_fusion", 0)), hidden), (hidden, inner)]


def test_float_experts_over_their_options(check):
    def build(g):
        hidden, attrs = g.pick([4, 20]), mixture_attrs(g)
        operands = [*routed_tokens(g, hidden)]
        for n, k in layer_shapes(attrs, hidden, g.pick([3, 17])):
            operands += [g.operand(g.random(EXPERTS, n, k) / 3, np.float32)]
            operands += [g.random(EXPERTS, n) if g.chance() else None]
        g.result(microsoft(g, "MoE", *operands, **attrs))

    check_cases(check, build, 60, **SINGLE)


def test_gelu_may_gate_an_expert(check):
    """The builder writes this for Gemma 4, but ONNX Runtime runs it only on GPUs."""
    g = Graph()
    x, first, second = g.random(3, 4), g.random(1, 10, 4), g.random(1, 4, 5)
    attrs = {"activation_type": "geglu", "swiglu_fusion": 1, "swiglu_limit": 0.1}
    g.output(microsoft(g, "MoE", g.input(x), g.random(3, 1), first, None, second, **attrs))

    apart = Graph()
    gates, values = (apart.MatMul(x, first[0, half::2].T) for half in (0, 1))
    apart.output(
        apart.MatMul(apart.Mul(apart.Gelu(gates, approximate="tanh"), values), second[0].T)
    )
    check(g, expected=reference_session(apart.model()).run(None, {}))


def quantized_experts(
    g, x, router, sizes, has_zero_points=False, mixing=None, is_fed=False, **attrs
):
    bits, block_size = attrs.get("expert_weight_bits", 4), attrs.get("block_size")
    layers, zero_points = [], []
    for n, k in layer_shapes(attrs, *sizes):
        blocks = [n, k // block_size] if block_size else [n]
        scales = g.rng.uniform(0.5, 1, (EXPERTS, *blocks)) / 2**bits / 2
        levels = np.uint8(g.rng.integers(0, 256, (EXPERTS, n, k * bits // 8)))
        layers += [g.input(levels) if is_fed else levels]
        layers += [g.dtype(scales), g.random(EXPERTS, n, dtype=g.dtype) if g.chance() else None]

        packed = (EXPERTS, *blocks[:-1], -(-blocks[-1] * bits // 8))
        zero_points += [np.uint8(g.rng.integers(0, 256, packed)) if has_zero_points else None]
    unused = [None] * 3
    return microsoft(g, "QMoE", x, router, *layers, *unused, *zero_points, None, mixing, **attrs)


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_quantized_experts_by_columns_and_by_blocks(check, bits):
    def build(g):
        attrs = mixture_attrs(g) | {"expert_weight_bits": bits}
        attrs |= g.pick([{}, {"block_size": 16}, {"block_size": 32}] if bits < 8 else [{}])
        sizes = [g.pick([32, 96] if "block_size" in attrs else [8, 24, 64]) for _ in range(2)]
        x, router = routed_tokens(g, sizes[0])
        mixing = g.Sigmoid(g.Neg(router)) if g.chance(0.3) else None
        g.result(quantized_experts(g, x, router, sizes, g.chance(), mixing, g.chance(0.3), **attrs))

    check_cases(check, build, 30, **SINGLE)


@pytest.mark.parametrize("attrs", [{"accuracy_level": 4}, {"expert_weight_bits": 8}])
def test_inputs_are_rounded_to_bytes_where_onnx_runtime_rounds_them(check, attrs):
    g = Case(0, **SINGLE)
    operands = g.input(g.random(3, 64)), g.input(g.random(3, EXPERTS))
    check(g.output(quantized_experts(g, *operands, [64, 32], block_size=32, k=2, **attrs)))


def test_half_precision_experts(check):
    g = Case(0, opsets=[17], dtypes=[np.float16])
    operands = [g.input(g.random(3, width, dtype=np.float16)) for width in (32, EXPERTS)]
    g.output(quantized_experts(g, *operands, [32, 32], block_size=16, k=2))
    check(g, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("is_quantized", [False, True])
def test_a_mixture_is_one_node_and_streams(check, is_quantized):
    g = Case(2, **SINGLE)
    x = g.input(g.random(1, 20, 32), [1, "time", 32])
    router = g.Reshape(g.MatMul(x, g.random(32, EXPERTS)), [-1, EXPERTS])
    if is_quantized:
        g.output(quantized_experts(g, x, router, [32, 16], block_size=16, k=2))
    else:
        weights = g.random(EXPERTS, 8, 32) / 5, None, g.random(EXPERTS, 32, 8)
        g.output(microsoft(g, "MoE", x, router, *weights, k=2))

    assert inferred_shape(check, g) == [1, "time", 32]
    assert check.info(g)["optimized_ops"] == {"MatMul": 1, "Experts": 1}
    check.add(g)
    check.run("--axis", "time", "--chunk", 3)


def test_a_token_whose_logits_are_not_numbers_spoils_only_itself(check):
    g = Graph()
    router = np.float32([[0, np.nan, 1], [-np.inf, 0, -np.inf]])
    weights = np.ones((3, 1, 1), np.float32)
    g.output(
        microsoft(
            g, "MoE", g.input(np.float32([[2], [3]])), g.input(router), weights, None, weights, k=2
        )
    )
    check(g, expected=[np.float32([[np.nan], [3]])])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"k": 0}, "k must be from 1 to the 3 experts"),
        ({"k": 4}, "k must be from 1 to the 3 experts"),
        ({"router": (2, 4)}, "MoE"),
        ({"router": (1, 3)}, "MoE"),
        ({"first": (3, 5, 3)}, "the weights of fc1 must have 20 elements"),
        ({"second": (3, 0, 5)}, "fixed sizes"),
        ({"second": (3, 3, 7)}, "the weights of fc2"),
        ({"use_sparse_mixer": 1}, "for the CPU"),
        ({"activation_type": "swiglu"}, "for the CPU"),
    ],
)
def test_operands_that_do_not_fit_are_refused(check, change, message):
    g = Graph()
    attrs = {"router": (2, 3), "first": (3, 5, 4), "second": (3, 4, 5)} | change
    router, first, second = (g.random(*attrs.pop(name)) for name in ("router", "first", "second"))
    operands = g.input(g.random(2, 4)), g.input(router), first, None, second
    check.refuses(g.output(microsoft(g, "MoE", *operands, **attrs)), message)

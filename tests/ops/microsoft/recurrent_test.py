"""ONNX Runtime's operators for layers with a state, their gates and MRotaryEmbedding."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft
from movement import check_cases, inferred_shape

SINGLE = {"opsets": [17], "dtypes": [np.float32]}


def tokens_input(g, *shape):
    return g.input(g.random(*shape), ["batch", "tokens", *shape[2:]])


def test_causal_convolution_in_both_layouts(check):
    def build(g):
        batch, frames, taps = g.between(1, 2), g.pick([1, 1, 2, 19]), g.between(2, 5)
        attrs = {"dilation": g.pick([1, 1, 3]), "channels_last": g.between(0, 1)}
        attrs["activation"] = g.pick(["none", "silu", "swish"])
        channels = g.pick([[6], [2, 3]])

        def signal(length, name):
            if attrs["channels_last"]:
                return g.input(g.random(batch, length, *channels), ["batch", name, *channels])
            return g.input(g.random(batch, 6, length), ["batch", 6, name])

        operands = [signal(frames, "time"), g.random(6, 1, taps)]
        operands += [g.random(6) if g.chance() else None]
        operands += [signal((taps - 1) * attrs["dilation"], "past") if g.chance(0.8) else None]
        g.result(*microsoft(g, "CausalConvWithState", *operands, outputs=2, **attrs))

    check_cases(check, build, 60, **SINGLE)


def test_linear_attention_with_each_rule_and_any_sharing_of_heads(check):
    def build(g):
        batch, tokens = g.between(1, 2), g.pick([1, 2, 9])
        queries, keys, states = g.pick([(2, 2, 2), (2, 2, 4), (4, 2, 2), (4, 1, 2), (2, 4, 4)])
        key_size, value_size = g.pick([3, 16]), g.pick([5, 32, 70])
        rule = g.pick(["linear", "gated", "delta", "gated_delta"])

        def operand(width, low=-0.4, high=0.4):
            values = np.float32(g.rng.uniform(low, high, (batch, tokens, width)))
            return g.input(values, ["batch", "tokens", width])

        widths = queries * key_size, keys * key_size, states * value_size
        operands = [*map(operand, widths)]
        operands += [g.data([batch, states, key_size, value_size]) if g.chance() else None]
        operands += [operand(states * g.pick([1, key_size]), -1, 0) if "gated" in rule else None]
        operands += [operand(g.pick([1, states]), 0, 1) if "delta" in rule else None]
        attrs = {"q_num_heads": queries, "kv_num_heads": states, "scale": g.pick([0.0, 0.7])}
        g.result(*microsoft(g, "LinearAttention", *operands, outputs=2, update_rule=rule, **attrs))

    check_cases(check, build, 80, **SINGLE)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_gates(check, dtype):
    g = Graph(opset=17)
    x, y = (g.input(g.random(2, 3, 12, dtype=dtype), ["batch", "tokens", 12]) for _ in range(2))
    g.output(*microsoft(g, "LinearAttentionGate", x, g.random(12), -g.random(12), y, outputs=2))
    g.output(microsoft(g, "LinearAttentionGate", x, 30 * g.random(12), g.random(12)))
    g.output(microsoft(g, "GatedAdd", x, y, g.input(g.random(2, 3, 1, dtype=dtype))))
    for size, attrs in [(12, {}), (4, {"activation": "sigmoid"}), (3, {"epsilon": 0.5})]:
        g.output(microsoft(g, "GatedRMSNorm", x, g.random(size, dtype=dtype), y, **attrs))
    check(g, **({"rtol": 2e-3, "atol": 2e-3} if dtype is np.float16 else {}))


def multimodal_rotary(g, x, positions, pairs=6, **attrs):
    angles = g.random(50, pairs)
    return microsoft(g, "MRotaryEmbedding", x, positions, np.cos(angles), np.sin(angles), **attrs)


def test_multimodal_rotary_embedding_in_each_layout(check):
    def build(g):
        batch, tokens, size = g.between(1, 2), g.between(1, 5), g.pick([12, 16])
        attrs = {"interleaved": g.between(0, 1), "mrope_layout": g.between(0, 1)}
        attrs |= {"mrope_section": g.pick([[2, 2, 2], [3, 2, 1], [6, 0, 0], [4, 0, 2]])}
        attrs |= g.pick([{}, {"scale": 0.5}])
        attrs |= {"num_heads": 3, "rotary_embedding_dim": 12 if size > 12 else g.pick([0, 12])}

        x = g.random(*g.pick([[batch, tokens, 3 * size], [batch, 3, tokens, size]]))
        x = g.input(x, ["batch", *x.shape[1:-2], "tokens", x.shape[-1]])
        positions = g.input(g.rng.integers(0, 50, (3, batch, tokens)), [3, "batch", "tokens"])
        g.result(multimodal_rotary(g, x, positions, **attrs))

    check_cases(check, build, 40, **SINGLE)


@pytest.mark.parametrize(
    ("position", "sections", "message"),
    [
        (-1, [2, 2, 2], "index"),
        (50, [2, 2, 2], "index"),
        (0, [2, 2, 1], "mrope_section"),
        (0, [2**63 - 1, 2**63 - 1, 8], "mrope_section"),
    ],
)
def test_bad_positions_and_sections_are_refused(check, position, sections, message):
    g = Graph()
    operands = tokens_input(g, 1, 2, 12), g.input(np.full((3, 1, 2), position))
    check.refuses(g.output(multimodal_rotary(g, *operands, mrope_section=sections)), message)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"state_window": 2}, "for the CPU"),
        ({"q_num_heads": 0}, "heads"),
        ({"kv_num_heads": 2**62}, "heads"),
    ],
)
def test_linear_attention_refuses_what_it_cannot_run(check, attrs, message):
    g = Graph()
    attrs = {"q_num_heads": 2, "kv_num_heads": 2, "update_rule": "linear"} | attrs
    operands = [tokens_input(g, 1, 2, 8)] * 3
    check.refuses(g.output(microsoft(g, "LinearAttention", *operands, **attrs)), message)


def test_a_gated_delta_layer_has_symbolic_shapes_and_streams(check):
    g = Graph(opset=17)
    x = g.input(g.random(1, 20, 16), [1, "time", 16])
    positions = g.input(g.rng.integers(0, 50, (3, 1, 20)), [3, 1, "time"])

    attrs = {"channels_last": 1, "activation": "silu", "outputs": 2}
    mixed, _ = microsoft(g, "CausalConvWithState", x, g.random(16, 1, 4) / 4, **attrs)
    keys = multimodal_rotary(g, mixed, positions, 4, mrope_section=[2, 1, 1], num_heads=2)
    rates = g.MatMul(x, g.random(16, 4) / 4)
    gates = microsoft(g, "LinearAttentionGate", rates, g.random(4), [-1.0] * 4, rates, outputs=2)
    attrs = {"q_num_heads": 2, "kv_num_heads": 4, "outputs": 2}
    read, _ = microsoft(g, "LinearAttention", mixed, keys, x, None, *gates, **attrs)
    g.output(microsoft(g, "GatedRMSNorm", read, g.random(4), x))

    assert inferred_shape(check, g) == [1, "time", 16]
    for chunk in (1, 3):
        check.add(g)
        check.run("--axis", "time", "--chunk", chunk)

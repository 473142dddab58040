"""ONNX's Attention, FlexAttention, LinearAttention and RotaryEmbedding."""

import numpy as np
import pytest
from oracle import specified
from seeded import SeededGraph
from streams import check_stream


def heads_input(g, rank, batch, heads, tokens, size, dtype):
    """Tokens of one count have one symbol, as an exporter would write them."""
    shape = [batch, heads, tokens, size] if rank == 4 else [batch, tokens, heads * size]
    return g.input(g.random(*shape, dtype=dtype), [*shape[:-2], f"tokens_{tokens}", shape[-1]])


def random_mask(g, scores, dtype, is_causal):
    """Every query sees the first key. The reference cannot make some masks causal."""
    shape = [g.pick(size, 1) for size in scores[:2]] + list(scores[2:])
    if g.opset > 23:
        shape[-1] = max(shape[-1] - g.pick(0, 1), 1)
    mask = g.random(*shape[g.pick(0, 1, 2) :], dtype=dtype if is_causal else g.pick(bool, dtype))
    mask[..., 0] = 1
    return g.operand(mask)


def random_attention(seed):
    g = SeededGraph((23, 24, 25)[seed % 5 % 3], seed)
    rank, dtype = g.pick(3, 4), g.pick(np.float32, np.float32, np.float64)
    batch, shared, group = g.sizes(3, 1, 3)
    queries, size, value_size = g.sizes(3, 1, 20)
    keys, past, is_causal = g.pick(queries, queries, 5), g.pick(None, 0, 6), g.pick(0, 1)
    heads = shared * group

    operands = [
        heads_input(g, rank, batch, heads, queries, size, dtype),
        heads_input(g, rank, batch, shared, keys, size, dtype),
        heads_input(g, rank, batch, shared, keys, value_size, dtype),
        g.pick(None, random_mask(g, (batch, heads, queries, keys + (past or 0)), dtype, is_causal)),
    ]
    if past is not None:
        operands += [heads_input(g, 4, batch, shared, past, n, dtype) for n in (size, value_size)]
    elif g.opset > 23 and seed % 3 == 0:
        # The reference needs a mask for the whole batch to add the padding to.
        # Its causal mask ignores the counts, so they are left to a test of their own.
        counts, is_causal = g.sizes(batch, 1, keys), 0
        operands[3:] = [g.random(batch, 1, queries, keys, dtype=dtype), None, None, counts]

    attrs = {"is_causal": is_causal, "scale": g.pick(None, 0.25)}
    attrs |= g.pick({}, {}, {"qk_matmul_output_mode": g.pick(1, 2, 3), "softcap": 2.0})
    if g.opset > 24:
        attrs |= {f"{side}_window_size": g.pick(None, -1, 0, 2, 7) for side in ("left", "right")}
        attrs["right_window_size"] = None if is_causal else attrs["right_window_size"]
    if rank == 3:
        attrs |= {"q_num_heads": heads, "kv_num_heads": shared}
    return g.output(*g.Attention(*operands, outputs=[True] * g.pick(1, 3, 3, 4), **attrs))


def test_attention_follows_the_specification(check):
    for seed in range(250):
        g = random_attention(seed)
        check.add(g, expected=specified(g))
    check.run()


@pytest.mark.parametrize("queries", [1, 3, 8])
def test_causal_queries_are_the_last_of_the_keys_that_are_not_padding(check, queries):
    g = SeededGraph(24)
    counts = np.int64([6, 8, 2, 0])
    operands = [g.input(g.random(4, 2, tokens, 8)) for tokens in (queries, 8, 8)]
    mask = g.random(queries, 8)
    g.output(g.Attention(*operands, mask, None, None, g.input(counts), is_causal=1))
    check(g)


def test_a_causal_query_sees_the_whole_cache_before_it(check):
    g = SeededGraph(24)
    zeros, values = np.zeros((1, 1, 4, 1), np.float32), np.float32([3, 5, 10, 99])
    operands = map(g.input, [zeros[:, :, :2], zeros, values.reshape(zeros.shape)])
    g.output(g.Attention(*operands, None, None, None, [3], is_causal=1))
    check(g, expected=[np.float32([[[[4], [6]]]])])


@pytest.mark.parametrize("softcap", [0.0, 5.0])
def test_a_query_that_sees_no_key_gets_zeros(check, softcap):
    g = SeededGraph(23)
    x = g.input(g.random(1, 2, 2, 4))
    check(g.output(g.Attention(x, x, x, np.array([[0, 0], [1, 0]], bool), softcap=softcap)))


def test_causal_attention_with_rotary_positions_streams(shell):
    g = SeededGraph(23)
    x = g.input(g.random(1, 30, 16), [1, "time", 16])
    positions = g.Unsqueeze(g.Range(0, g.Gather(g.Shape(x), 1), 1), [0])
    turned = g.RotaryEmbedding(x, g.random(64, 4), g.random(64, 4), positions, num_heads=2)
    g.output(g.Attention(turned, turned, x, is_causal=1, q_num_heads=2, kv_num_heads=2))
    check_stream(shell, g, "--capacity", 64)


@pytest.mark.parametrize(
    "ahead", [{"is_causal": 1}, {"right_window_size": 0}, {"right_window_size": 2}]
)
def test_attention_in_a_window_streams_without_a_cache_of_all_keys(shell, ahead):
    g = SeededGraph(25)
    x = g.input(g.random(1, 30, 16), [1, "time", 16])
    g.output(g.Attention(x, x, x, left_window_size=4, q_num_heads=2, kv_num_heads=2, **ahead))
    check_stream(shell, g)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_causal", [0, 1])
def test_the_widest_window_hides_nothing(check, dtype, is_causal):
    graphs = []
    for size in (-1, 2**63 - 1):
        g = SeededGraph(25)
        x = g.input(g.random(1, 2, 5, 4, dtype=dtype))
        window = {"left_window_size": size, "right_window_size": size}
        graphs.append(g.output(g.Attention(x, x, x, is_causal=is_causal, **window)))
    check(graphs[1], expected=specified(graphs[0]))


def test_bodies_change_scores_and_probabilities(check):
    for seed in range(24):
        g = SeededGraph(26, seed)
        query, key, value = g.random(2, 4, 3, 8), g.random(2, 2, 5, 8), g.random(2, 2, 5, 6)
        bias = g.random(3, 5)
        captured = g.input(bias)

        bodies = {}
        for name in g.pick([], ["score_mod"], ["prob_mod"], ["score_mod", "prob_mod"]):
            body = g.body()
            bodies[name] = body.output(body.Mul(body.input(g.random(2, 4, 3, 5)), captured))
        g.output(
            g.FlexAttention(
                *map(g.operand, (query, key, value)), domain="ai.onnx.preview", **bodies
            )
        )

        scores = query @ key.repeat(2, 1).swapaxes(2, 3) / 8**0.5
        weights = np.exp(scores * (bias if "score_mod" in bodies else 1))
        weights *= (bias if "prob_mod" in bodies else 1) / weights.sum(-1, keepdims=True)
        check.add(g, expected=[weights @ value.repeat(2, 1)])
    check.run()


def linear_attention(g, rule, tokens):
    batch, heads, group, key_size, value_size = g.sizes(5, 1, 4)

    def signal(width, scale=1.0, shift=0.0):
        return g.input(scale * g.random(batch, tokens, width) + shift, [batch, "time", width])

    attrs = {"q_num_heads": heads * group, "kv_num_heads": heads, "scale": g.pick(None, 0.5)}
    if g.opset > 28:
        attrs |= g.pick({}, {"q_num_heads": heads, "v_num_heads": heads * group})

    states = attrs.get("v_num_heads", heads)
    operands = [
        signal(attrs["q_num_heads"] * key_size),
        signal(heads * key_size, 0.3),
        signal(states * value_size),
        g.pick(None, g.constant(g.random(batch, states, key_size, value_size))),
        signal(states * g.pick(1, key_size), 0.1, -0.3) if "gated" in rule else None,
        signal(g.pick(1, states), 0.1, 0.5) if "delta" in rule else None,
    ]
    outputs = 3 if g.opset > 28 else 2
    return g.output(*g.LinearAttention(*operands, update_rule=rule, outputs=outputs, **attrs))


@pytest.mark.parametrize("rule", ["linear", "gated", "delta", "gated_delta"])
def test_linear_attention_updates_its_state_by_each_rule(check, shell, rule):
    for seed in range(20):
        g = linear_attention(SeededGraph((27, 29)[seed % 2], seed), rule, tokens=seed)
        check.add(g, expected=specified(g))
    check.run()
    check_stream(shell, g, expected=specified(g))


def test_pairs_are_turned_by_their_positions(check):
    for seed in range(60):
        g = SeededGraph(23, seed)
        batch, heads, tokens = g.sizes(3)
        pairs, rest = g.pick(1, 4, 19), g.pick(0, 6)
        x = heads_input(g, g.pick(3, 4), batch, heads, tokens, 2 * pairs + rest, np.float32)
        positions = g.pick([], [g.rng.integers(0, 9, (batch, tokens))])
        tables = [g.random(*([9] if positions else [batch, tokens]), pairs) for _ in range(2)]

        attrs = {"interleaved": g.pick(0, 1), "rotary_embedding_dim": 2 * pairs if rest else 0}
        check.add(
            g.output(
                g.RotaryEmbedding(x, *map(g.operand, tables + positions), num_heads=heads, **attrs)
            )
        )
    check.run()


@pytest.mark.parametrize("position", [-1, 3])
def test_a_position_outside_the_caches_is_refused(check, position):
    g = SeededGraph(23)
    g.output(
        g.RotaryEmbedding(
            g.random(1, 1, 1, 4), g.random(3, 2), g.random(3, 2), g.input([[position]])
        )
    )
    check.refuses(g, f"the position {position} is outside")

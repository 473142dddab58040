"""ONNX Runtime's attention operators and its RotaryEmbedding, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft
from movement import check_cases
from oracle import reference_session

SINGLE = {"opsets": [17], "dtypes": [np.float32]}


def tokens_input(g, batch, tokens, width, name="tokens"):
    return g.input(g.random(batch, tokens, width), ["batch", name, width])


def rotary_tables(g, pairs):
    angles = g.random(200, pairs)
    return np.cos(angles), np.sin(angles)


def padding_mask(g, batch, queries, keys, forms):
    """Every sequence keeps its first key, unless the form pads on the left."""
    ends = g.rng.integers(1, keys + 1, batch)
    masks = {
        "ends": ends,
        "range": np.concatenate([ends, ends // 2]),
        "offsets": np.concatenate([ends, np.arange(batch + 1), np.arange(batch + 1)]),
        "keys": np.arange(keys) < ends[:, None],
        "pairs": g.rng.random((batch, queries, keys)) < 0.7 + (np.arange(keys) == 0),
    }
    mask = masks.get(g.pick([None, *forms]))
    if mask is None:
        return None
    return g.input(np.int32(mask), [f"m{next(g.numbers)}" for _ in mask.shape])


def score_bias(g, batch, heads, queries, keys):
    shape = [g.pick([1, batch]), g.pick([1, heads]), queries, keys]
    return g.data(shape) if g.chance(0.3) else None


def head_attrs(g, heads):
    attrs = {"num_heads": heads, "unidirectional": g.between(0, 1)}
    attrs |= g.pick([{}, {"scale": 0.3}])
    return attrs | ({} if attrs["unidirectional"] else g.pick([{}, {"mask_filter_value": -2.0}]))


def test_attention_with_each_mask_and_a_cache(check):
    def build(g):
        batch, tokens, heads, past = g.between(1, 3), g.pick([1, 3, 20]), 2, g.pick([0, 0, 4])
        attrs, width = head_attrs(g, heads), 24
        if not past and g.chance(0.3):
            attrs["qkv_hidden_sizes"], width = [8, 8, 12], 28

        forms = ["ends", "keys", "pairs"] + ([] if attrs["unidirectional"] else ["range"])
        operands = [tokens_input(g, batch, tokens, 6), g.random(6, width) / 2, g.random(width)]
        operands += [padding_mask(g, batch, tokens, past + tokens, forms)]
        operands += [g.data([2, batch, heads, past, 4]) if past else None]
        operands += [None if past else score_bias(g, batch, heads, tokens, tokens)]
        outputs = [True, past > 0 or (width == 24 and g.chance())]
        g.result(*microsoft(g, "Attention", *operands, outputs=outputs, **attrs))

    check_cases(check, build, 80, **SINGLE)


def test_multi_head_attention_with_each_mask_and_a_cache(check):
    def build(g):
        batch, tokens, heads, past = g.between(1, 3), g.pick([1, 3, 20]), 2, g.pick([0, 0, 4])
        keys = g.pick([tokens, 5])
        name, width = g.pick(["keys", "tokens" if keys == tokens else "keys"]), g.pick([8, 12])
        width = 8 if past else width

        operands = [tokens_input(g, batch, tokens, 8), tokens_input(g, batch, keys, 8, name)]
        operands += [tokens_input(g, batch, keys, width, name)]
        operands += [g.random(16 + width) if g.chance() else None]
        operands += [
            padding_mask(g, batch, tokens, past + keys, ["ends", "keys", "pairs", "offsets"])
        ]
        operands += [score_bias(g, batch, heads, tokens, past + keys)]
        operands += [g.data([batch, heads, past, 4]) if past else None for _ in range(2)]
        outputs = [True] + [past > 0 or (width == 8 and g.chance())] * 2
        attrs = head_attrs(g, heads)
        g.result(*microsoft(g, "MultiHeadAttention", *operands, outputs=outputs, **attrs))

    check_cases(check, build, 100, **SINGLE)


def test_cached_cross_attention_adds_only_the_bias_of_the_queries(check):
    g = Graph()
    operands = [tokens_input(g, 2, 3, 8), *(g.input(g.random(2, 2, 5, 4)) for _ in range(2))]
    check(g.output(microsoft(g, "MultiHeadAttention", *operands, g.random(24), num_heads=2)))


@pytest.mark.parametrize("packed", [2, 3])
def test_packed_heads_give_what_separate_ones_do(check, packed):
    """ONNX Runtime takes the packed layouts only on GPUs."""
    apart = Graph()
    arrays, bias = [apart.random(2, 3, 8) for _ in range(3)], apart.random(24)
    apart.output(
        microsoft(apart, "MultiHeadAttention", *map(apart.input, arrays), bias, num_heads=2)
    )

    g = Graph()
    stack = np.stack([array.reshape(2, 3, 2, 4) for array in arrays[-packed:]], axis=3)
    operands = [*map(g.input, [*arrays[:-packed], stack]), *[None] * (packed - 1), bias]
    g.output(microsoft(g, "MultiHeadAttention", *operands, num_heads=2))
    check(g, expected=reference_session(apart.model()).run(None, apart.feeds))


def test_quantized_attention(check):
    def build(g):
        batch, tokens, past = g.between(1, 3), g.pick([1, 7]), g.pick([0, 4])
        columns = g.pick([(), (24,)])
        operands = [g.input(g.random(batch, tokens, 6, dtype=np.uint8), ["batch", "tokens", 6])]
        operands += [g.random(6, 24, dtype=np.int8), g.random(24), np.float32(0.1)]
        operands += [np.asarray(g.rng.uniform(0.05, 0.1, columns), np.float32)]
        operands += [padding_mask(g, batch, tokens, past + tokens, ["ends", "keys"])]
        operands += [np.uint8(4), g.random(*columns, dtype=np.int8)]
        operands += [g.data([2, batch, 2, past, 4]) if past else None]
        g.result(
            *microsoft(g, "QAttention", *operands, outputs=[True, past > 0], **head_attrs(g, 2))
        )

    check_cases(check, build, 30, **SINGLE)


def test_rotary_embedding_in_each_layout(check):
    def build(g):
        batch, tokens, turned = g.between(1, 3), g.between(1, 5), g.pick([8, 4])
        attrs = {"interleaved": g.between(0, 1)}
        if turned < 8 or g.chance():
            attrs |= {"num_heads": 3, "rotary_embedding_dim": turned}
        x = g.pick([[batch, tokens, 24], [batch, 3, tokens, 8]])
        declared = ["batch", *x[1:-2], "tokens", x[-1]]
        positions = g.input(g.rng.integers(0, 100, g.pick([(1,), (batch, tokens)])))
        operands = g.input(g.random(*x), declared), positions, *rotary_tables(g, turned // 2)
        g.result(microsoft(g, "RotaryEmbedding", *operands, **attrs))

    check_cases(check, build, 30, **SINGLE)


def group_query_lengths(g):
    """A padded prompt, a further one, or a step of decoding: new tokens, and each total."""
    batch, tokens, past = g.between(1, 3), g.pick([2, 5, 40]), g.pick([3, 110])
    tokens, totals = g.pick(
        [
            (tokens, [tokens, *g.rng.integers(1, tokens + 1, batch - 1)]),
            (tokens, [past + tokens]),
            (1, [past + 1, *g.rng.integers(1, past + 2, batch - 1)]),
        ]
    )
    return tokens, np.int32(totals)


def test_group_query_attention_over_its_options(check):
    def build(g):
        tokens, totals = group_query_lengths(g)
        batch, total, (heads, shared) = (
            len(totals),
            int(totals[0]),
            g.pick([(2, 2), (4, 2), (3, 1)]),
        )
        attrs = {"num_heads": heads, "kv_num_heads": shared}
        attrs |= g.pick([{}, {}, {"local_window_size": 3}, {"causal": 0}])
        for option in ({"scale": 0.1}, {"softcap": 1.5}, {"smooth_softmax": 1}, {"do_rotary": 1}):
            attrs |= option if g.chance(0.4) else {}

        widths = [32 * heads, 32 * shared, 32 * shared]
        widths = g.pick([widths, [sum(widths), 0, 0]])
        operands = [tokens_input(g, batch, tokens, width) if width else None for width in widths]
        room = g.pick([total - tokens, total + 2])
        has_past = room > 0 or g.chance()
        operands += [g.data([batch, shared, room, 32]) if has_past else None for _ in range(2)]
        operands += [g.input(totals - 1), g.operand(total, np.int32), None, None, None]
        if "do_rotary" in attrs:
            attrs["rotary_interleaved"] = g.between(0, 1)
            positions = g.input(g.rng.integers(0, 100, (batch, tokens))) if g.chance(0.3) else None
            operands[-3:] = *rotary_tables(g, g.pick([8, 16])), positions
        operands += [score_bias(g, batch, heads, tokens, total)]
        operands += [g.random(heads) if g.chance(0.3) else None]
        output, *present = microsoft(g, "GroupQueryAttention", *operands, outputs=3, **attrs)

        # ONNX Runtime's own code paths differ on what padding sees through a window.
        if "local_window_size" in attrs:
            output = g.Mul(output, np.float32(np.arange(tokens) < totals[:, None])[..., None])
        g.result(output, *present)

    check_cases(check, build, 150, **SINGLE)


def decoder_step(layers=1, last_key=5, **attrs):
    """Attention layers as ONNX Runtime's model builder writes them, with lengths from the mask."""
    g = Graph(opset=17)
    x = tokens_input(g, 1, 1, 32)
    mask = g.input(np.int64([[1] * 5 + [last_key - 4]]), ["batch", "total"])
    last_keys = g.Cast(g.Sub(g.ReduceSum(mask, [1]), [1]), to=6)
    total = g.Cast(g.Gather(g.Shape(mask), 1), to=6)
    tables = [g.constant(table) for table in rotary_tables(g, 8)]

    for _ in range(layers):
        past = [g.input(g.random(1, 1, 5, 16), ["batch", 1, "past", 16]) for _ in range(2)]
        operands = [g.MatMul(x, g.random(32, width) / 6) for width in (32, 16, 16)]
        operands += [*past, last_keys, total, *tables]
        attrs |= {"num_heads": 2, "kv_num_heads": 1, "do_rotary": 1}
        x, *present = microsoft(g, "GroupQueryAttention", *operands, outputs=3, **attrs)
        g.output(*present)
    return g.output(x)


def test_a_decoder_layer_needs_no_mask_and_copies_its_cache_once(check):
    one, two = (check.info(decoder_step(layers)) for layers in (1, 2))
    added = {op: count - one["optimized_ops"][op] for op, count in two["optimized_ops"].items()}
    layer = {"MatMul": 3, "RotaryEmbedding": 2, "ExtendCache": 2, "Attention": 1}
    assert {op: count for op, count in added.items() if count} == layer

    assert two["outputs"][0]["shape"] == ["batch", 1, "max(total, past)", 16]
    assert two["outputs"][-1]["shape"] == ["batch", "tokens", 32]
    check(decoder_step(2))


@pytest.mark.parametrize("last_key", [-1, 6])
def test_a_length_outside_the_cache_is_refused(check, last_key):
    check.refuses(decoder_step(last_key=last_key), f"sequence 0 ends at key {last_key}")


def test_unsupported_options_are_refused(check):
    g = Graph()
    operands = tokens_input(g, 1, 2, 4), g.random(4, 12), g.random(12)
    check.refuses(
        g.output(microsoft(g, "Attention", *operands, num_heads=1, do_rotary=1)), "do_rotary"
    )

    g = Graph()
    operands = [tokens_input(g, 1, 2, 4)] * 3
    check.refuses(g.output(microsoft(g, "MultiHeadAttention", *operands, num_heads=3)), "3 heads")


def test_a_causal_model_of_these_operators_streams(check):
    g = Graph(opset=17)
    x = g.input(g.random(1, 3, 20), [1, 3, "time"])
    x = microsoft(g, "FusedConv", x, g.random(8, 3, 3) / 3, pads=[2, 0], activation="Tanh")
    x = g.Transpose(x, perm=[0, 2, 1])
    mixed = microsoft(
        g, "Attention", x, g.random(8, 24) / 3, g.random(24), num_heads=2, unidirectional=1
    )
    x = microsoft(g, "SkipLayerNormalization", mixed, x, g.random(8))
    check.add(g.output(microsoft(g, "MultiHeadAttention", x, x, x, num_heads=2, unidirectional=1)))
    check.run("--axis", "time", "--chunk", 3)

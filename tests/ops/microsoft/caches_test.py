"""The other caches of ONNX Runtime's attention: sliding, quantized, padded and shared by beams."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft
from movement import Case, check_cases
from onnx import TensorProto
from oracle import reference_session

SINGLE = {"opsets": [17], "dtypes": [np.float32]}
HEADS, SHARED, SIZE = 4, 2, 32

INPUTS = ["query", "key", "value", "past_key", "past_value", "last", "total", "cosines", "sines"]
INPUTS += ["positions", "bias", "sinks", "k_scale", "v_scale", "q_norm", "k_norm", "counts"]


def tokens_input(g, batch, tokens, width):
    return g.input(g.random(batch, tokens, width), ["batch", "tokens", width])


def group_query(g, tokens, totals, capacity, outputs=3, past=None, **options):
    """An option is an input of that name, or else an attribute."""
    batch = len(totals)
    operands = {
        name: tokens_input(g, batch, tokens, heads * SIZE)
        for name, heads in [("query", HEADS), ("key", SHARED), ("value", SHARED)]
    }
    for name in ("past_key", "past_value"):
        cache = past() if past else g.random(batch, SHARED, capacity, SIZE)
        operands[name] = g.input(cache, ["batch", SHARED, "past", cache.shape[3]])
    operands |= {"last": g.input(np.int32(totals) - 1), "total": g.input(np.int32(max(totals)))}

    operands |= {name: options.pop(name) for name in INPUTS if name in options}
    attrs = {"num_heads": HEADS, "kv_num_heads": SHARED, "outputs": outputs} | options
    return microsoft(g, "GroupQueryAttention", *map(operands.get, INPUTS), **attrs)


def extras(g, tokens, totals):
    options = {"softcap": 1.5} if g.chance(0.3) else {}
    if g.chance(0.3):
        options["sinks"] = g.random(HEADS)
    if g.chance(0.3):
        shape = g.pick([1, len(totals)]), g.pick([1, HEADS]), tokens, max(totals)
        options["bias"] = g.input(g.random(*shape))
    if g.chance():
        angles = g.random(64, SIZE // 2)
        options |= {"do_rotary": 1, "cosines": np.cos(angles), "sines": np.sin(angles)}
    return options


def first_rows(g, value, counts, axis):
    """Zeroes the rest, which ONNX Runtime leaves as it finds them."""
    rows = g.Range(0, g.Gather(g.Shape(value), axis), 1)
    keeps = g.Less(g.Unsqueeze(rows, [1]), np.reshape(counts, (-1, *[1] * (axis + 1))))
    return g.Where(keeps, g.Cast(value, to=TensorProto.FLOAT), 0.0)


def resident(totals, capacity, window):
    period = capacity - window + 1
    return [n - max(-((capacity - n) // period), 0) * period for n in totals]


def step_sizes(g):
    """A prompt, a further one, or a step of decoding for sequences of different lengths."""
    tokens = g.pick([2, 7, 20])
    return g.pick(
        [
            (tokens, [tokens] * g.between(1, 2)),
            (tokens, [tokens + g.between(1, 30)]),
            (1, [g.between(2, 40) for _ in range(g.between(1, 3))]),
        ]
    )


def quantization(g, batch, capacity):
    bits, kind = g.pick([4, 8]), g.pick(["PER_TENSOR", "PER_CHANNEL"])
    shape = (1,) if kind == "PER_TENSOR" else (1, SHARED, 1, SIZE)
    k_scale, v_scale = np.float32(g.rng.uniform(3, 5, (2, *shape)) / 2**bits)

    def past():
        levels = g.rng.integers(0, 256, (batch, SHARED, capacity, SIZE * bits // 8))
        return levels.astype(np.int8 if bits == 8 else np.uint8)

    attrs = {"k_quant_type": kind, "v_quant_type": kind, "kv_cache_bit_width": bits}
    return attrs | {"k_scale": k_scale, "v_scale": v_scale, "past": past}


def test_a_sliding_cache_over_its_options(check):
    def build(g):
        (tokens, totals), window = step_sizes(g), g.pick([1, 4, 9])
        capacity = window + g.pick([0, 1, 5])
        options = extras(g, tokens, totals)
        options |= quantization(g, len(totals), capacity) if g.chance(0.25) else {}
        options |= {"local_window_size": window, "sliding_window_cache": 1}

        output, *presents = group_query(g, tokens, totals, capacity, **options)
        kept = resident(totals, capacity, window)
        g.result(output, *(first_rows(g, present, kept, 2) for present in presents))

    check_cases(check, build, 120, **SINGLE)


def test_a_quantized_cache_over_its_options(check):
    def build(g):
        tokens, totals = step_sizes(g)
        capacity = max(totals) + g.pick([-tokens, 2])
        options = extras(g, tokens, totals) | quantization(g, len(totals), capacity)
        g.result(*group_query(g, tokens, totals, capacity, **options))

    check_cases(check, build, 60, **SINGLE)


def test_chunks_that_are_padded_to_one_length(check):
    def build(g):
        tokens, slides = g.pick([1, 5]), g.chance()
        counts = g.rng.integers(0, tokens + 1, 3)
        totals = [int(count) + g.between(0 if count else 1, 20) for count in counts]
        totals[0] += tokens
        capacity, options = 7 if slides else 32, extras(g, tokens, totals)
        options |= {"local_window_size": 4, "sliding_window_cache": 1} if slides else {}

        options["counts"] = g.input(np.int32(counts))
        output, *presents = group_query(g, tokens, totals, capacity, **options)
        kept = resident(totals, capacity, 4) if slides else totals
        g.result(first_rows(g, output, counts, 1), *(first_rows(g, x, kept, 2) for x in presents))

    check_cases(check, build, 60, **SINGLE)


def test_the_scores_before_and_after_the_softmax(check):
    def build(g):
        tokens, totals = g.pick([step_sizes(g), (4, [4, 2])])
        options = extras(g, tokens, totals) | {"qk_output": g.between(1, 2)}
        if min(totals) >= tokens:
            options |= g.pick([{}, {"local_window_size": 3}, {"causal": 0}])
        capacity = max(totals) + g.pick([-tokens, 2])
        g.result(*group_query(g, tokens, totals, capacity, outputs=4, **options))

    check_cases(check, build, 60, **SINGLE)


@pytest.mark.parametrize(
    ("attrs", "epsilons"),
    [({}, (1e-6, 1e-6)), ({"qk_norm_epsilon": 0.5, "k_norm_epsilon": 2.0}, (0.5, 2.0))],
)
def test_the_norms_of_queries_and_keys_come_before_their_rotation(check, attrs, epsilons):
    """ONNX Runtime takes them only on GPUs, so it gets them as nodes."""

    def model(is_fused):
        g = Graph(opset=17)
        angles, scales = g.random(9, SIZE // 2), g.random(2, SIZE)
        options = {"do_rotary": 1, "cosines": np.cos(angles), "sines": np.sin(angles)}

        for name, heads, scale, epsilon in zip(
            "qk", (HEADS, SHARED), scales, epsilons, strict=True
        ):
            x = tokens_input(g, 1, 3, heads * SIZE)
            if is_fused:
                options |= {f"{name}_norm": scale} | attrs
            else:
                x = g.Reshape(x, [0, 0, heads, SIZE])
                x = g.Reshape(g.SimplifiedLayerNormalization(x, scale, epsilon=epsilon), [0, 0, -1])
            options["query" if name == "q" else "key"] = x
        return g.output(*group_query(g, 3, [5], 2, **options))

    apart = model(is_fused=False)
    check(model(is_fused=True), expected=reference_session(apart.model()).run(None, apart.feeds))


@pytest.mark.parametrize("is_quantized", [False, True])
def test_a_prompt_streams_past_a_sliding_cache(check, is_quantized):
    g = Case(1, **SINGLE)
    x = g.input(
        g.random(1, 30, (HEADS + 2 * SHARED) * SIZE), [1, "time", (HEADS + 2 * SHARED) * SIZE]
    )
    total = g.Cast(g.Gather(g.Shape(x), 1), to=TensorProto.INT32)
    options = quantization(g, 1, 5) if is_quantized else {}
    past = options.pop("past", lambda: g.random(1, SHARED, 5, SIZE))()

    operands = [x, None, None, past, past, g.Unsqueeze(g.Sub(total, np.int32(1)), [0]), total]
    operands += [*[None] * 5, options.pop("k_scale", None), options.pop("v_scale", None)]
    options |= {"num_heads": HEADS, "kv_num_heads": SHARED, "local_window_size": 4}
    result = microsoft(
        g, "GroupQueryAttention", *operands, outputs=3, sliding_window_cache=1, **options
    )
    check.add(g.output(result[0]))
    check.run("--axis", "time", "--chunk", 3)


SLIDING = {"local_window_size": 4, "sliding_window_cache": 1}
BYTES = {"k_quant_type": "PER_TENSOR", "v_quant_type": "PER_TENSOR"}


@pytest.mark.parametrize(
    ("totals", "capacity", "options", "message"),
    [
        ([9], 3, SLIDING, "room for its window of 4 tokens"),
        ([9], 0, SLIDING, "its cache is empty"),
        ([9, 0], 4, SLIDING, "sequence 1 ends at key -1"),
        ([9], 4, {"sliding_window_cache": 1}, "needs a local window"),
        ([9], 4, SLIDING | {"local_window_size": 2**40}, "needs a local window"),
        ([9], 4, SLIDING | {"counts": np.int32([3])}, "does not fit its new tokens"),
        ([9], 4, SLIDING | {"counts": np.int32([-1])}, "does not fit its new tokens"),
        ([9], 12, {"counts": np.int32([3])}, "ends at key -1"),
        ([9], 9, {"counts": np.int32([1])}, "ends at key 9"),
        ([9], 7, BYTES, "scales for both"),
        ([9], 7, BYTES | {"k_scale": [1.0], "v_scale": [1.0]}, "GroupQueryAttention"),
        ([9], 7, {"q_norm": [1.0] * 8}, "GroupQueryAttention"),
    ],
)
def test_lengths_and_options_that_do_not_fit_are_refused(check, totals, capacity, options, message):
    g = Graph()
    check.refuses(g.output(*group_query(g, 2, totals, capacity, **options)), message)


def typed(g, *names):
    """ONNX Runtime cannot infer the type of the scores."""
    g.output(*names)
    for output in g.outputs:
        output.type.tensor_type.elem_type = TensorProto.FLOAT
    return g


def decoder_attention(g, op, operands, mask, bias, past, length, sources, **attrs):
    """The two operators take the same inputs in different orders."""
    attrs["num_heads"] = SHARED
    if op == "MultiHeadAttention":
        return microsoft(g, op, *operands, bias, mask, None, *past, length, sources, **attrs)

    attrs |= {"past_present_share_buffer": length is not None, "output_qk": attrs["outputs"] != 3}
    width = None if sources is None else g.input(np.int32([2]))
    return microsoft(g, op, *operands, mask, None, *past, length, width, sources, bias, **attrs)


@pytest.mark.parametrize("op", ["MultiHeadAttention", "DecoderMaskedMultiHeadAttention"])
def test_shared_buffers_with_and_without_beams(check, op):
    def build(g):
        tokens, old = g.pick([1, 1, 3]) if op == "MultiHeadAttention" else 1, g.between(0, 6)
        operands = [tokens_input(g, 4, tokens, SHARED * SIZE) for _ in range(3)]
        past = [g.data([4, SHARED, 9, SIZE]) for _ in range(2)]
        mask = np.int32(np.arange(old + tokens) >= g.rng.integers(0, old + 1, (4, 1)))
        mask = g.input(mask) if g.chance(0.3) else None
        bias = g.random(3 * SHARED * SIZE) if g.chance() else None
        sources = np.int32(g.rng.integers(0, 2, (2, 2, 9)))
        sources = g.input(sources) if tokens == 1 and g.chance() else None

        attrs = {"unidirectional": g.between(0, 1)} if op == "MultiHeadAttention" else {}
        rest = mask, bias, past, g.input(np.int32([old])), sources
        typed(g, *decoder_attention(g, op, operands, *rest, outputs=g.pick([3, 4]), **attrs))

    check_cases(check, build, 50, **SINGLE)


@pytest.mark.parametrize("op", ["MultiHeadAttention", "DecoderMaskedMultiHeadAttention"])
def test_cross_attention_gives_its_scores(check, op):
    g = Graph(opset=17)
    operands = [tokens_input(g, 2, 1, SHARED * SIZE)]
    operands += [g.input(g.random(2, SHARED, 7, SIZE)) for _ in range(2)]
    rest = g.input(np.int32(g.rng.random((2, 7)) < 0.8)), None, [None] * 2, None, None
    check(typed(g, *decoder_attention(g, op, operands, *rest, outputs=[True, False, False, True])))


def beam_step(old=2, beam=1, reach=5, is_packed=False):
    g = Graph(opset=17)
    parts = g.random(3, 2, 1, SHARED * SIZE)
    operands = (
        [g.input(np.concatenate(parts, -1)), None, None] if is_packed else map(g.input, parts)
    )
    past = [g.input(g.random(2, SHARED, 5, SIZE)) for _ in range(2)]
    rest = None, None, past, np.int32([old]), np.full((1, 2, reach), beam, np.int32)
    return typed(
        g, *decoder_attention(g, "DecoderMaskedMultiHeadAttention", operands, *rest, outputs=3)
    )


def test_a_packed_step_gives_what_separate_operands_do(check):
    """ONNX Runtime takes the packed form only on GPUs."""
    apart = beam_step()
    check(
        beam_step(is_packed=True), expected=reference_session(apart.model()).run(None, apart.feeds)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"old": 5}, "ends at key 5"),
        ({"old": -1}, "ends at key -1"),
        ({"old": 2**31 - 1}, "ends at key"),
        ({"beam": 2}, "names beam 2"),
        ({"beam": -1}, "names beam -1"),
        ({"reach": 1}, "do not both reach token 2"),
    ],
)
def test_a_step_outside_its_buffer_or_its_beams_is_refused(check, change, message):
    check.refuses(beam_step(**change), message)

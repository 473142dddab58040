"""A decoder's caches grow in place, and no array that the caller holds changes."""

import gc

import numpy as np
import onnxruntime
import pytest
from graphs import Graph
from microsoft import microsoft
from onnx import TensorProto

import runnel

HEADS, SHARED_HEADS, SIZE = 4, 2, 8
WIDE = 16  # the least size of a head for which ONNX Runtime slides a cache of bytes
PAST = ["batch", SHARED_HEADS, "past", SIZE]


def split_heads(g, x, heads):
    projected = g.MatMul(x, g.random(SIZE, heads * SIZE).astype(g.dtype) / 3)
    return g.Transpose(g.Reshape(projected, [0, 0, heads, SIZE]), perm=[0, 2, 1, 3])


def written_out(g, x, pasts):
    """As PyTorch exports it, with a mask that is built from the lengths."""
    presents = [g.Concat(past, split_heads(g, x, SHARED_HEADS), axis=-2) for past in pasts]
    keys, values = (
        g.Reshape(g.Expand(g.Unsqueeze(present, [2]), [2, 1, 1]), [0, HEADS, -1, SIZE])
        for present in presents
    )
    old, total = (g.Gather(g.Shape(cache), 2) for cache in (pasts[0], presents[0]))
    shown = g.LessOrEqual(g.Range(0, total, 1), g.Unsqueeze(g.Range(old, total, 1), [1]))

    scores = g.MatMul(split_heads(g, x, HEADS), g.Transpose(keys, perm=[0, 1, 3, 2]))
    weights = g.Softmax(g.Where(shown, scores, g.dtype(-np.inf)), axis=-1)
    return g.MatMul(weights, values), *presents


def standard(g, x, pasts):
    operands = [split_heads(g, x, heads) for heads in (HEADS, SHARED_HEADS, SHARED_HEADS)]
    return g.Attention(*operands, None, *pasts, is_causal=1, outputs=3)


def group_query(g, x, pasts):
    total = g.Add(g.Gather(g.Shape(pasts[0]), 2), g.Gather(g.Shape(x), 1))
    total = g.Cast(total, to=TensorProto.INT32)
    last_keys = g.Expand(g.Sub(total, np.int32(1)), g.Shape(x, end=1))
    operands = [g.MatMul(x, g.random(SIZE, n * SIZE) / 3) for n in (HEADS, *[SHARED_HEADS] * 2)]
    attrs = {"num_heads": HEADS, "kv_num_heads": SHARED_HEADS, "outputs": 3}
    return microsoft(g, "GroupQueryAttention", *operands, *pasts, last_keys, total, **attrs)


LAYERS = [written_out, standard, group_query]


def decoder_model(layer, dtype=np.float32):
    g = Graph(opset=23)
    g.dtype = dtype
    x = g.input(g.random(1, 1, SIZE, dtype=dtype), ["batch", "tokens", SIZE], "x")

    # onnxruntime-genai's builder leaves the size of a head open.
    declared = [*PAST[:3], "size"] if layer is group_query else PAST
    pasts = [g.input(empty(1, dtype)[0], declared, name) for name in ("keys", "values")]
    return g.output(*layer(g, x, pasts)).model().SerializeToString()


def empty(batch, dtype=np.float32):
    return [np.zeros((batch, SHARED_HEADS, 0, SIZE), dtype)] * 2


def tokens(rng, count, batch=1, dtype=np.float32):
    return rng.standard_normal((batch, count, SIZE)).astype(dtype)


def step(session, x, caches):
    result, *presents = session.run(None, {"x": x, "keys": caches[0], "values": caches[1]})
    return result, presents


def assert_close(actual, expected, tolerance=2e-5):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_cache_that_is_fed_back_is_seldom_copied(layer):
    model, rng = decoder_model(layer), np.random.default_rng(0)
    ours, theirs = runnel.InferenceSession(model), onnxruntime.InferenceSession(model)
    caches = expected_caches = empty(2)

    copies = 0
    for count in [5] + [1] * 300:
        x, past = tokens(rng, count, batch=2), caches
        result, caches = step(ours, x, caches)
        expected, expected_caches = step(theirs, x, expected_caches)
        assert_close(result, expected)
        copies += caches[0].ctypes.data != past[0].ctypes.data

    assert_close(caches, expected_caches)
    assert copies <= 7


@pytest.mark.parametrize("layer", LAYERS)
def test_histories_that_diverge_leave_every_held_array_as_it_was(layer):
    model, rng = decoder_model(layer), np.random.default_rng(1)
    sessions = [runnel.InferenceSession(model), runnel.InferenceSession(model)]
    theirs = onnxruntime.InferenceSession(model)
    held = [(empty(1), empty(1))]

    for _ in range(150):
        caches, copies = held[-1] if rng.random() < 0.7 else held[rng.integers(len(held))]
        if rng.random() < 0.1:
            length = rng.integers(copies[0].shape[2] + 1)
            caches, copies = ([c[:, :, :length] for c in pair] for pair in (caches, copies))

        x = tokens(rng, rng.choice([1, 1, 1, 3, 9]))
        result, presents = step(sessions[rng.integers(2)], x, caches)
        assert_close(result, step(theirs, x, copies)[0])
        held.append((presents, [present.copy() for present in presents]))

    del sessions
    gc.collect()
    for caches, copies in held:
        np.testing.assert_array_equal(caches, copies)


def test_what_the_caller_writes_into_a_cache_is_read():
    model, rng = decoder_model(written_out), np.random.default_rng(2)
    ours, theirs = runnel.InferenceSession(model), onnxruntime.InferenceSession(model)
    caches = empty(2)
    for _ in range(4):
        caches = step(ours, tokens(rng, 2, batch=2), caches)[1]

    caches[1][:] = caches[1][::-1].copy()
    x = tokens(rng, 1, batch=2)
    assert_close(step(ours, x, caches)[0], step(theirs, x, caches)[0])


def test_a_cache_that_was_not_fed_back_is_contiguous():
    session, rng = runnel.InferenceSession(decoder_model(standard)), np.random.default_rng(3)
    for count in (9, 4):
        assert step(session, tokens(rng, count), empty(1))[1][0].flags.c_contiguous


@pytest.mark.parametrize("layer", LAYERS)
def test_a_decoder_takes_steps_of_any_length_and_is_cut_back(layer):
    model, rng = decoder_model(layer), np.random.default_rng(4)
    decoder = runnel.Decoder(runnel.InferenceSession(model))
    theirs = onnxruntime.InferenceSession(model)
    caches = empty(1)

    for _ in range(80):
        if rng.random() < 0.2:
            length = rng.integers(caches[0].shape[2] + 1)
            decoder.cut(length)
            caches = [cache[:, :, :length] for cache in caches]

        x = tokens(rng, rng.choice([1, 1, 2, 7, 40]))
        expected, caches = step(theirs, x, caches)
        (result,) = decoder.run(None, {"x": x})
        assert_close(result, expected)

    decoder.reset()
    x = tokens(rng, 3, batch=2)
    assert_close(decoder.run(None, {"x": x})[0], step(theirs, x, empty(2))[0])


def test_a_failed_step_or_cut_leaves_a_decoder_as_it_was():
    model, rng = decoder_model(standard), np.random.default_rng(5)
    decoder = runnel.Decoder(runnel.InferenceSession(model))
    x = tokens(rng, 6)
    decoder.run(None, {"x": x[:, :5]})

    with pytest.raises(runnel.InputError, match='"keys" has 5 tokens, so it cannot be cut to 6'):
        decoder.cut(6)
    with pytest.raises(runnel.InputError):
        decoder.run(None, {"x": tokens(rng, 1, batch=3)})

    expected = step(onnxruntime.InferenceSession(model), x, empty(1))[0]
    assert_close(decoder.run(None, {"x": x[:, 5:]})[0], expected[:, :, 5:])


def test_other_state_starts_as_zeros_and_cannot_be_cut_back():
    g = Graph()
    x = g.input(g.random(2, 3), ["batch", 3], "x")
    total = g.Add(g.input(g.random(2, 3), ["batch", 3], "total"), x)
    session = runnel.InferenceSession(g.output(g.Neg(total), total).model().SerializeToString())
    with pytest.raises(runnel.UnsupportedError, match="give `state`"):
        runnel.Decoder(session)

    decoder, ones = runnel.Decoder(session, {total: "total"}), np.ones((2, 3), np.float32)
    assert [decoder.run(None, {"x": ones})[0][1, 2] for _ in range(3)] == [-1, -2, -3]
    assert decoder.run(None, {"x": ones, "total": ones * 10})[0][0, 0] == -11
    with pytest.raises(runnel.UnsupportedError, match='"total" is not a cache of tokens'):
        decoder.cut(0)


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("level", ["ORT_ENABLE_ALL", "ORT_DISABLE_ALL"])
def test_half_caches_hold_the_rounded_keys_and_values(layer, level):
    model, rng = decoder_model(layer), np.random.default_rng(6)
    level = runnel.GraphOptimizationLevel[level]
    options = runnel.SessionOptions(half_caches=True, graph_optimization_level=level)
    ours, theirs = runnel.InferenceSession(model, options), onnxruntime.InferenceSession(model)

    # Without the optimizer, attention that is written out is not recognized.
    is_found = layer is not written_out or level.name == "ORT_ENABLE_ALL"
    dtype = np.float16 if is_found else np.float32
    caches, expected_caches = empty(1, dtype), empty(1)

    for count in [20, 1, 1, 7, 1]:
        x, past = tokens(rng, count), caches
        result, caches = step(ours, x, caches)
        expected, expected_caches = step(theirs, x, expected_caches)
        assert_close(result, expected, 1e-2)

    assert caches[0].dtype == dtype
    assert_close(caches, expected_caches, 1e-3)
    assert (caches[0].ctypes.data == past[0].ctypes.data) == is_found


def test_a_float16_model_extends_its_cache_in_place():
    rng = np.random.default_rng(7)
    ours = runnel.InferenceSession(decoder_model(written_out, np.float16))
    theirs = onnxruntime.InferenceSession(decoder_model(written_out))
    caches, expected_caches = empty(1, np.float16), empty(1)

    for count in [6, 1, 1]:
        x, past = tokens(rng, count, dtype=np.float16), caches
        result, caches = step(ours, x, caches)
        expected, expected_caches = step(theirs, x.astype(np.float32), expected_caches)
        assert_close(result, expected, 2e-2)
    assert caches[0].ctypes.data == past[0].ctypes.data


def test_a_stream_takes_half_caches_too():
    model, rng = decoder_model(standard), np.random.default_rng(8)
    session = runnel.InferenceSession(model, runnel.SessionOptions(half_caches=True))
    _, keys, values = (output.name for output in session.get_outputs())
    state = {keys: "keys", values: "values"}
    stream = runnel.Stream(session, "tokens", state=state, windows={"x": (1, 1)}, capacity=16)

    x = tokens(rng, 9)
    expected = step(onnxruntime.InferenceSession(model), x, empty(1))[0]
    assert_close(np.concatenate(stream.push(x)[0], axis=2), expected, 1e-2)


def sliding_model(bits=None):
    """As the builder writes it: an input is as long as all tokens, and a head has any size."""
    g = Graph(opset=17)
    x = g.input(g.random(1, 1, SIZE), ["batch", "tokens", SIZE], "x")
    total = g.Cast(g.Shape(g.input(g.random(1), ["total"], "seen")), to=TensorProto.INT32)
    dtype, attrs, scales = np.float32, {}, []
    if bits:
        dtype, scales = np.int8, [*[None] * 5, [0.05], [0.05]]
        attrs = {
            "k_quant_type": "PER_TENSOR",
            "v_quant_type": "PER_TENSOR",
            "kv_cache_bit_width": 8,
        }

    operands = [g.MatMul(x, g.random(SIZE, n * WIDE) / 3) for n in (HEADS, *[SHARED_HEADS] * 2)]
    operands += [g.input(dtype(0), [*PAST[:3], "size"], name) for name in ("keys", "values")]
    operands += [g.Sub(total, np.int32(1)), g.Squeeze(total), *scales]
    attrs |= {"num_heads": HEADS, "kv_num_heads": SHARED_HEADS, "local_window_size": 16}
    attrs |= {"sliding_window_cache": 1, "outputs": 3}
    return (
        g.output(*microsoft(g, "GroupQueryAttention", *operands, **attrs))
        .model()
        .SerializeToString()
    )


@pytest.mark.parametrize(("bits", "is_half"), [(None, False), (None, True), (8, False)])
def test_a_decoder_starts_a_sliding_cache_by_itself_and_never_cuts_it(bits, is_half):
    model, rng = sliding_model(bits), np.random.default_rng(0)
    reference = onnxruntime.InferenceSession(model)
    options = runnel.SessionOptions(half_caches=is_half)
    decoder = runnel.Decoder(runnel.InferenceSession(model, options))

    seen, caches = 0, [np.zeros((1, SHARED_HEADS, 21, WIDE), np.int8 if bits else np.float32)] * 2
    for count in [5, *[1] * 20, 30, 1, 2, *[1] * 8]:
        seen += count
        feeds = {"x": tokens(rng, count), "seen": np.zeros(seen, np.float32)}
        expected, *caches = reference.run(None, feeds | {"keys": caches[0], "values": caches[1]})
        (actual,) = decoder.run(None, feeds)
        np.testing.assert_allclose(actual, expected, atol=5e-3 if is_half else 1e-5)

    with pytest.raises(runnel.UnsupportedError, match="keeps only a window"):
        decoder.cut(3)

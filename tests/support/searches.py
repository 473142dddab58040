"""Small decoders inside the search operators, with the names and shapes that ONNX Runtime needs."""

import numpy as np
from microsoft import microsoft
from onnx import TensorProto, helper

VOCABULARY, HEADS, SIZE, FEATURES = 20, 2, 4, 3
HIDDEN = HEADS * SIZE
END, PADDING, START = 8, 0, 9


def integers(body, name, *shape):
    return body.input(np.int32(0), list(shape), name)


def floats(body, name, *shape):
    return body.input(np.float32(0), list(shape), name)


def give(body, value, name, *shape):
    body.nodes.append(helper.make_node("Identity", [value], [name]))
    body.outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))


def logits_of(g, body, x):
    """The weights are the enclosing graph's, as the converters leave them."""
    give(body, body.MatMul(x, g.head), "logits", "rows", "tokens", g.columns)


def add_weights(g, columns=VOCABULARY):
    g.columns = columns
    g.words, g.places = (g.constant(g.random(n, HIDDEN)) for n in (VOCABULARY, 40))
    g.projection = g.constant(g.random(HIDDEN, 3 * HIDDEN) / 3)
    g.head = g.constant(
        np.pad(g.random(HIDDEN, VOCABULARY) / 2, [(0, 0), (0, columns - VOCABULARY)])
    )


def gpt_decoder(g, shares_buffer=False):
    body = g.body()
    ids, positions = (
        integers(body, name, "rows", "tokens") for name in ("input_ids", "position_ids")
    )
    mask = integers(body, "attention_mask", "rows", "total")
    past = floats(body, "past_0", 2, "rows", HEADS, "past", SIZE)

    x = body.Add(body.Gather(g.words, ids), body.Gather(g.places, positions))
    operands = [x, g.projection, np.zeros(3 * HIDDEN, np.float32), mask, past]
    attrs = {"num_heads": HEADS, "unidirectional": 1, "outputs": 2}
    if shares_buffer:
        operands += [None, integers(body, "past_sequence_length", 1)]
        attrs["past_present_share_buffer"] = 1
    mixed, present = microsoft(body, "Attention", *operands, **attrs)

    logits_of(g, body, body.Add(x, mixed))
    give(body, present, "present_0", 2, "rows", HEADS, "total", SIZE)
    return body


def heads_of(body, x):
    return body.Transpose(body.Reshape(x, [0, 0, HEADS, SIZE]), perm=[0, 2, 1, 3])


def decode(g, body, ids, past, cross, mask):
    """Gives the logits, and returns the new keys and values."""
    x = body.Gather(g.words, ids)
    attrs = {"num_heads": HEADS, "unidirectional": 1, "outputs": 3}
    operands = [x, body.Sin(x), body.Neg(x), None, None, None, *past]
    mixed, *present = microsoft(body, "MultiHeadAttention", *operands, **attrs)
    read = microsoft(body, "MultiHeadAttention", mixed, *cross, None, mask, num_heads=HEADS)
    logits_of(g, body, body.Add(body.Add(x, mixed), read))
    return present


def give_caches(body, caches, kind):
    for cache, half in zip(caches, ("key", "value"), strict=True):
        give(body, cache, f"present_{half}_{kind}_0", "rows", HEADS, kind, SIZE)


def encoder(g, is_whisper, also_decodes=True):
    body, mask = g.body(), None
    if is_whisper:
        frames = floats(body, "encoder_input_ids", "rows", FEATURES, "cross")
        states = body.MatMul(body.Transpose(frames, perm=[0, 2, 1]), g.random(FEATURES, HIDDEN))
    else:
        states = body.Gather(g.words, integers(body, "encoder_input_ids", "rows", "cross"))
        mask = integers(body, "encoder_attention_mask", "rows", "cross")
    cross = [heads_of(body, states), heads_of(body, body.Cos(states))]

    if also_decodes:
        ids = integers(body, "decoder_input_ids", "rows", "tokens")
        present = decode(g, body, ids, [], cross, mask)
        give(body, states, "encoder_hidden_states", "rows", "cross", HIDDEN)
        give_caches(body, present, "self")
    give_caches(body, cross, "cross")
    return body


def cross_decoder(g, is_whisper, takes_states=False, tokens=1):
    body = g.body()
    ids = integers(body, "input_ids", "rows", tokens)
    mask = None if is_whisper else integers(body, "encoder_attention_mask", "rows", "cross")
    if takes_states:
        floats(body, "encoder_hidden_states", "rows", "cross", HIDDEN)

    past, cross = (
        [
            floats(body, f"past_{half}_{kind}_0", "rows", HEADS, kind, SIZE)
            for half in ("key", "value")
        ]
        for kind in ("self", "cross")
    )
    give_caches(body, decode(g, body, ids, past, cross, mask), "self")
    return body


def setting(g, number):
    return g.input(np.array([number], np.float32 if isinstance(number, float) else np.int32))


def search(g, op, *operands, **attrs):
    attrs = {"eos_token_id": END, "pad_token_id": PADDING} | attrs
    results = microsoft(g, op, *operands, **attrs)
    return g.output(*([results] if isinstance(results, str) else results))

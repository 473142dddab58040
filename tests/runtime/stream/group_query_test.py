"""GroupQueryAttention over a whole signal, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto
from streams import check_stream, save_feeds

TOKENS, HEADS, SHARED_HEADS, HEAD_SIZE = 40, 4, 2, 16


def decoder(mask=None, batch=1, past=None, has_positions=False, **attrs):
    """Its lengths come from the signal's shape, or from a mask as in ONNX Runtime's builder."""
    g = Graph(opset=17)
    x = g.input(g.random(batch, TOKENS, 8), [batch, "time", 8])
    total = g.Gather(g.Shape(x), 1)
    sums = g.Expand(total, [batch])
    if mask is not None:
        sums = g.ReduceSum(g.input(np.int64(mask), [batch, "time"]), [1])
    lengths = [g.Cast(value, to=TensorProto.INT32) for value in (g.Sub(sums, [1]), total)]

    widths = HEADS, SHARED_HEADS, SHARED_HEADS
    operands = [g.MatMul(x, g.random(8, heads * HEAD_SIZE) / 3) for heads in widths]
    shape = batch, SHARED_HEADS, past, HEAD_SIZE
    operands += [None if past is None else g.input(g.random(*shape)) for _ in range(2)]

    angles = g.random(TOKENS + 5, HEAD_SIZE // 2)
    operands += [*lengths, *([np.cos(angles), np.sin(angles)] if "do_rotary" in attrs else [])]
    if has_positions:
        operands.append(g.input(np.arange(5, TOKENS + 5)[None], [batch, "time"]))

    attrs |= {"num_heads": HEADS, "kv_num_heads": SHARED_HEADS, "domain": "com.microsoft"}
    return g.output(*g.GroupQueryAttention(*operands, outputs=3, **attrs))


ONES = np.ones((2, TOKENS))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_rotary": 1, "batch": 2},
        {"do_rotary": 1, "rotary_interleaved": 1, "has_positions": True},
        {"softcap": 1.5, "smooth_softmax": 1},
        {"mask": ONES, "batch": 2, "past": 0, "do_rotary": 1},
    ],
)
def test_it_streams_with_a_cache(shell, options):
    check_stream(shell, decoder(**options), "--capacity", TOKENS)


@pytest.mark.parametrize("mask", [None, ONES])
def test_a_local_window_needs_no_capacity(shell, mask):
    check_stream(shell, decoder(mask, batch=2, local_window_size=5, do_rotary=1))


def test_padding_on_the_right_is_hidden(shell):
    mask = np.arange(TOKENS) < np.array([[TOKENS], [23]])
    check_stream(shell, decoder(mask, batch=2, do_rotary=1), "--capacity", TOKENS)


@pytest.mark.parametrize("zero", [0, 7])
@pytest.mark.parametrize("chunk", [1, 160])
def test_a_mask_with_a_zero_ahead_of_a_one_fails(shell, zero, chunk):
    g = decoder([np.arange(TOKENS) != zero], local_window_size=5)
    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time", "-o", "out.npz"
    assert "pad on the right" in shell("stream", *words, "--chunk", chunk, status=1).stderr


def test_a_past_that_is_not_empty_is_refused_with_the_way_out(shell):
    g = decoder(past=3)
    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time", "-o", "out.npz"
    assert "run the model in steps" in shell("stream", *words, status=1).stderr

"""Products, windows and normalizations whose sizes are out of all proportion to their data."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft

HUGE, LARGEST = 2**45, 2**31 - 1


def nothing(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
def test_a_kernel_without_channels_gives_the_bias_however_large_it_is(check, op, dtype):
    g = Graph()
    channels = (2, 0) if op == "Conv" else (0, 2)
    x, bias = g.input(nothing(1, 0, 3, 1, dtype=dtype)), g.random(2, dtype=dtype)
    weights = nothing(*channels, 2**25, 2**25, dtype=dtype)
    g.output(g.node(op, x, weights, bias, auto_pad="SAME_UPPER"))
    check(g, expected=[np.broadcast_to(bias[:, None, None], (1, 2, 3, 1))])


def test_an_input_without_channels_may_have_any_length(check):
    g = Graph()
    x, weights = g.input(nothing(1, 0, HUGE, dtype=np.float64)), nothing(0, 1, 1, dtype=np.float64)
    g.output(g.ConvTranspose(x, weights, output_shape=[4]))
    check(g, expected=[np.zeros((1, 1, 4))])


@pytest.mark.parametrize("shape", [(2, 0, 2**25, 2**25), (0, 2, 1, 1)])
def test_integer_weights_may_be_empty(check, shape):
    g = Graph()
    x = g.input(nothing(1, shape[1], 3, 1, dtype=np.uint8))
    g.output(g.ConvInteger(x, nothing(*shape, dtype=np.uint8), auto_pad="SAME_UPPER"))
    check(g, expected=[nothing(1, shape[0], 3, 1, dtype=np.int32)])


def test_a_pair_of_convolutions_may_begin_without_channels(check):
    g = Graph()
    bias, weights = g.random(8), g.random(8, 1, 1, 1)
    first = g.Conv(g.input(nothing(1, 0, 100, 100), ["n", 0, 100, 100]), nothing(8, 0, 1, 1), bias)
    g.output(g.Conv(first, weights, group=8))
    assert check.info(g)["optimized_ops"]["ConvPair"] == 1
    check(g, expected=[np.broadcast_to(bias[:, None, None] * weights[:, 0], (1, 8, 100, 100))])


def test_a_pair_of_convolutions_takes_no_memory_for_padding(check):
    g = Graph()
    x, weights = g.random(1, 8, 100, 100), g.random(8, 1, 3, 1)
    first = g.Conv(g.input(x), np.eye(8, dtype=np.float32)[..., None, None])
    g.output(g.Conv(first, weights, group=8, dilations=[10**9, 1], pads=[10**9, 0, 10**9, 0]))
    assert check.info(g)["optimized_ops"]["ConvPair"] == 1
    check(g, expected=[x * weights[:, :, 1:2, 0]])


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
def test_a_pool_spends_nothing_on_padding(check, op):
    g = Graph()
    x = g.random(1, 2, 3, 4)
    attrs = {"kernel_shape": [LARGEST] * 2, "strides": [LARGEST] * 2, "pads": [2**30] * 4}
    g.output(g.node(op, g.input(x), **attrs))
    check(g, expected=[(x.max if op == "MaxPool" else x.mean)((2, 3), keepdims=True)])


def test_a_window_has_a_largest_span(check):
    g = Graph()
    attrs = {"kernel_shape": [LARGEST], "dilations": [LARGEST], "auto_pad": "SAME_UPPER"}
    g.output(g.MaxPool(g.input(g.random(1, 1, 4)), **attrs))
    check.refuses(g, "a window may span at most 2147483647")


def test_the_largest_transposed_stride_is_packed_in_linear_time(check):
    g, stride = Graph(), 2**16
    weights = g.random(2, 1, stride)
    x = g.input(np.ones((1, 2, 1), np.float32))
    g.output(g.ConvTranspose(x, weights, strides=[stride], group=2))
    check(g, expected=[weights.reshape(1, 2, stride)])


def test_transposed_strides_have_a_largest_product(check):
    g = Graph()
    x = g.input(g.random(1, 1, 1, 1))
    g.output(g.ConvTranspose(x, g.random(1, 1, 1, 1), strides=[256, 257]))
    check.refuses(g, "the product of the strides may be at most 65536")


def test_a_batch_of_empty_samples_has_no_statistics(check):
    g = Graph()
    x = nothing(HUGE, 1, 0)
    g.output(*g.BatchNormalization(g.input(x), *g.random(4, 1), training_mode=1, outputs=3)[1:])
    check(g, expected=[np.float32([np.nan])] * 2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_empty_rows_have_no_statistics(check, dtype):
    g = Graph()
    x = g.input(nothing(2, 0, dtype=dtype))
    g.output(*g.LayerNormalization(x, nothing(0, dtype=dtype), outputs=2)[1:])
    check(g, expected=[np.full((2, 1), np.nan, np.float32)])


def test_attention_without_queries_may_have_any_number_of_heads(check):
    g = Graph(opset=23)
    keys = g.random(1, 1, 2, 3, dtype=np.float64)
    queries = g.input(nothing(1, HUGE, 0, 3, dtype=np.float64))
    g.output(g.Attention(queries, g.input(keys), keys, outputs=2)[1])
    check(g, expected=[keys])


def test_an_einsum_that_would_never_end_is_refused(shell):
    g = Graph()
    vectors = [g.input(g.random(100)) for _ in range(12)]
    g.output(g.Einsum(*vectors, equation=",".join("abcdefghijkl") + "->"))
    np.savez(shell.folder / "feeds.npz", **g.feeds)
    message = shell.error("run", shell.save_model(g), "-i", "feeds.npz", "--no-optimize")
    assert "split it into Einsums of two operands" in message


def test_a_fused_convolution_that_does_not_fit_is_not_skipped(check):
    g = Graph()
    x = g.input(g.random(1, 2, 4))
    g.output(microsoft(g, "FusedConv", x, g.random(2, 3, 1), None, x, activation="Relu"))
    check.refuses(g, "number of channels")

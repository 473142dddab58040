"""What is derived of a whole-signal model: rates, lookaheads, and what prevents a stream."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto
from oracle import specified
from stream_graph import TO_THE_END
from streams import check_stream, describe_stream, save_feeds


def graph_of(layer, length=24):
    """`layer(g, x)` on a signal of [1, 2, time]."""
    g = Graph()
    return g.output(layer(g, g.input(g.random(1, 2, length), [1, 2, "time"], "x")))


def conv(g, x, kernel, **attrs):
    return g.Conv(x, g.random(2, 2, kernel), g.random(2), **attrs)


def reflected(g, x, frames):
    return g.Pad(x, [0, 0, frames, 0, 0, 0], mode="reflect")


def upsample(g, x, **attrs):
    return g.Resize(x, None, [1.0, 1.0, 2.0], **attrs)


def rnn(g, x, direction):
    ways = 2 if direction == "bidirectional" else 1
    weights = g.random(2, ways, 2, 2) / 2
    return g.RNN(g.Transpose(x, perm=[2, 0, 1]), *weights, hidden_size=2, direction=direction)


def attend(g, x, mask):
    """`mask(g, keys, queries)` says what may be seen."""
    keys = g.Range(0, g.Gather(g.Shape(x), 2), 1)
    frames = g.Transpose(x, perm=[0, 2, 1])
    scores = g.Where(mask(g, keys, g.Unsqueeze(keys, [1])), g.MatMul(frames, x), -np.inf)
    return g.MatMul(g.Softmax(scores, axis=-1), frames)


def causal_attention(g, x):
    return attend(g, x, lambda g, keys, queries: g.LessOrEqual(keys, queries))


# A layer, the output frames for so many input frames, and the lookahead.
TIMINGS = {
    "causal": (lambda g, x: conv(g, x, 3, pads=[2, 0]), [1, 1], 0),
    "centred": (lambda g, x: conv(g, x, 5, pads=[2, 2]), [1, 1], 2),
    "dilated": (lambda g, x: conv(g, x, 3, dilations=[4]), [1, 1], 8),
    "stacked": (lambda g, x: conv(g, conv(g, x, 3, pads=[1, 1]), 3, pads=[1, 1]), [1, 1], 2),
    "chomped": (lambda g, x: g.Slice(conv(g, x, 4, pads=[3, 3]), [0], [-3], [2]), [1, 1], 0),
    "cropped": (lambda g, x: g.Slice(x, [0], [-3], [2]), [1, 1], 3),
    "joined": (lambda g, x: g.Add(x, conv(g, x, 7, pads=[3, 3])), [1, 1], 3),
    "blocks": (lambda g, x: conv(g, x, 4, strides=[4]), [1, 4], 0),
    "overlapping": (lambda g, x: conv(g, x, 6, strides=[4]), [1, 4], 2),
    "transposed": (lambda g, x: g.ConvTranspose(x, g.random(2, 2, 3), strides=[3]), [3, 1], 0),
    "repeated": (upsample, [2, 1], 0),
    "interpolated": (lambda g, x: upsample(g, x, mode="linear"), [2, 1], 1),
    "recurrent": (lambda g, x: rnn(g, x, "forward"), [1, 1], 0),
    "attention": (causal_attention, [1, 1], 0),
    "reflected": (lambda g, x: conv(g, reflected(g, x, 9), 10), [1, 1], 9),
    "reflected beside a skip": (
        lambda g, x: g.Add(g.Neg(x), conv(g, reflected(g, x, 20), 21)),
        [1, 1],
        20,
    ),
    "less its seventh frame": (lambda g, x: g.Sub(x, g.Slice(x, [6], [7], [2])), [1, 1], 6),
    "last frames": (lambda g, x: g.Slice(x, [-2], [TO_THE_END], [2]), [0, 1], None),
}


@pytest.mark.parametrize(("layer", "rate", "lookahead"), TIMINGS.values(), ids=TIMINGS)
def test_rate_and_lookahead(shell, layer, rate, lookahead):
    graph = graph_of(layer)
    name = graph.outputs[0].name
    stream = describe_stream(shell, graph)

    assert stream["streamable"]
    assert (stream["rates"], stream["lookahead"]) == ({name: rate}, {name: lookahead})
    check_stream(shell, graph)


@pytest.mark.parametrize("scale", [3.0, 1.5, 0.75])
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_interpolation_at_thirds_of_a_frame(shell, scale, mode):
    def resize(g, x):
        return g.Resize(g.Unsqueeze(x, [0]), None, [1.0, 1.0, 1.0, scale], mode=mode)

    check_stream(shell, graph_of(resize))


def length_of(g, x):
    return g.Gather(g.Shape(x), [2])


def padded_to_whole_strides(g, x):
    frames = g.Ceil(g.Div(g.Cast(length_of(g, x), to=TensorProto.FLOAT), 5.0))
    missing = g.Sub(g.Mul(g.Cast(frames, to=TensorProto.INT64), 5), length_of(g, x))
    return conv(g, g.Pad(x, g.Concat([0] * 5, missing, axis=0)), 5, strides=[5])


def split_off_first_frame(g, x):
    return g.Split(x, g.Concat([1], g.Sub(length_of(g, x), 1), axis=0), axis=2, outputs=2)[1]


def first_frame_repeated(op):
    return lambda g, x: g.Concat(g.node(op, g.Slice(x, [0], [1], [2]), [1, 1, 3]), x, axis=2)


def recurrence_within_each_frame(g, x):
    """The channels are folded with time into a batch, which starts from zeros."""
    rows = g.Reshape(x, [1, -1, 1])
    zeros = g.ConstantOfShape(g.Concat([1], g.Gather(g.Shape(rows), [1]), [3], axis=0))
    weights = g.random(1, 3, 1), g.random(1, 3, 3)
    return g.Reshape(g.RNN(rows, *weights, None, None, zeros, hidden_size=3), [2, -1, 3])


SPELLINGS = {
    "padding rounded in floats": padded_to_whole_strides,
    "split along time": split_off_first_frame,
    "first frame tiled": first_frame_repeated("Tile"),
    "first frame expanded": first_frame_repeated("Expand"),
    "zeros for folded rows": recurrence_within_each_frame,
    "attention after upsampling": lambda g, x: causal_attention(g, upsample(g, x)),
}


@pytest.mark.parametrize("layer", SPELLINGS.values(), ids=SPELLINGS)
def test_what_exporters_write_by_hand_streams(shell, layer):
    check_stream(shell, graph_of(layer))


def test_inputs_may_advance_at_different_rates(shell):
    g = Graph()
    fast = g.input(g.random(1, 2, 1200), [1, 2, "samples"], "fast")
    slow = g.input(g.random(1, 2, 300), [1, 2, "time"])
    g.output(g.Add(conv(g, fast, 6, strides=[4], pads=[1, 1]), slow))

    check_stream(shell, g, "--axis=samples", "--rate=fast=4")


def same_padding(g, x):
    return conv(g, x, 3, strides=[2], auto_pad="SAME_UPPER")


def attention_among_channels(g, x):
    heads = g.Unsqueeze(x, [1])
    scores = g.MatMul(heads, g.Transpose(g.Neg(heads), perm=[0, 1, 3, 2]))
    return g.MatMul(g.Softmax(g.Mul(scores, np.float32(0.5)), axis=-1), g.Relu(heads))


def test_fused_attention_does_not_hide_a_sum_over_time(shell):
    (obstacle,) = describe_stream(shell, graph_of(attention_among_channels))["obstacles"]
    assert (obstacle["op"], obstacle["reason"][:21]) == ("Attention", "it sums over the time")


def crop_channels(g, x, region):
    mode = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize"}
    return g.Resize(x, region, None, [3], axes=[1], **mode)


def test_a_constant_region_of_each_frame_streams(shell):
    check_stream(shell, graph_of(lambda g, x: crop_channels(g, x, np.float32([0.2, 0.9]))))


# A layer, and a part of the reason why it cannot stream.
REFUSALS = {
    "mean": (lambda g, x: g.Sub(x, g.ReduceMean(x, [2])), "all of time"),
    "global pool": (lambda g, x: g.GlobalAveragePool(x), "all of time"),
    "softmax": (lambda g, x: g.Softmax(x, axis=2), "all of time"),
    "instance norm": (lambda g, x: g.InstanceNormalization(x, *g.random(2, 2)), "all of time"),
    "group norm": (
        lambda g, x: g.GroupNormalization(x, *g.random(2, 2), num_groups=1),
        "all of time",
    ),
    "covariance": (lambda g, x: g.MatMul(x, g.Transpose(x, perm=[0, 2, 1])), "sums over the time"),
    "reverse": (lambda g, x: rnn(g, x, "reverse"), "backwards"),
    "bidirectional": (lambda g, x: rnn(g, x, "bidirectional"), "backwards"),
    "reverse sum": (lambda g, x: g.CumSum(x, 2, reverse=1), "backward"),
    "flip": (lambda g, x: g.Slice(x, [-1], [-TO_THE_END], [2], [-1]), "backwards"),
    "corners": (
        lambda g, x: upsample(g, x, coordinate_transformation_mode="align_corners"),
        "align_corners",
    ),
    "wrap": (lambda g, x: g.Pad(x, [0, 0, 1, 0, 0, 0], mode="wrap"), "wraps"),
    "same padding": (same_padding, "remainder"),
    "length": (lambda g, x: g.Div(x, g.CastLike(g.Shape(x, start=2), x)), "total length"),
    "a scale for each frame": (
        lambda g, x: g.LayerNormalization(g.Transpose(x, perm=[0, 2, 1]), g.random(24, 2)),
        "every length",
    ),
    "a state for each frame": (
        lambda g, x: g.RNN(
            g.Transpose(x, perm=[0, 2, 1]), *g.random(2, 1, 2, 2), None, None, g.random(1, 24, 2)
        ),
        "every length",
    ),
    "given axis": (lambda g, x: g.CumSum(x, g.input(np.int64(2))), "not a constant"),
    "given axis of a weight": (
        lambda g, x: g.Add(x, g.CumSum(g.random(2, 1), g.input(np.int64(-9)))),
        "not a constant",
    ),
    "given region": (
        lambda g, x: crop_channels(g, x, g.input(np.float32([0.2, 0.9]))),
        "not a constant",
    ),
    "given region of a weight": (
        lambda g, x: g.Add(
            g.ReduceSum(x, [1]), crop_channels(g, g.random(2, 1)[None], g.input(np.float32([0, 1])))
        ),
        "not a constant",
    ),
    "twice": (lambda g, x: g.Concat(x, g.Neg(x), axis=2), "keep all"),
    "attention to the future": (
        lambda g, x: attend(g, x, lambda g, keys, queries: g.GreaterOrEqual(keys, queries)),
        "causal",
    ),
}


@pytest.mark.parametrize(("layer", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_names_the_node_and_the_reason(shell, layer, reason):
    graph = graph_of(layer)
    stream = describe_stream(shell, graph)
    obstacle = stream["obstacles"][0]

    assert not stream["streamable"]
    assert reason in obstacle["reason"]
    assert obstacle["name"] in [node.output[0] for node in graph.nodes]

    message = shell.error(
        "stream", "model.onnx", "-i", save_feeds(shell, graph.feeds), "--axis=time"
    )
    assert obstacle["name"] in message
    assert reason in message


def test_a_reason_that_many_nodes_share_does_not_crowd_out_the_others(shell):
    def layers(g, x):
        for _ in range(9):
            x = g.Softmax(g.Neg(x), axis=2)
        return rnn(g, x, "reverse")

    graph = graph_of(layers)
    words = [shell.save_model(graph), "-i", save_feeds(shell, graph.feeds), "--axis=time"]
    message = shell.error("stream", *words)
    assert (message.count("(Softmax)"), message.count("(RNN)")) == (1, 1)
    assert "8 more" in message


def test_every_obstacle_is_listed(shell):
    graph = graph_of(lambda g, x: rnn(g, g.Softmax(x, axis=2), "reverse"))
    obstacles = describe_stream(shell, graph)["obstacles"]

    assert [obstacle["op"] for obstacle in obstacles] == ["Softmax", "RNN"]
    assert "(RNN): it runs backwards" in shell("info", "model.onnx", "--axis=time").stdout


@pytest.mark.parametrize("length", [1, 2, 23, 24])
def test_same_padding_streams_once_the_remainder_is_pinned(shell, length):
    check_stream(shell, graph_of(same_padding, length), "--remainder", f"{length % 2}/2")

    words = ["model.onnx", "-i", "feeds.npz", "--axis=time", "-o", "out.npz"]
    assert "promised" in shell.error("stream", *words, "--remainder", f"{1 - length % 2}/2")


def test_a_full_cache_is_an_error(shell):
    check_stream(shell, graph_of(causal_attention), "--capacity=24")

    words = ["model.onnx", "-i", "feeds.npz", "--axis=time", "-o", "out.npz"]
    assert "full" in shell.error("stream", *words, "--capacity=23")


def test_a_band_needs_no_capacity(shell):
    def band(g, keys, queries):
        return g.And(g.LessOrEqual(keys, queries), g.Greater(keys, g.Sub(queries, 4)))

    check_stream(shell, graph_of(lambda g, x: attend(g, x, band), 300), "--capacity=1")


def test_a_signal_that_is_too_short_for_the_model_is_an_error(shell):
    graph = graph_of(lambda g, x: conv(g, x, 9), length=4)
    words = [shell.save_model(graph), "-i", save_feeds(shell, graph.feeds), "--axis=time"]
    assert "too short" in shell.error("stream", *words)


@pytest.mark.parametrize("mode", ["edge", "reflect"])
@pytest.mark.parametrize("sliced, before, after", [(4, 2, 2), (0, -4, 3), (0, 3, -4)])
def test_a_border_with_no_frame_to_repeat_is_an_error(shell, mode, sliced, before, after):
    def layers(g, x):
        return g.Pad(g.Slice(x, [sliced], [2**62], [2]), [0, 0, before, 0, 0, after], mode=mode)

    graph = graph_of(layers, length=4)
    words = [shell.save_model(graph), "-i", save_feeds(shell, graph.feeds), "--axis=time"]
    assert "no frame for the border" in shell.error("stream", *words, "-o", "out.npz")


def test_the_last_state_of_a_layer_that_gets_no_frame_is_an_error(shell):
    def layers(g, x):
        steps = g.Transpose(g.Slice(x, [4], [2**62], [2]), perm=[2, 0, 1])
        return g.RNN(steps, *g.random(2, 1, 2, 2), hidden_size=2, outputs=2)[1]

    graph = graph_of(layers, length=4)
    words = [shell.save_model(graph), "-i", save_feeds(shell, graph.feeds), "--axis=time"]
    assert "too short" in shell.error("stream", *words, "-o", "out.npz")


@pytest.mark.parametrize("chunk", [1, 5, 24])
def test_an_operand_that_ends_before_the_other_is_an_error_at_once(shell, chunk):
    graph = graph_of(lambda g, x: g.Mul(x, g.Slice(x, [0], [3], [2])))
    words = [shell.save_model(graph), "-i", save_feeds(shell, graph.feeds), "--axis=time"]
    assert "has only 3 frames" in shell.error("stream", *words, "--chunk", chunk, "-o", "out.npz")


def test_products_of_doubles_give_the_same_bits_for_any_chunks(shell):
    g = Graph()
    signal = g.input(g.random(2, 24, 90, dtype=np.float64), ["batch", 24, "time"])
    x = g.Conv(signal, g.random(20, 24, 3, dtype=np.float64))
    x = g.ConvTranspose(x, g.random(20, 17, 3, dtype=np.float64), strides=[2])
    g.output(g.MatMul(g.Transpose(x, perm=[0, 2, 1]), g.random(17, 33, dtype=np.float64)))
    check_stream(shell, g, expected=specified(g))

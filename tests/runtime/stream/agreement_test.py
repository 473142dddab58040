"""Where a stream takes a short cut, it gives the whole run's result or says that it cannot."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto
from streams import check_stream, save_feeds

TINY = 1e-40


def log_power(g, x):
    return g.Log(g.Add(g.Mul(x, x), TINY))


def log_mel(g, x):
    return g.Log(g.Conv(g.Add(g.Mul(x, x), TINY), np.ones((3, 2, 1), np.float32)))


def tiny_bias(g, x):
    return g.Log(g.Conv(g.Abs(x), np.ones((2, 2, 1), np.float32), np.float32([TINY, TINY])))


def tiny_epsilon(g, x):
    frames = g.Transpose(x, perm=[0, 2, 1])
    return g.LayerNormalization(frames, np.ones(2, np.float32), epsilon=TINY)


def log_of_a_decaying_state(g, x):
    """The logarithm is taken one turn after the state is computed."""
    body = g.body()
    state, frame = (body.input(np.zeros((1, 2), np.float32)) for _ in range(2))
    body.output(body.Add(body.Mul(state, 1e-5), body.Abs(frame)), body.Log(body.Max(state, 1e-44)))

    axes = {"scan_input_axes": [2], "scan_output_axes": [2]}
    return g.Scan(np.ones((1, 2), np.float32), x, body=body, num_scan_inputs=1, outputs=2, **axes)[
        1
    ]


WITH_DENORMALS = [
    log_power,
    log_mel,
    tiny_bias,
    tiny_epsilon,
    log_of_a_decaying_state,
    lambda g, x: g.Div(x, g.Max(g.Abs(x), TINY)),
    lambda g, x: g.Mul(g.Mul(g.Add(x, TINY), 1e20), 1e20),
    lambda g, x: g.Cast(g.Greater(g.Mul(x, x), 0.0), to=TensorProto.FLOAT),
]


def fading_signal(g):
    x = np.zeros((1, 2, 16), np.float32)
    x[:, :, 0], x[:, :, 14] = [0.5, -1], 1e-20
    return g.input(x, [1, 2, "time"])


@pytest.mark.parametrize("layer", WITH_DENORMALS)
def test_denormals_that_show_in_a_result_are_kept(shell, layer):
    g = Graph()
    check_stream(shell, g.output(layer(g, fading_signal(g))))


def test_denormals_that_show_in_no_result_are_flushed_beside_those_that_do(shell):
    g = Graph()
    x = fading_signal(g)
    g.output(log_power(g, x), g.Conv(g.Mul(x, 1e-20), np.ones((1, 2, 1), np.float32)))

    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds)
    _, whole = shell.outputs(*words).values()
    _, streamed = shell.outputs(*words, "--axis=time", command="stream").values()
    assert whole[0, 0, 14] > 0
    assert streamed[0, 0, 14] == 0


def softly_masked_attention(frames, is_added):
    g = Graph()
    x = g.input(frames, [1, "time", 4])
    keys = g.Range(0, g.Gather(g.Shape(x), 1), 1)
    shown = g.LessOrEqual(keys, g.Unsqueeze(keys, [1]))
    scores = g.MatMul(x if is_added else g.Neg(x), g.Transpose(x, perm=[0, 2, 1]))
    masked = g.Add(scores, g.Where(shown, 0.0, -1e4)) if is_added else g.Where(shown, scores, -1e4)
    return g.output(g.MatMul(g.Softmax(masked), x))


@pytest.mark.parametrize("is_added", [True, False])
def test_a_finite_fill_streams_while_it_hides(shell, is_added):
    check_stream(shell, softly_masked_attention(Graph().random(1, 40, 4) * 3, is_added))


@pytest.mark.parametrize("chunk", [1, 160])
@pytest.mark.parametrize("is_added", [True, False])
def test_a_stream_fails_when_an_earlier_query_could_see_a_new_key(shell, is_added, chunk):
    frames = Graph().random(1, 40, 4)
    frames[0, 30] *= 1e4
    g = softly_masked_attention(frames, is_added)

    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time", "--chunk", chunk
    message = shell.error("stream", *words, "-o", "y.npy")
    assert "the mask's fill of -10000 may no longer hide keys" in message

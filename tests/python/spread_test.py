"""Spreading a hop's work keeps the bits, and the lookahead that the stream promises."""

import numpy as np
import pytest
from graphs import Graph

import runnel

HOP = 32
HOPS = 12


def pictures(g, x):
    """[1, 16, frames, 64], with a frame for each hop."""
    x = g.Conv(x, g.random(16 * 64, 1, HOP) / 4, strides=[HOP])
    return g.Transpose(g.Reshape(x, [1, 16, 64, -1]), perm=[0, 1, 3, 2])


def rows(g, x):
    return g.Transpose(g.Conv(x, g.random(256, 1, HOP), strides=[HOP]), perm=[2, 0, 1])


def winograd(g, x):
    x = g.Conv(pictures(g, x), g.random(64, 16, 1, 1))
    return g.Conv(x, g.random(64, 64, 5, 5), pads=[2] * 4)


LAYERS = {
    "dense": lambda g, x: g.Conv(pictures(g, x), g.random(24, 16, 3, 2), pads=[1, 0, 1, 1]),
    "depthwise": lambda g, x: g.Conv(pictures(g, x), g.random(16, 1, 9, 9), group=16, pads=[4] * 4),
    "winograd": winograd,
    "transposed": lambda g, x: g.ConvTranspose(
        pictures(g, x), g.random(16, 9, 4, 5), strides=[2, 3]
    ),
    "one row": lambda g, x: g.MatMul(rows(g, x), g.random(256, 1000)),
    "recurrent": lambda g, x: g.GRU(
        g.Reshape(rows(g, x), [-1, 1, 16]), g.random(1, 96, 16), g.random(1, 96, 32), hidden_size=32
    ),
    "reflected": lambda g, x: g.Conv(
        g.Pad(x, [0, 0, 70, 0, 0, 70], mode="reflect"), g.random(40, 1, 140), strides=[HOP]
    ),
    "on the input": lambda g, x: g.Conv(
        x, g.random(999, 1, 20 * HOP), strides=[HOP], pads=[600, 0]
    ),
}


def build(layer):
    g = Graph()
    g.output(LAYERS[layer](g, g.input(g.random(1, 1, HOP * HOPS), [1, 1, "time"], "x")))
    return runnel.InferenceSession(g.model().SerializeToString()), g.feeds["x"].ravel()


def pieces_of(stream, signal, chunk):
    pieces = [stream.push(signal[i : i + chunk])[0] for i in range(0, len(signal), chunk)]
    return [*pieces, stream.flush()[0]]


def joined(stream, signal, chunk):
    return np.concatenate(pieces_of(stream, signal, chunk), stream.outputs[0].axis)


@pytest.mark.parametrize("chunk", [1, 5, 100])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_that_is_paused_gives_the_same_bits(layer, chunk):
    session, signal = build(layer)
    expected = joined(runnel.Stream(session, "time"), signal, 100)

    for options in {"quantum": 1}, {"threads": 2}:
        stream = runnel.Stream(session, "time", spread=True, **options)
        assert joined(stream, signal, chunk).tobytes() == expected.tobytes()


def test_winograds_method_gives_way_to_an_infinity_in_any_part():
    session, signal = build("winograd")
    signal[5 * HOP] = np.inf

    expected = joined(runnel.Stream(session, "time"), signal, 1)
    np.testing.assert_array_equal(
        joined(runnel.Stream(session, "time", spread=True), signal, 1), expected
    )


@pytest.mark.parametrize("layer", LAYERS)
def test_the_lookahead_grows_by_one_hop_and_is_kept(layer):
    session, signal = build(layer)
    stream = runnel.Stream(session, "time", spread=True)
    (output,) = stream.outputs
    assert output.lookahead == runnel.Stream(session, "time").outputs[0].lookahead + HOP

    made = np.cumsum([piece.shape[output.axis] for piece in pieces_of(stream, signal, 1)[:-1]])
    due = [int((pushed - output.lookahead) * output.rate) for pushed in range(1, len(signal) + 1)]
    assert (made >= due).all()


def test_the_work_is_done_in_several_pushes():
    g = Graph()
    x = g.input(g.random(1, 1, 1), [1, 1, "time"])
    for _ in range(4):
        g.output(g.Conv(x, g.random(3000, 1, HOP), strides=[HOP]))
    stream = runnel.Stream(g.model().SerializeToString(), "time", spread=True)

    counts = [sum(each.size > 0 for each in stream.push(np.float32([1]))) for _ in range(2 * HOP)]
    assert sum(counts) == 4
    assert max(counts) < 4


@pytest.mark.parametrize("layer", ["winograd", "recurrent"])
def test_a_copy_of_a_paused_stream_goes_on_by_itself(layer):
    session, signal = build(layer)
    stream = runnel.Stream(session, "time", spread=True)
    stream.push(signal[: 6 * HOP + HOP // 2])

    twin = stream.copy()
    assert joined(twin, signal, 7).tobytes() == joined(stream, signal, 7).tobytes()

"""A static input changes in mid-stream, from the frame that the docs say."""

import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session

import runnel


def open_stream(graph, axis="time", **options):
    return runnel.Stream(graph.model().SerializeToString(), axis, **options)


def test_a_recurrence_gets_the_new_value_from_the_first_frame_of_the_next_push():
    def amplifier(knob_shape):
        g = Graph()
        x = g.input(np.zeros((1, 1, 1), np.float32), ["time", 1, 1], "x")
        knob = g.input(np.zeros((1, 1, 1), np.float32), knob_shape, "knob")
        level = g.Expand(g.Softplus(g.MatMul(knob, g.random(1, 1))), g.Shape(x))
        both = g.Concat(x, level, axis=2)
        return g.output(g.LSTM(both, g.random(1, 16, 2), g.random(1, 16, 4), hidden_size=4))

    g = amplifier([1, 1, 1])
    signal, knobs = g.random(30, 1, 1), np.float32([0.5, -2, 3]).reshape(3, 1, 1, 1)
    stream = open_stream(g, inputs={"knob": knobs[0]})

    pieces = []
    for knob, chunk in zip(knobs, np.split(signal, 3), strict=True):
        stream.set_input("knob", knob + 9)
        stream.set_input("knob", knob)
        pieces += stream.push(chunk)

    feeds = {"x": signal, "knob": knobs[:, 0].repeat(10, axis=0)}
    (expected,) = reference_session(amplifier(["time", 1, 1]).model()).run(None, feeds)
    np.testing.assert_allclose(np.concatenate(pieces), expected, atol=1e-5)


def scaled_sums():
    """Each frame is the sum of itself and the next three, times exp(gain)."""
    g = Graph()
    x = g.input(np.zeros((1, 1, 1), np.float32), [1, 1, "time"], "x")
    scale = g.Exp(g.input(np.float32(0), name="gain"))
    return g.output(g.Mul(g.Conv(x, np.ones((1, 1, 4), np.float32) / 4, pads=[0, 3]), scale), scale)


def test_a_node_behind_a_lookahead_uses_it_for_the_frames_that_are_not_final():
    stream = open_stream(scaled_sums(), inputs={"gain": 0.0})
    first, scale = stream.push(np.ones(5, np.float32))
    stream.set_input("gain", 1.0)
    second, no_scale = stream.push(np.ones(3, np.float32))

    np.testing.assert_allclose(np.append(first, second), np.exp([0, 0, 1, 1, 1]), 1e-6)
    assert (scale.tolist(), no_scale.size) == ([1], 0)


def test_a_reset_and_a_copy_keep_the_value():
    stream = open_stream(scaled_sums(), inputs={"gain": 0.0})
    stream.set_input("gain", 2.0)
    stream.reset()

    for each in stream.copy(), stream:
        frames, scale = each.push(np.ones(4, np.float32))
        np.testing.assert_allclose(np.append(frames, scale), np.exp([2, 2]), 1e-6)


@pytest.mark.parametrize(("spread", "expected"), [(False, [4, 12, 12]), (True, [4, 12])])
def test_a_step_has_one_value_throughout(spread, expected):
    g = Graph()
    gain = g.input(np.float32(1), name="gain")
    g.output(g.ReduceSum(g.Mul(g.input(np.zeros(4, np.float32), name="x"), gain), keepdims=0))
    stream = open_stream(g, "x:0", windows={"x": (4, 4)}, inputs={"gain": 1.0}, spread=spread)

    pieces = stream.push(np.ones(5, np.float32))
    stream.set_input("gain", 3.0)
    pieces += stream.push(np.ones(7, np.float32))
    assert np.concatenate(pieces).tolist() == expected


def test_whole_inputs_are_set_for_the_next_signal():
    g = Graph()
    g.output(g.Relu(g.Softmax(g.input(g.random(5), ["length"], "x"))))
    stream = open_stream(g, f"{g.outputs[0].name}:0", inputs=g.feeds)
    stream.flush()

    stream.reset()
    stream.set_input("x", np.zeros(8, np.float32))
    assert stream.flush()[0].tolist() == [1 / 8] * 8


def test_what_cannot_change_is_refused():
    g = Graph()
    x = g.input(np.zeros((1, 4), np.float32), ["time", 4], "x")
    kept = g.Slice(x, [0], g.input(np.int64([2]), name="width"), [1])
    g.output(g.Mul(kept, g.input(np.ones(1, np.float32), ["n"], "gains")))
    stream = open_stream(g, inputs={"width": [2], "gains": [1.0]})

    for name, value, message in [
        ("width", [3], "a constant of this stream"),
        ("x", np.zeros((1, 4), np.float32), "is streamed"),
        ("gains", [1.0, 2.0], "must keep the dtype and shape"),
        ("gain", 1.0, "no input"),
    ]:
        with pytest.raises(runnel.InputError, match=message):
            stream.set_input(name, value)


def test_an_input_that_was_left_at_its_default_is_refused():
    g = Graph()
    gain = g.constant(np.float32(2))
    g.output(g.Mul(g.input(np.zeros(1, np.float32), ["time"]), gain))
    g.input(np.float32(2), name=gain)

    with pytest.raises(runnel.InputError, match="left at its default"):
        open_stream(g).set_input(gain, 1.0)

    stream = open_stream(g, inputs={gain: 2.0})
    stream.set_input(gain, 5.0)
    assert stream.push(np.ones(1, np.float32))[0].tolist() == [5]


@pytest.mark.parametrize("spread", [False, True])
def test_a_value_that_is_set_before_the_first_push_holds_for_the_padding_too(spread):
    g = Graph()
    padded = g.Pad(g.input(g.random(1, 1, 8), [1, 1, "time"], "x"), [0, 0, 6, 0, 0, 0])
    shifted = g.Tanh(g.Add(padded, g.input(np.float32(2), name="offset")))
    g.output(g.Conv(shifted, g.random(1, 1, 8), strides=[2]))

    stream = open_stream(g, inputs={"offset": 0.0}, spread=spread)
    stream.set_input("offset", 2.0)
    actual = np.concatenate(stream.push(g.feeds["x"]) + stream.flush(), axis=2)
    (expected,) = reference_session(g.model()).run(None, g.feeds)
    np.testing.assert_allclose(actual, expected, atol=1e-5)

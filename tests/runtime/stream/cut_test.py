"""Naming an output's axis runs what must be whole, and streams the rest."""

import json
import wave

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto
from oracle import reference_session
from streams import assert_outputs_match, save_feeds, stream_outputs
from voices import (
    WIDTH,
    align,
    conv,
    count_frames,
    encode,
    named,
    sentence,
    upsample,
    vocode,
    voice,
)

SENTENCES = [sentence(1), sentence(9), sentence(70)]


def check_cut(shell, graph, *flags, signals=SENTENCES, axis="sound:-1"):
    """Compares with ONNX Runtime, and gives what `info` says."""
    model, session = shell.save_model(graph), reference_session(graph.model())

    for feeds in signals:
        feeds = {name: np.asarray(value) for name, value in feeds.items()}
        words = [model, "-i", save_feeds(shell, feeds), "--axis", axis, *flags]
        actual = stream_outputs(shell, *words)
        expected = session.run(list(actual), feeds)
        assert_outputs_match(actual, dict(zip(actual, expected, strict=True)))
    return json.loads(shell("info", "--json", *words).stdout)["stream"]


def test_a_voice_streams_from_its_alignment_on(shell):
    found = check_cut(shell, voice())
    assert len(found["cut"]) == 1
    assert found["rates"] == {"sound": [4, 1]}
    assert found["lookahead"] == {"sound": 3}


def instance_norm(g, x):
    return g.InstanceNormalization(x, g.random(WIDTH), g.random(WIDTH))


def backwards(g, x):
    weights = g.random(2, 1, WIDTH, WIDTH) / 2
    y = g.RNN(g.Transpose(x, perm=[2, 0, 1]), *weights, hidden_size=WIDTH, direction="reverse")
    return g.Transpose(g.Squeeze(y, [1]), perm=[1, 2, 0])


@pytest.mark.parametrize("whole", [instance_norm, backwards, lambda g, x: g.Softmax(x, axis=2)])
def test_the_cut_comes_after_the_last_node_that_needs_all_of_time(shell, whole):
    def back(g, x):
        x = conv(g, whole(g, conv(g, x)))
        return vocode(g, named(g, "last", whole(g, x)))

    found = check_cut(shell, voice(back), signals=SENTENCES[1:])
    assert found["lookahead"] == {"sound": 3}


def test_a_mean_over_time_is_taken_whole_and_then_applied_frame_by_frame(shell):
    def back(g, x):
        x = named(g, "spoken", conv(g, x))
        return vocode(g, g.Sub(x, g.ReduceMean(x, [2])))

    assert check_cut(shell, voice(back))["cut"] == ["spoken"]


def test_signals_cross_the_cut_at_different_rates(shell):
    def back(g, x):
        slow = named(g, "slow", g.Softmax(x, axis=2))
        fast = named(g, "fast", g.Softmax(upsample(g, x), axis=2))
        return conv(g, g.Add(upsample(g, slow), fast))

    assert check_cut(shell, voice(back))["cut"] == ["slow", "fast"]


def test_signals_whose_lengths_are_no_multiples_are_joined_ahead_of_the_cut(shell):
    def back(g, x):
        short = g.Softmax(x, axis=2)
        long = g.Softmax(g.Pad(x, [0, 0, 2, 0, 0, 0]), axis=2)
        return vocode(g, g.Add(g.Conv(long, g.random(WIDTH, WIDTH, 3)), short))

    check_cut(shell, voice(back))


def test_the_back_may_use_a_size_that_the_front_computed(shell):
    g = Graph()
    features, ends = encode(g)
    frames = g.ReduceMax(ends, keepdims=0)
    numbers = g.Unsqueeze(g.Range(0, frames, 1), [0, 2])
    tokens = g.ReduceSum(g.Cast(g.LessOrEqual(g.Unsqueeze(ends, [1]), numbers), to=7), [0, 2])
    x = named(g, "repeated", g.Gather(features, g.Reshape(tokens, [-1]), axis=1))

    shape = g.Concat([1], g.Unsqueeze(frames, [0]), [2, 2], axis=0)
    x = g.Reshape(g.Softmax(g.Reshape(x, shape), axis=3), [1, -1, WIDTH])
    g.output(named(g, "sound", vocode(g, g.Transpose(x, perm=[0, 2, 1]))))
    assert check_cut(shell, g)["cut"] == ["repeated"]


def test_the_back_may_divide_by_the_length(shell):
    g = Graph()
    features, ends = encode(g)
    x = conv(g, named(g, "aligned", align(g, features, ends)))
    length = g.Cast(g.Shape("aligned", start=2), to=TensorProto.FLOAT)
    g.output(named(g, "sound", vocode(g, g.Div(x, length))))
    assert check_cut(shell, g)["lookahead"] == {"sound": 5}


def test_a_sound_that_is_made_of_nothing_but_its_length(shell):
    g = Graph()
    times = g.Cast(count_frames(g, encode(g)[1]), to=TensorProto.FLOAT)
    g.output(named(g, "sound", g.Sin(g.Mul(times, 0.1))))
    check_cut(shell, g, axis="sound:1")


def test_the_outputs_time_may_follow_from_an_inputs_shape(shell):
    g = Graph()
    x = g.input(g.random(1, WIDTH, 20), ["batch", WIDTH, "length"], "x")
    x = named(g, "normal", instance_norm(g, g.Conv(x, g.random(WIDTH, WIDTH, 4), strides=[3])))
    y = conv(g, x)
    g.output(named(g, "sound", vocode(g, g.Reshape(g.Neg(y), g.Shape(x)))))

    signals = [{"x": g.random(batch, WIDTH, length)} for batch, length in [(1, 20), (3, 101)]]
    assert check_cut(shell, g, signals=signals)["cut"] == ["normal"]


def test_a_batch_of_sentences_streams_together(shell):
    batch = {"tokens": np.arange(18).reshape(2, 9) % 7, "noise": np.float32(0)}
    assert check_cut(shell, voice(), signals=[batch])["frames"] == {"sound": [2, 1]}


def test_a_batch_of_one_may_be_flattened_into_time(shell):
    found = check_cut(shell, voice(lambda g, x: g.Reshape(vocode(g, x), [-1])))
    assert found["lookahead"] == {"sound": 3}


def test_only_the_outputs_with_a_named_axis_are_given(shell):
    def back(g, x):
        g.output(named(g, "mel", conv(g, x)), named(g, "level", g.ReduceMean(x)))
        return vocode(g, "mel")

    assert list(check_cut(shell, voice(back))["rates"]) == ["sound"]
    both = check_cut(shell, voice(back), "--axis=mel:2")
    assert both["rates"] == {"mel": [1, 1], "sound": [4, 1]}


def test_attention_without_a_bound_runs_whole_unless_it_is_given_a_capacity(shell):
    def back(g, x):
        x = conv(g, x)
        keys = g.Range(0, g.Gather(g.Shape(x), 2), 1)
        scores = g.MatMul(g.Transpose(x, perm=[0, 2, 1]), x)
        scores = g.Where(g.LessOrEqual(keys, g.Unsqueeze(keys, [1])), scores, -np.inf)
        y = g.MatMul(g.Softmax(scores, axis=-1), g.Transpose(x, perm=[0, 2, 1]))
        return vocode(g, g.Transpose(y, perm=[0, 2, 1]))

    graph = voice(back)
    assert check_cut(shell, graph)["lookahead"] == {"sound": 3}
    assert check_cut(shell, graph, "--capacity=400")["lookahead"] == {"sound": 5}


def test_a_seed_makes_the_noise_the_same_for_any_pulls(shell):
    model, feeds = shell.save_model(voice()), sentence(9)
    quiet = stream_outputs(shell, model, "-i", save_feeds(shell, feeds), "--axis=sound:2")

    feeds["noise"] = np.float32(1)
    noisy = stream_outputs(
        shell, model, "-i", save_feeds(shell, feeds), "--axis=sound:2", "--seed=1"
    )
    assert not np.allclose(noisy["sound"], quiet["sound"], atol=0.01)


@pytest.mark.parametrize(
    ("back", "words"),
    [
        (lambda g, x: g.Softmax(vocode(g, x), axis=2), ["Softmax", "all of time"]),
        (lambda g, x: g.Unsqueeze(g.Softmax(x, axis=2), [0]), ["Softmax", "all of time"]),
        (lambda g, x: g.NonZero(g.Reshape(x, [-1])), ["NonZero", "no formula"]),
    ],
)
def test_a_model_with_nothing_to_stream_is_refused(shell, back, words):
    words = [*words, "nothing is left to stream", "run the model whole"]
    flags = [shell.save_model(voice(back)), "-i", save_feeds(shell, sentence(9)), "--axis=sound:-1"]

    message = shell.error("stream", *flags)
    (obstacle,) = json.loads(shell("info", "--json", *flags).stdout)["stream"]["obstacles"]
    assert all(word in message and word in obstacle["reason"] for word in words), message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--axis=sound:1"], "does not vary, so it is not time"),
        (["--axis=sound:3"], "has no axis 3"),
        (["--axis=sound:2", "--axis=sound:0"], "has two time axes"),
        (["--axis=sound:2", "--axis=tokens:1"], "either inputs or outputs"),
        (["--axis=sound:2", "--rate=tokens=2"], 'input "tokens" is whole'),
        (["--axis=sound:2", "--remainder=0/2"], "need no promise"),
    ],
)
def test_options_that_do_not_fit_whole_inputs_are_refused(shell, flags, words):
    model, feeds = shell.save_model(voice()), save_feeds(shell, sentence(9))
    assert words in shell.error("stream", model, "-i", feeds, *flags)


def test_sizes_that_turn_out_otherwise_than_planned_are_an_error(shell):
    """The search takes a number that is used as a size not to be negative."""
    g = Graph()
    size = g.input(np.array([5]), [1], "size")
    ramp = g.Range(0, g.Squeeze(g.Max(size, [0]), [0]), 1)
    x = g.Softmax(g.Cast(ramp, to=TensorProto.FLOAT), axis=0)
    g.output(named(g, "sound", g.Neg(g.Reshape(x, size))))
    check_cut(shell, g, signals=[g.feeds])

    feeds = save_feeds(shell, {"size": np.array([-1])})
    assert "does not follow" in shell.error("stream", "model.onnx", "-i", feeds, "--axis=sound:0")


def test_a_card_names_the_axis_and_the_sound_is_saved_or_piped(shell):
    graph, feeds = voice(), {name: np.asarray(value) for name, value in sentence(30).items()}
    (expected,) = reference_session(graph.model()).run(None, feeds)
    outputs = {"sound": {"audio": {"sample_rate": 8000}}}
    card = shell.save_card(shell.save_model(graph), outputs=outputs, stream={"axis": "sound:2"})
    words = ["stream", card, "-i", save_feeds(shell, feeds)]

    with (shell.folder / "sound.raw").open("wb") as pipe:
        shell(*words, "--raw", stdout=pipe)
    piped = np.fromfile(shell.folder / "sound.raw", np.float32)
    np.testing.assert_allclose(piped, expected.ravel(), atol=1e-4)

    shell(*words, "-o", "sound.wav")
    with wave.open(str(shell.folder / "sound.wav")) as saved:
        assert (saved.getframerate(), saved.getnframes()) == (8000, expected.size)


def test_bench_tells_when_the_first_frames_come(shell):
    words = [shell.save_model(voice()), "-i", save_feeds(shell, sentence(30)), "--json", "--runs=3"]
    assert json.loads(shell("bench", *words, "--axis=sound:2").stdout)["first_frames_ms"] > 0
    assert "first_frames_ms" not in json.loads(shell("bench", *words).stdout)


def test_the_back_may_crop_by_any_formula_of_a_shape_in_the_front(shell):
    def back(g, x):
        x = named(g, "whole", g.Softmax(x, axis=2))
        even = g.Mul(g.Div(g.Shape(x, start=2), [2]), [2])
        return vocode(g, g.Slice(conv(g, x), [0], even, [2]))

    assert check_cut(shell, voice(back), signals=SENTENCES[1:])["cut"] == ["whole"]

"""A Processor's blocks are the whole signal's result, a constant number of frames late."""

import copy
import itertools

import numpy as np
import pytest
from detector import FOLDER, clip_samples, reference_speech
from graphs import Graph
from oracle import reference_session

import runnel

FRAMES = 2048
HOP = 16


def open_processor(graph, axis="time", **options):
    return runnel.Processor(graph.model().SerializeToString(), axis, **options)


def whole(graph, **feeds):
    return reference_session(graph.model()).run(None, {**graph.feeds, **feeds})


def play(processor, signal):
    """All that comes out, which must not depend on the blocks."""
    results = []
    for lengths in [1], [len(signal)], [32], [0, 700, 3, 41, 1]:
        processor.reset()
        starts = itertools.accumulate(itertools.cycle(lengths))
        blocks = np.split(signal, list(itertools.takewhile(len(signal).__gt__, starts)))
        results.append(np.concatenate([*map(processor.run, blocks), processor.flush()]))

    assert all(result.tobytes() == results[0].tobytes() for result in results)
    assert not results[0][: processor.latency].any()
    return results[0][processor.latency :]


def sound(g, channels=1, name="x"):
    return g.input(g.random(1, channels, FRAMES), [1, channels, "time"], name)


def frames_of(array):
    return array[0].T


def codec(g, x):
    """One channel, through a frame for each hop."""
    code = g.Tanh(g.Conv(x, g.random(8, 1, 2 * HOP) / 4, strides=[HOP], pads=[HOP, 0]))
    return g.ConvTranspose(code, g.random(8, 1, HOP), strides=[HOP])


@pytest.mark.parametrize("ahead", [0, 1, 600])
def test_the_latency_is_the_lookahead(ahead):
    g = Graph()
    g.output(g.Conv(sound(g, 2), g.random(3, 2, 3), dilations=[300], pads=[600 - ahead, ahead]))
    processor = open_processor(g)

    assert (processor.latency, processor.input_channels) == (ahead, 2)
    actual = play(processor, frames_of(g.feeds["x"]))
    np.testing.assert_allclose(actual, frames_of(whole(g)[0]), atol=1e-5, strict=True)


def test_spreading_adds_one_hop_and_keeps_the_bits():
    g = Graph()
    g.output(codec(g, sound(g)))
    plain, spread = open_processor(g), open_processor(g, spread=True)
    assert (plain.latency, spread.latency) == (HOP - 1, 2 * HOP - 1)

    actual = play(spread, g.feeds["x"].ravel())
    assert actual.tobytes() == play(plain, g.feeds["x"].ravel()).tobytes()
    np.testing.assert_allclose(actual, frames_of(whole(g)[0]), atol=1e-5)


@pytest.mark.parametrize("spread", [False, True])
def test_several_inputs_and_outputs_line_up_and_slow_ones_are_held(spread):
    g = Graph()
    mixed = g.Mul(sound(g), sound(g, name="side"))
    scores = g.Conv(mixed, g.random(3, 1, 2 * HOP), strides=[HOP], pads=[4, HOP - 4])
    last = g.Gather(mixed, -1, axis=2)
    g.output(mixed, last, scores, g.ArgMax(scores, axis=1))
    processor = open_processor(g, spread=spread)

    assert list(processor.output_channels.values()) == [slice(0, 1), slice(1, 4), slice(4, 5)]
    assert spread or processor.latency == 2 * HOP - 5

    fast, _, *slow = whole(g)
    expected = np.concatenate([fast, *(each.repeat(HOP, axis=2) for each in slow)], axis=1)
    signal = np.hstack([frames_of(g.feeds["x"]), frames_of(g.feeds["side"])])
    np.testing.assert_allclose(play(processor, signal), frames_of(expected), atol=1e-5)


def test_an_output_that_starts_with_padding_is_queued_and_has_a_longer_tail():
    g = Graph()
    g.output(g.Pad(sound(g), [0, 0, 20000, 0, 0, 0]))
    processor = open_processor(g)
    signal = np.tile(g.feeds["x"].ravel(), 20)

    first = processor.run(signal)
    assert processor.flush().size == 0
    actual = np.concatenate([first, processor.run(np.ones(20005))]).ravel()
    np.testing.assert_array_equal(actual, np.pad(signal, (20000, 5)))


@pytest.mark.parametrize("spread", [False, True])
def test_a_step_gives_a_hop_of_sound_and_a_value_that_is_held(spread):
    g = Graph()
    x = g.input(g.random(1, 2, HOP), name="x")
    total = g.Add(g.input(np.zeros((1, 1, 1), np.float32), name="past"), g.ReduceMean(x))
    g.output(g.Add(g.MatMul(x, g.random(HOP, HOP)), total), g.Neg(total), total)
    state = {g.outputs[2].name: "past"}
    processor = open_processor(g, "x:2", state=state, spread=spread)
    assert processor.latency == HOP - 1 + spread * HOP

    signal, past, expected = g.random(1, 2, 20 * HOP), g.feeds["past"], []
    for hop in np.split(signal, 20, axis=2):
        fast, slow, past = whole(g, x=hop, past=past)
        expected.append(frames_of(np.concatenate([fast, slow.repeat(HOP, axis=2)], axis=1)))
    np.testing.assert_allclose(play(processor, frames_of(signal)), np.vstack(expected), atol=1e-5)


def tone(rate, delay=0.0):
    return np.sin(2 * np.pi * 1000 * (np.arange(rate // 20) / rate - delay))


RATES = [16000, 22050, 44100, 48000, 96000]


@pytest.mark.parametrize(("host", "model"), [*itertools.permutations(RATES, 2), (47999, 16000)])
def test_the_model_runs_at_its_own_rate(host, model):
    """The model delays by 5 of its frames, and looks 3 ahead."""
    g = Graph()
    g.output(g.Conv(sound(g), np.eye(9, dtype=np.float32)[None, :1], pads=[5, 3]))
    processor = open_processor(g, sample_rate=host, model_rate=model)
    assert processor.latency / host == pytest.approx(72 / min(host, model) + 3 / model, rel=0.04)

    actual = play(processor, tone(host)).ravel()
    middle = slice(host // 200, -host // 200)
    np.testing.assert_allclose(actual[middle], tone(host, 5 / model)[middle], atol=5e-5)


def test_a_faster_output_is_resampled_to_the_hosts_rate():
    g = Graph()
    g.output(g.Resize(sound(g), None, np.float32([1, 1, 3])))
    processor = open_processor(g, sample_rate=48000, model_rate=16000)

    expected = runnel.convert_sound(tone(48000), 48000, 16000).repeat(3, axis=0)
    actual = play(processor, tone(48000))
    np.testing.assert_allclose(actual[400:-400], expected[400:-400], atol=5e-5)


@pytest.mark.parametrize("spread", [False, True])
def test_a_card_gives_the_axis_and_the_rate(spread):
    samples = clip_samples()[:16000]
    processor = runnel.Processor(FOLDER / "vad.yaml", sample_rate=48000, spread=spread)

    actual = play(processor, runnel.convert_sound(samples, 16000, 48000))
    (expected,) = reference_speech(samples)
    assert expected.max() - expected.min() > 0.9
    np.testing.assert_allclose(actual[::480, 0][: len(expected)], expected, atol=0.1)


@pytest.mark.parametrize("cut", [0, 100, 107, 333])
def test_a_copy_goes_on_by_itself(cut):
    g = Graph()
    g.output(codec(g, sound(g)))
    processor = open_processor(g, sample_rate=44100, model_rate=48000, spread=True)
    signal = g.feeds["x"].ravel()

    processor.run(signal[:cut])
    twin = copy.copy(processor)
    expected = processor.run(signal[cut:])
    assert expected.any()
    assert twin.run(signal[cut:]).tobytes() == expected.tobytes()


def test_a_knob_turns_at_the_next_block():
    g = Graph()
    g.output(g.Mul(sound(g), g.Exp(g.input(np.float32(0), name="gain"))))
    processor = open_processor(g, inputs={"gain": 0.0})

    first = processor.run(np.ones(2))
    processor.set_input("gain", 1.0)
    np.testing.assert_allclose(
        [first, processor.run(np.ones(2))], np.exp([[[0]] * 2, [[1]] * 2]), 1e-6
    )


def test_mistakes_are_named():
    g = Graph()
    g.output(g.Neg(sound(g, 2)))

    with pytest.raises(runnel.InputError, match=r"needs \[frames, 2\]"):
        open_processor(g).run(np.zeros(8))
    with pytest.raises(runnel.InputError, match="not int16"):
        open_processor(g).run(np.zeros((8, 2), np.int16))
    with pytest.raises(runnel.InputError, match="needs the model's rate"):
        open_processor(g, sample_rate=48000)
    with pytest.raises(runnel.InputError, match="from 0 to 768000"):
        open_processor(g, sample_rate=10**6, model_rate=8000)


def test_a_model_without_channels_is_refused():
    g = Graph()
    g.output(g.Gather(sound(g), -1, axis=2))
    with pytest.raises(runnel.UnsupportedError, match="both go on with time"):
        open_processor(g)

    g = Graph()
    g.output(g.Neg(sound(g)))
    with pytest.raises(runnel.UnsupportedError, match="both go on with time"):
        open_processor(g, f"{g.outputs[0].name}:2", inputs=g.feeds)

    g = Graph()
    g.output(g.Neg(g.input(np.int64([1]), ["time"], "tokens")))
    with pytest.raises(runnel.UnsupportedError, match='input "tokens": it is int64'):
        open_processor(g)


def test_the_latency_covers_a_crop_to_a_multiple():
    g = Graph()
    x = sound(g)
    g.output(g.Slice(x, [0], g.Mul(g.Div(g.Shape(x, start=2), 8), 8), [2]))
    processor = open_processor(g)

    assert processor.latency == 7
    np.testing.assert_array_equal(play(processor, g.feeds["x"].ravel()), frames_of(g.feeds["x"]))

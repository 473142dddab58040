"""A Stream's pieces join up to the whole signal's result."""

import copy
import gc
import pickle
from fractions import Fraction

import numpy as np
import pytest
from detector import FOLDER, MODEL, clip_samples, reference_speech
from graphs import Graph
from oracle import reference_session
from voices import sentence, voice

import runnel

SAMPLES = clip_samples()[:32000]


def open_stream(graph, *axis, **options):
    return runnel.Stream(graph.model().SerializeToString(), *axis, **options)


def joined(stream, chunks):
    results = [*map(stream.push, chunks), stream.flush()]
    pieces = zip(stream.outputs, zip(*results, strict=True), strict=True)
    return [np.concatenate(own, output.axis) for output, own in pieces]


def assert_close(actual, expected):
    for one, other in zip(actual, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4, strict=True)


@pytest.mark.parametrize("count", [1, 7, 300])
def test_chunks_of_any_size_give_the_whole_result(count):
    stream = runnel.Stream(runnel.InferenceSession(MODEL), "samples")
    gc.collect()

    chunks = [SAMPLES[:0], *np.array_split(SAMPLES, count)]
    assert_close(joined(stream, chunks), [reference_speech(SAMPLES)])


def test_a_card_says_how_to_stream():
    card = FOLDER / "vad.yaml"
    for model in card, runnel.InferenceSession(card):
        assert_close(joined(runnel.Stream(model), [SAMPLES[None]]), [reference_speech(SAMPLES)])


def test_chunks_and_results_have_the_models_own_layout():
    g = Graph()
    x = g.input(g.random(2, 3, 20000), ["batch", 3, "time"], "x")
    y = g.Mul(g.Conv(x, g.random(4, 3, 3), pads=[1, 1]), g.input(np.float32(0.5), name="gain"))
    last = g.Gather(y, -1, axis=2)
    g.output(g.Transpose(y, perm=[0, 2, 1]), last)
    whole, final = reference_session(g.model()).run(None, g.feeds)

    stream = open_stream(g, "time", dims={"batch": 2}, inputs={"gain": 0.5}, quantum=5000)
    assert stream.input_names == ["x"]
    assert [(o.axis, o.rate, o.lookahead) for o in stream.outputs] == [(1, 1, 1), (0, 0, None)]
    assert_close(joined(stream, np.split(g.feeds["x"], [1, 5], 2)), [whole, final[None]])


def test_one_input_may_run_far_ahead_of_another():
    g = Graph()
    fast, slow = g.input(g.random(1, 1, 4000), [1, 1, "m"], "fast"), g.random(1, 1, 2000)
    pooled = g.MaxPool(fast, kernel_shape=[2], strides=[2])
    g.output(g.Add(pooled, g.input(slow, [1, 1, "n"], "slow")))
    expected = reference_session(g.model()).run(None, g.feeds)

    stream = open_stream(g, ["fast:2", "slow:2"], rates={"fast": 2}, quantum=8)
    reused = g.feeds["fast"].copy()
    assert stream.push({"fast": reused})[0].size == 0
    reused.fill(0)

    with pytest.raises(runnel.InputError, match='"fast" is longer'):
        stream.flush()
    with pytest.raises(runnel.InputError, match="as a dict"):
        stream.push(slow)
    assert_close(joined(stream, [{"slow": slow}]), expected)


def test_a_model_with_its_own_state_runs_in_steps():
    g = Graph()
    window, before = g.input(g.random(3), name="window"), g.input(g.random(1), name="before")
    after = g.Add(before, g.ReduceSum(window))
    g.output(after, g.Neg(after))

    stream = open_stream(g, "window:0", state={after: "before"}, windows={"window": (3, 2)})
    assert [output.rate for output in stream.outputs] == [Fraction(1, 2)]

    # The windows are 0 1 2, 2 3 4 and 4 5 0.
    assert joined(stream, [[1, 2, 3], [4, 5]])[0].tolist() == [[-3], [-12], [-21]]


def test_a_promised_remainder_is_checked():
    g = Graph()
    x = g.input(g.random(1, 1, 7), [1, 1, "time"], "x")
    g.output(g.Conv(x, g.random(1, 1, 3), strides=[2], auto_pad="SAME_UPPER"))

    stream = open_stream(g, "time", remainder=(1, 2))
    assert_close(joined(stream, [g.feeds]), reference_session(g.model()).run(None, g.feeds))

    stream.reset()
    with pytest.raises(runnel.InputError):
        joined(stream, [[1, 2]])


def test_a_copy_goes_on_by_itself_and_a_reset_starts_again():
    stream = runnel.Stream(MODEL, "samples")
    expected = reference_speech(SAMPLES)
    (head,) = stream.push(SAMPLES[:9000])

    for one in copy.copy(stream), stream:
        assert_close(joined(one, [SAMPLES[9000:]]), [expected[:, head.shape[1] :]])
    with pytest.raises(runnel.InputError):
        stream.push(SAMPLES)

    stream.reset()
    assert_close(joined(stream, [SAMPLES]), [expected])
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(stream)


@pytest.mark.parametrize("seed", [None, 7])
def test_a_copy_has_the_same_noise_and_a_reset_repeats_only_seeded_noise(seed):
    g = Graph()
    g.output(g.RandomNormalLike(g.input(SAMPLES, ["time"])))
    options = runnel.SessionOptions()
    options.seed = seed
    stream = runnel.Stream(runnel.InferenceSession(g.model().SerializeToString(), options), "time")

    (head,) = stream.push(SAMPLES[:50])
    (tail,), (own_tail,) = (joined(one, [SAMPLES[:70]]) for one in (copy.copy(stream), stream))
    np.testing.assert_array_equal(tail, own_tail)

    stream.reset()
    (again,) = joined(stream, [SAMPLES[:120]])
    assert np.array_equal(again, np.concatenate([head, tail])) == (seed is not None)


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        (np.zeros(5), "is float64, but the model needs float32"),
        (np.zeros((2, 5), np.float32), r"has shape \[2, 5\], but the stream needs \[1, frames\]"),
        (0.5, r"has shape \[\]"),
        ({"audio": SAMPLES, "sound": SAMPLES}, '"sound" is not among'),
    ],
)
def test_a_refused_chunk_leaves_the_stream_as_it_was(chunk, message):
    stream = runnel.Stream(MODEL, "samples")
    with pytest.raises(runnel.InputError, match=message):
        stream.push(chunk)
    assert_close(joined(stream, [SAMPLES]), [reference_speech(SAMPLES)])


def test_a_model_that_cannot_stream_names_the_node():
    g = Graph()
    g.output(g.Softmax(g.input(g.random(5), ["time"])))
    with pytest.raises(runnel.UnsupportedError, match="Softmax"):
        open_stream(g, "time")


def test_a_terminated_stream_fails_until_it_is_reset():
    stream = runnel.Stream(MODEL, "samples")
    stream.terminate = True
    assert not stream.copy().terminate
    with pytest.raises(runnel.CancelledError):
        stream.push(SAMPLES)

    stream.terminate = False
    stream.reset()
    assert_close(joined(stream, [SAMPLES]), joined(runnel.Stream(MODEL, "samples"), [SAMPLES]))


def test_a_stream_and_its_copies_have_the_sessions_time_limit_unless_given_another():
    session = runnel.InferenceSession(MODEL, runnel.SessionOptions(time_limit=1e-9))
    with pytest.raises(runnel.CancelledError, match="time limit"):
        runnel.Stream(session, "samples").copy().push(SAMPLES)

    assert joined(runnel.Stream(session, "samples", time_limit=0), [SAMPLES])[0].shape == (1, 200)


def test_the_lookahead_bounds_the_first_frame_and_the_steady_one_the_rest():
    g = Graph()
    x = g.input(g.random(1, 1, 40), [1, 1, "time"])
    padded = g.Pad(x, [0, 0, 10, 0, 0, 2], mode="reflect")
    stream = open_stream(g.output(g.Conv(padded, g.random(1, 1, 13))), "time")

    waits, made = [], 0
    for newest in range(40):
        (frames,) = stream.push(np.ones(1, np.float32))
        waits += [newest - frame for frame in range(made, made + frames.shape[2])]
        made += frames.shape[2]

    (output,) = stream.outputs
    assert (output.lookahead, output.steady_lookahead) == (max(waits), waits[-1]) == (10, 2)


def test_plans_that_no_stream_uses_do_not_pile_up():
    """Each quantum needs a plan of its own, and the limit holds a few dozen of them."""
    session = runnel.InferenceSession(MODEL, runnel.SessionOptions(memory_limit=16 << 20))
    first = runnel.Stream(session, "samples")

    for quantum in range(160, 460):
        runnel.Stream(session, "samples", quantum=quantum).push(SAMPLES[:400])
    assert_close(joined(first, [SAMPLES]), [reference_speech(SAMPLES)])


def test_a_stream_takes_less_than_three_times_its_state():
    """The detector's state is 83 kB."""
    session = runnel.InferenceSession(MODEL, runnel.SessionOptions(memory_limit=27_000_000))
    streams = [runnel.Stream(session, "samples") for _ in range(100)]
    assert_close(joined(streams[-1], [SAMPLES]), [reference_speech(SAMPLES)])


def spoken(graph, feeds):
    return reference_session(graph.model()).run(None, {k: np.asarray(v) for k, v in feeds.items()})


def test_whole_inputs_give_chunks_of_the_size_that_is_asked_for():
    g, feeds = voice(), sentence(30)
    stream = open_stream(g, "sound:2", inputs=feeds)
    chunks = [chunk for (chunk,) in stream.chunks(50)]

    assert {chunk.shape for chunk in chunks[:-1]} == {(1, 1, 50)}
    assert_close([np.concatenate(chunks, axis=2)], spoken(g, feeds))
    assert stream.pull(50)[0].shape == (1, 1, 0)


def test_a_flush_gives_the_rest_of_a_sentence_and_a_copy_goes_on_by_itself():
    g, feeds = voice(), sentence(30)
    stream = open_stream(g, "sound:2", inputs=feeds)
    (start,) = stream.pull(7)

    for each in stream.copy(), stream:
        assert_close([np.concatenate([start, *each.flush()], axis=2)], spoken(g, feeds))


def test_only_whole_inputs_are_pulled_and_only_streamed_ones_pushed():
    with pytest.raises(runnel.InputError, match="`push` returns results"):
        runnel.Stream(MODEL, "samples").pull(1)
    with pytest.raises(runnel.InputError, match="the inputs are whole"):
        open_stream(voice(), "sound:2", inputs=sentence(3)).push([1])
    with pytest.raises(runnel.InputError, match='input "tokens" is missing'):
        open_stream(voice(), "sound:2").pull(1)


def test_an_input_may_hold_the_length():
    g = Graph()
    x = g.input(g.random(9), ["time"], "x")
    length = g.input(np.int64([9]), [1], "length")
    valid = g.Less(g.Range(0, g.Gather(g.Shape(x), 0), 1), g.Sub(length, 2))
    g.output(g.Where(valid, x, 0.0))

    stream = open_stream(g, "time", length_input="length")
    expected = reference_session(g.model()).run(None, g.feeds)
    assert_close(joined(stream, np.split(g.feeds["x"], 3)), expected)


def test_one_stream_speaks_sentences_of_any_length():
    g = voice()
    stream = open_stream(g, "sound:2")

    for feeds in sentence(30), sentence(2), sentence(90):
        stream.reset()
        for name, value in feeds.items():
            stream.set_input(name, value)
        assert_close(stream.flush(), spoken(g, feeds))

    with pytest.raises(runnel.InputError, match="the stream was opened for 1"):
        stream.set_input("tokens", np.ones((2, 5), np.int64))

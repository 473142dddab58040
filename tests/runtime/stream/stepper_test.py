"""Models that bring their own state, against a loop of steps in ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from onnx import TensorProto
from oracle import reference_session
from streams import assert_outputs_match, save_feeds, stream_outputs

HEADS, HEAD_SIZE, VOCABULARY = 2, 4, 11


def run_steps(graph, steps, state, bindings):
    """Each step is a dict of feeds. Outputs that are not bound come back stacked."""
    session = reference_session(graph.model())
    names = [output.name for output in graph.outputs]

    results = []
    for feeds in steps:
        results.append(dict(zip(names, session.run(None, feeds | state), strict=True)))
        state = {target: results[-1].pop(source) for source, target in bindings.items()}
    return {name: np.stack([result[name] for result in results]) for name in results[0]}


def state_flags(bindings):
    return [f"--state={source}={target}" for source, target in bindings.items()]


def windows_of(signal, window, hop):
    padded = np.pad(signal, [(0, 0), (window - hop, -signal.shape[1] % hop)])
    return [padded[:, at : at + window] for at in range(0, signal.shape[1], hop)]


def recurrent_step(window):
    g = Graph()
    audio = g.input(g.random(2, window), ["batch", window], "audio")
    hidden = g.input(g.random(1, 2, 5), [1, "batch", 5], "hidden")
    gain = g.input(g.random(1), name="gain")

    weights = g.random(1, 15, window) / 3, g.random(1, 15, 5) / 3
    step = g.Unsqueeze(g.Mul(audio, gain), [0])
    _, following = g.GRU(step, *weights, None, None, hidden, hidden_size=5, outputs=2)
    return g.output(g.MatMul(following, g.random(5)), following), {following: "hidden"}


@pytest.mark.parametrize(("window", "hop", "length"), [(8, 8, 400), (12, 5, 403), (6, 4, 1)])
@pytest.mark.parametrize("has_first_state", [False, True])
def test_a_recurrent_step_slides_along_the_signal(shell, window, hop, length, has_first_state):
    g, bindings = recurrent_step(window)
    feeds = {"audio": g.random(2, length), "gain": g.feeds["gain"]}
    state = {"hidden": g.feeds["hidden"] * has_first_state}

    steps = [feeds | {"audio": piece} for piece in windows_of(feeds["audio"], window, hop)]
    words = [
        shell.save_model(g),
        "-i",
        save_feeds(shell, feeds | (state if has_first_state else {})),
    ]
    actual = stream_outputs(shell, *words, "--axis=audio:1", "--hop", hop, *state_flags(bindings))

    assert_outputs_match(actual, run_steps(g, steps, state, bindings))


def test_inputs_may_step_at_different_rates(shell):
    g = Graph()
    fast, slow = g.input(g.random(1, 6), [1, "n"], "fast"), g.input(g.random(1, 1), name="slow")
    g.output(g.Mul(fast, slow))
    feeds = {"fast": g.random(1, 800), "slow": g.random(1, 200)}

    flags = ["--axis=n", "--axis=slow:1", "--window=fast=6", "--hop=fast=4"]
    actual = stream_outputs(shell, shell.save_model(g), "-i", save_feeds(shell, feeds), *flags)

    expected = np.stack(windows_of(feeds["fast"], 6, 4)) * feeds["slow"].reshape(-1, 1, 1)
    assert_outputs_match(actual, {g.outputs[0].name: expected})


def decoder():
    """Two layers of attention over caches of [batch, heads, past, size], and a mask."""
    g = Graph()
    width = HEADS * HEAD_SIZE
    tokens = g.input(np.zeros((1, 1), np.int64), ["batch", "sequence"], "tokens")
    mask = g.input(np.ones((1, 1), np.int64), ["batch", "total"], "mask")
    bias = g.Unsqueeze(g.Mul(g.Cast(g.Sub(mask, 1), to=TensorProto.FLOAT), 1e4), [1, 2])

    def heads(x):
        y = g.Reshape(g.MatMul(x, g.random(width, width) / 3), [0, 0, HEADS, HEAD_SIZE])
        return g.Transpose(y, perm=[0, 2, 1, 3])

    def cached(x):
        past = g.input(g.random(1, HEADS, 0, HEAD_SIZE), ["batch", HEADS, "past", HEAD_SIZE])
        present = g.Concat(past, heads(x), axis=2)
        bindings[present] = past
        return present

    bindings = {}
    x = g.Gather(g.random(VOCABULARY, width), tokens)
    for _ in range(2):
        scores = g.Add(g.MatMul(heads(x), g.Transpose(cached(x), perm=[0, 1, 3, 2])), bias)
        mixed = g.Transpose(g.MatMul(g.Softmax(scores, axis=-1), cached(x)), perm=[0, 2, 1, 3])
        x = g.Add(x, g.Reshape(mixed, [0, 0, width]))
    return g.output(g.MatMul(x, g.random(width, VOCABULARY)), *bindings), bindings


@pytest.mark.parametrize("mode", [[], ["--no-optimize"]])
@pytest.mark.parametrize(("batch", "past"), [(1, 0), (2, 0), (2, 3)])
def test_a_decoder_s_caches_grow(shell, mode, batch, past):
    g, bindings = decoder()
    tokens = g.rng.integers(0, VOCABULARY, (batch, 40))
    state = {name: g.random(batch, HEADS, past, HEAD_SIZE) for name in bindings.values()}

    # With a past, the mask is one value that broadcasts over all keys.
    mask = np.ones_like(tokens)
    mask[:, 2::5] = past > 0
    steps = [{"tokens": tokens[:, [n]], "mask": mask[:, : 1 if past else n + 1]} for n in range(40)]

    feeds = {"tokens": tokens, "mask": mask} | (state if past else {})
    words = [shell.save_model(g), "-i", save_feeds(shell, feeds), *state_flags(bindings), *mode]
    words += ["--axis=sequence", "--axis=total", "--window", "mask=1" if past else "mask=all"]

    assert_outputs_match(stream_outputs(shell, *words), run_steps(g, steps, state, bindings))
    assert "full" in shell.error("stream", *words, "--capacity=39", "-o", "out.npz")

"""Seeded random graphs stream as ONNX Runtime runs them. RUNNEL_STREAMS sets how many."""

import itertools
import os
import subprocess

import numpy as np
import pytest
from onnx import helper
from oracle import reference_session
from stream_graph import TO_THE_END, RandomGraph, Signal, TooShortError
from stream_layers import CHANGERS, KEEPERS
from streams import assert_outputs_match, check_stream, save_feeds, stream_outputs

QUICK_COUNT = 60
COUNT = int(os.environ.get("RUNNEL_STREAMS", QUICK_COUNT))

FEWEST_STEPS, MOST_STEPS = 2, 7
MOST_FRAMES = 2000
MODES = [(), ("--no-optimize",), (), ("--isa", "scalar"), ("--threads", 2)]


def branch(g, x):
    for _ in range(g.between(1, 2)):
        x = g.pick(*KEEPERS)(g, x)
    return x


def join(g, left, right):
    op = g.pick("Add", "Add", "Sub", "Max", "Gate", "Concat")
    if op == "Concat":
        return left.then(g.Concat(left.name, right.name, axis=1), channels=2 * left.channels)
    if op == "Gate":
        return left.then(g.Mul(left.name, g.Sigmoid(right.name)))
    return left.then(g.node(op, left.name, right.name))


def residual(g, x):
    return join(g, x, branch(g, x))


def fork(g, x):
    return join(g, branch(g, x), branch(g, x))


def add_static_input(g, x):
    condition = g.input(g.random(g.batch, x.channels), ["batch", x.channels])
    return x.then(g.Add(x.name, g.Unsqueeze(g.Tanh(condition), [2])))


def side_output(g, x):
    """The signal as it is here, or a few frames from one of its ends."""
    bounds = g.pick(None, None, (0, 3), (-2, TO_THE_END))
    g.output(g.Slice(x.name, [bounds[0]], [bounds[1]], [2]) if bounds else g.Neg(x.name))
    return x


STEPS = (*KEEPERS, *CHANGERS * 2, *(residual, fork) * 4, add_static_input, *(side_output,) * 2)


def streamed_input(g, channels, lengths):
    name = g.input(g.random(g.batch, channels, lengths.max()), ["batch", channels, "time"])
    return Signal(name, channels, lengths)


def build(g, lengths):
    """Returns the most frames that any value has."""
    x = streamed_input(g, g.width(), lengths)
    if g.between(0, 3) == 0:
        x = join(g, branch(g, x), streamed_input(g, x.channels, lengths))

    longest = lengths.max()
    for _ in range(g.between(FEWEST_STEPS, MOST_STEPS)):
        x = g.pick(*STEPS)(g, x)
        longest = max(longest, x.lengths.max())

    g.output(x.name)
    return longest


def random_case(seed):
    """A graph, and three sets of feeds, of which one is often shorter than a kernel."""
    for attempt in itertools.count():
        g = RandomGraph([seed, attempt])
        shortest = 1 + seed % 4 if seed % 2 == seed // 4 % 2 else g.between(5, 30)
        lengths = np.array([shortest, g.between(31, 60), g.between(200, 400)])
        try:
            if build(g, lengths) <= MOST_FRAMES:
                break
        except TooShortError:
            continue

    return g, [
        {name: feed[..., :length] if feed.ndim == 3 else feed for name, feed in g.feeds.items()}
        for length in lengths
    ]


@pytest.mark.parametrize("seed", range(COUNT))
def test_a_random_graph_streams_like_its_whole_signal_run(shell, seed):
    graph, signals = random_case(seed)
    mode = MODES[seed % len(MODES)]
    check_stream(shell, graph, "--capacity", MOST_FRAMES, *mode, signals=signals)


@pytest.mark.parametrize("seed", range(COUNT))
def test_it_never_allocates_and_gives_the_same_bits_in_a_group(runnel, shell, seed):
    graph, signals = random_case(seed)
    model = shell.folder / shell.save_model(graph)
    lengths = [next(iter(feeds.values())).shape[-1] for feeds in signals]

    words = [runnel.parent / "tests/realtime_probe", model, graph.batch, MOST_FRAMES, *lengths]
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr


def test_the_quick_share_has_every_operator_with_a_rule_for_time():
    drawn = {node.op_type for seed in range(QUICK_COUNT) for node in random_case(seed)[0].nodes}

    assert drawn >= {"Conv", "MaxPool", "AveragePool", "STFT", "ConvTranspose", "Resize"}
    assert drawn >= {"RNN", "GRU", "LSTM", "Scan", "CumSum", "Pad", "Concat", "Slice"}
    assert drawn >= {"Reshape", "MatMul", "Einsum", "Gather", "Range", "Where"}
    assert drawn >= {"ScatterND", "ScatterElements", "GatherElements", "Col2Im"}


@pytest.mark.parametrize("seed", range(COUNT // 4))
def test_a_random_graph_streams_an_output_from_whole_inputs(shell, seed):
    """A softmax over time goes ahead of it, and a node that always streams comes last."""
    graph, signals = random_case(seed)
    first = graph.inputs[0].name
    for node in graph.nodes:
        node.input[:] = ["whole" if name == first else name for name in node.input]
    graph.nodes.insert(0, helper.make_node("Softmax", [first], ["whole"], axis=2))

    name = graph.Tanh(graph.outputs[-1].name)
    model = shell.save_model(graph.output(name))
    for feeds in signals[1:]:
        actual = stream_outputs(shell, model, "-i", save_feeds(shell, feeds), f"--axis={name}:2")
        (expected,) = reference_session(graph.model()).run([name], feeds)
        assert_outputs_match(actual, {name: expected})

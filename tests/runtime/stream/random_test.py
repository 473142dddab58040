"""Seeded random graphs stream as ONNX Runtime runs them. RUNNEL_STREAMS sets how many."""

import os
import subprocess

import pytest
from onnx import helper
from oracle import reference_session
from random_streams import MOST_FRAMES, random_case
from streams import assert_outputs_match, check_stream, save_feeds, stream_outputs

QUICK_COUNT = 60
COUNT = int(os.environ.get("RUNNEL_STREAMS", QUICK_COUNT))
MODES = [(), ("--no-optimize",), (), ("--isa", "scalar"), ("--threads", 2)]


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

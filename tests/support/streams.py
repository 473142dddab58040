"""Checking `runnel stream` against ONNX Runtime's result for the whole signal."""

import json

import numpy as np
from build_folder import IS_SANITIZED
from oracle import reference_session

CHUNKINGS = (
    ("--chunk", 1),
    ("--chunk", 7, "--quantum", 1),
    ("--chunk", 160),
    ("--chunk", "random", "--quantum", 5),
    ("--chunk", 3, "--spread"),
)

# A sanitized process is slow to start. The release build gets all five.
if IS_SANITIZED:
    CHUNKINGS = CHUNKINGS[-2:]


def stream_outputs(shell, *words):
    """What `runnel stream` saves, by name. Every chunking must give the same bits."""
    results = [shell.outputs(*words, *chunking, command="stream") for chunking in CHUNKINGS]

    for chunking, result in zip(CHUNKINGS, results, strict=True):
        assert list(result) == list(results[0])
        for name, array in result.items():
            assert array.tobytes() == results[0][name].tobytes(), f"{name} with {chunking}"
    return results[0]


def assert_outputs_match(actual, expected, tolerance=1e-4):
    assert list(actual) == list(expected)

    for name, array in expected.items():
        np.testing.assert_allclose(
            actual[name], array, rtol=tolerance, atol=tolerance, err_msg=name, strict=True
        )


def save_feeds(shell, feeds):
    np.savez(shell.folder / "feeds.npz", **feeds)
    return "feeds.npz"


def check_stream(shell, graph, *flags, signals=None, expected=None):
    """Streams a graph along "time", on its own feeds or on each dict of them in `signals`.

    `expected` stands in for ONNX Runtime.
    """
    model = shell.save_model(graph)
    session = None if expected else reference_session(graph.model())
    names = [output.name for output in graph.outputs]

    for feeds in signals or [graph.feeds]:
        actual = stream_outputs(shell, model, "-i", save_feeds(shell, feeds), "--axis=time", *flags)
        whole = expected or session.run(None, feeds)
        assert_outputs_match(actual, dict(zip(names, whole, strict=True)))


def describe_stream(shell, graph, *flags):
    """What `runnel info --axis time` says."""
    result = shell("info", shell.save_model(graph), "--json", "--axis=time", *flags)
    return json.loads(result.stdout)["stream"]

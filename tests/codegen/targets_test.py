"""Compiled models on other processors. RUNNEL_TARGETS lists those whose tools are installed."""

import os

import detector
import numpy as np
import pytest
from compiled_targets import Program
from graphs import Graph
from random_graphs import RandomGraph
from random_streams import MOST_FRAMES, random_case
from streams import save_feeds

TARGETS = os.environ.get("RUNNEL_TARGETS", "").split()
SEEDS = range(int(os.environ.get("RUNNEL_TARGET_SEEDS", "4")))
LARGEST_CODE = {"avx2": 150_000, "cortex-m": 100_000, "wasm": 100_000}
SMALL_BOARD = 128_000

pytestmark = pytest.mark.parametrize("target", TARGETS)


def assert_matches(target, data, arrays):
    """Scalar kernels are the library's own. The others round in their own ways."""
    for expected in arrays:
        actual = np.frombuffer(data[: expected.nbytes], expected.dtype).reshape(expected.shape)
        data = data[expected.nbytes :]
        tolerance = 1e-6 if target in ("scalar", "cortex-m") else 1e-3
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance / 10)
    assert data == b""


def stretches_of(speech):
    return np.flatnonzero(np.diff(speech > 0.5, prepend=False, append=False)).reshape(-1, 2)


def test_the_detector_is_small_and_finds_the_speech(shell, target):
    program = Program(shell, target, detector.FOLDER / "vad.yaml", ram=SMALL_BOARD)
    speech = np.frombuffer(program.run(detector.clip_samples().tobytes()), np.float32)
    expected = detector.reference_speech(detector.clip_samples())[0]

    np.testing.assert_allclose(speech, expected, atol=1e-4)
    np.testing.assert_array_equal(stretches_of(speech), stretches_of(expected))
    assert len(stretches_of(expected)) >= 3

    size = program.size_beside_weights()
    print(f"{target}: {size} bytes beside the weights, a stack of {program.stack}", program.report)
    assert size < LARGEST_CODE.get(target, np.inf)
    assert "alloc" not in program.needed_symbols()


def quantized_classifier():
    """Two convolutions and a linear layer on int8, as a quantizer writes them."""
    g = Graph()

    def rounded(x, scale):
        scaling = np.float32(scale), np.int8(0)
        return g.DequantizeLinear(g.QuantizeLinear(x, *scaling), *scaling)

    def weights(*shape):
        levels = g.rng.integers(-127, 128, shape).astype(np.int8)
        return g.DequantizeLinear(levels, np.float32(1 / 64 / np.sqrt(np.prod(shape[1:]))))

    x = rounded(g.input(g.random(1, 1, 28, 28), name="picture"), 1 / 32)
    for shape in [(8, 1, 3, 3), (16, 8, 3, 3)]:
        x = rounded(g.Relu(g.Conv(x, weights(*shape), pads=[1] * 4)), 1 / 16)
        x = rounded(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]), 1 / 16)
    scores = g.Gemm(rounded(g.Flatten(x), 1 / 16), weights(10, 16 * 7 * 7), transB=1)
    return g.output(rounded(scores, 1 / 16))


def test_an_int8_classifier_gives_the_librarys_scores(shell, target):
    graph = quantized_classifier()
    model = shell.save_model(graph)
    program = Program(shell, target, model, ram=SMALL_BOARD)
    expected = shell.output(model, "-i", save_feeds(shell, graph.feeds))

    assert "rn_op_integer_conv" in (program.folder / "it.c").read_text()
    assert len(np.unique(expected)) > 5
    assert program.run(graph.feeds["picture"].tobytes() * 2) == expected.tobytes() * 2
    print(f"{target}: {program.size_beside_weights()} bytes", program.report)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_graph_runs(shell, target, seed):
    graph = RandomGraph(seed)
    words = shell.save_model(graph), "-i", save_feeds(shell, graph.feeds)
    program = Program(shell, target, *words)

    dims = [f"--dim={name}={size}" for name, size in program.report["dims"].items()]
    expected = shell.outputs(*words, *dims, "--isa=scalar")
    data = b"".join(feed.tobytes() for feed in graph.feeds.values())
    assert_matches(target, program.run(data), expected.values())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_stream_runs(shell, target, seed):
    graph, signals = random_case(seed)
    flags = "-i", save_feeds(shell, signals[1]), "--axis=time", f"--capacity={MOST_FRAMES}"
    model = shell.save_model(graph)
    program = Program(shell, target, model, *flags)

    first = graph.outputs[0].name
    with open(shell.folder / "expected.raw", "wb") as file:
        shell("stream", model, *flags, "--isa=scalar", "--only", first, "--raw", stdout=file)

    frames = [np.moveaxis(feed, 2, 0) for feed in signals[1].values() if feed.ndim == 3]
    data = np.concatenate([each.reshape(len(each), -1) for each in frames], axis=1).tobytes()
    expected = np.fromfile(shell.folder / "expected.raw", np.float32)
    assert_matches(target, program.run(data), [expected])

"""A convolution and the depthwise one after it, run together in bands."""

import numpy as np
import pytest
from graphs import Graph


def window(g, rank):
    return {
        "strides": g.rng.integers(1, 3, rank).tolist(),
        "dilations": g.rng.integers(1, 3, rank).tolist(),
        "pads": g.rng.integers(0, 6, 2 * rank).tolist(),
    }


def pair(g, x, channels=64):
    rank = x.ndim - 2
    declared = ["batch", 3, *[f"size_{axis}" for axis in range(rank)]]
    is_pointwise = g.rng.integers(2)
    kernel, attrs = (1, {}) if is_pointwise else (3, window(g, rank))

    y = g.Conv(g.input(x, declared), g.random(channels, 3, *[kernel] * rank) / 4, **attrs)
    weights = g.random(channels, 1, *g.rng.integers(1, 6, rank)) / 4
    y = g.Conv(g.HardSwish(y), weights, g.random(channels), group=channels, **window(g, rank))
    return g.output(g.Relu(y))


@pytest.mark.parametrize("seed", range(8))
def test_bands_give_the_bits_of_two_whole_convolutions(check, seed):
    g = Graph(seed=seed)
    large, small = ((2, 3, 90, 70), (1, 3, 24, 22)) if seed % 4 else ((2, 3, 2500), (1, 3, 40))
    pair(g, g.random(*large), channels=64 if seed % 4 else 300)
    assert check.info(g)["rules"]["pair-with-depthwise"] == 1

    case = check.add(g, also=[[g.random(*small)]])
    check.run()

    outputs = []
    for flags in (["--no-optimize"], ["--threads", 1], ["--threads", 3]):
        source, target = case / "test_data_set_0" / "input_0.pb", case / "output.npz"
        assert (
            check.command("run", case / "model.onnx", "-i", source, "-o", target, *flags).returncode
            == 0
        )
        outputs += np.load(target).values()
    assert all(np.array_equal(outputs[0], output) for output in outputs[1:])


def test_a_small_image_is_left_to_two_nodes(check):
    g = Graph()
    y = g.Conv(g.input(g.random(1, 3, 8, 8)), g.random(16, 3, 1, 1))
    g.output(g.Conv(y, g.random(16, 1, 3, 3), group=16))
    check.optimizes(g, {"Conv": 2, "Transpose": 2})

"""Random operators along time. ONNX Runtime has other numbers, so a session is the reference."""

import numpy as np
import pytest
from graphs import Graph
from streams import save_feeds, stream_outputs

NOISES = {
    "normal": lambda g, x, **attrs: g.RandomNormalLike(x, scale=2.0, **attrs),
    "uniform": lambda g, x, **attrs: g.RandomUniformLike(x, low=-3.0, **attrs),
    "of a shape": lambda g, x, **attrs: g.RandomNormalLike(g.ConstantOfShape(g.Shape(x)), **attrs),
    "bernoulli": lambda g, x, **attrs: g.Bernoulli(g.Sigmoid(x), **attrs),
}


def noisy(shell, noise, shape, **attrs):
    """The words for a model with two nodes of noise."""
    g = Graph()
    x = g.input(g.random(*(500 if size == "time" else size for size in shape)), shape)
    g.output(noise(g, x, **attrs), noise(g, x, **attrs))
    return shell.save_model(g), "-i", save_feeds(shell, g.feeds)


@pytest.mark.parametrize("name", NOISES)
@pytest.mark.parametrize(("flags", "attrs"), [(("--seed", 5), {}), ((), {"seed": 3.0})])
def test_seeded_noise_is_a_whole_run_s_where_time_comes_first(shell, name, flags, attrs):
    words = *noisy(shell, NOISES[name], [1, "time", 3], **attrs), *flags
    streamed = stream_outputs(shell, *words, "--axis=time")

    for output, whole in shell.outputs(*words).items():
        np.testing.assert_array_equal(streamed[output], whole, strict=True)


def test_each_row_frame_and_node_has_numbers_of_its_own_for_any_chunks(shell):
    words = noisy(shell, NOISES["normal"], [2, 3, "time", 2])
    noise = np.stack(list(stream_outputs(shell, *words, "--axis=time", "--seed=1").values()))

    assert np.unique(noise).size > 0.999 * noise.size
    assert abs(noise.mean()) < 0.1
    assert abs(noise.std() - 2) < 0.1


def test_noise_differs_between_seeds_and_between_unseeded_streams(shell):
    words = *noisy(shell, NOISES["normal"], ["time"]), "--axis=time"
    runs = [
        shell.outputs(*words, *flags, command="stream")
        for flags in (["--seed=1"], ["--seed=2"], [], [])
    ]
    assert len({next(iter(outputs.values())).tobytes() for outputs in runs}) == len(runs)


def test_noise_along_time_repeats_none_that_is_drawn_once(shell):
    g = Graph()
    x = g.input(g.random(40), ["time"])
    g.output(g.RandomNormalLike(x), g.RandomNormal(shape=[40]))

    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time", "--seed=1"
    assert np.intersect1d(*stream_outputs(shell, *words).values()).size == 0

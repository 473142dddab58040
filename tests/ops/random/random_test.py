"""The random operators, by their statistics. Seeds are fixed, so no test can fail by chance."""

import math

import numpy as np
import pytest
from graphs import FLOATS, Graph
from onnx import helper

COUNT = 100_000

# Kolmogorov's statistic, and a normal deviate, pass these about once in a million trials.
KOLMOGOROV_LIMIT = 2.7
DEVIATE_LIMIT = 4.9


@pytest.fixture
def draw(check, tmp_path):
    """Runs a graph once, and gives its outputs."""

    def run(g, flags=("--seed", 1)):
        case = check.write(g, expected=[])
        inputs = [word for path in sorted(case.glob("*/input_*.pb")) for word in ("-i", path)]
        result = check.command(
            "run", case / "model.onnx", *inputs, "-o", tmp_path / "y.npz", *flags
        )
        assert result.returncode == 0, result.stderr
        saved = np.load(tmp_path / "y.npz")
        return [saved[output.name] for output in g.outputs]

    return run


def assert_uniform(fractions):
    ordered = np.sort(fractions.ravel())
    distance = np.abs(ordered - (np.arange(ordered.size) + 0.5) / ordered.size).max()
    assert distance * math.sqrt(ordered.size) < KOLMOGOROV_LIMIT


def assert_frequency(events, probability):
    deviation = math.sqrt(probability * (1 - probability) / events.size)
    assert abs(events.mean() - probability) <= DEVIATE_LIMIT * deviation


def assert_uncorrelated(one, other):
    assert abs(np.corrcoef(one, other)[0, 1]) * math.sqrt(one.size) < DEVIATE_LIMIT


@pytest.mark.parametrize("dtype", FLOATS)
def test_uniform_and_normal_numbers_have_their_distributions(draw, dtype):
    g = Graph()
    like = g.input(np.zeros(COUNT, dtype))
    shaped = {"shape": [COUNT], "dtype": helper.np_dtype_to_tensor_dtype(np.dtype(dtype))}
    g.output(g.RandomUniform(low=-1.0, high=3.0, **shaped), g.RandomUniformLike(like))
    g.output(g.RandomNormal(mean=1.0, scale=2.0, **shaped), g.RandomNormalLike(like))

    outputs = draw(g)
    assert all(output.dtype == dtype and output.shape == (COUNT,) for output in outputs)
    wide, unit, shifted, standard = (output.astype(np.float64) for output in outputs)

    for fractions in ((wide + 1) / 4, unit):
        assert 0 <= fractions.min() < fractions.max() < 1
        assert_uniform(fractions)
    for deviates in ((shifted - 1) / 2, standard):
        assert_uniform((1 + np.vectorize(math.erf)(deviates / math.sqrt(2))) / 2)
        assert_uncorrelated(deviates[1:], deviates[:-1])


def test_bernoulli_gives_ones_with_each_probability(draw):
    g = Graph()
    probabilities = np.array([0, 0.01, 0.5, 0.8, 1], np.float32)
    (ones,) = draw(g.output(g.Bernoulli(g.input(np.tile(probabilities, (COUNT, 1))), dtype=9)))
    assert ones.dtype == bool
    for column, probability in zip(ones.T, probabilities, strict=True):
        assert_frequency(column, probability)


def test_multinomial_follows_the_softmax_of_each_row(draw, check):
    g = Graph()
    logits = np.array([[-np.inf, 0, 1, -np.inf], [1000, 999, 0, 1001]], np.float32)
    (classes,) = draw(g.output(g.Multinomial(g.input(logits), sample_size=COUNT)))
    assert classes.dtype == np.int32

    for row, weights in zip(classes, np.exp(logits - logits.max(1, keepdims=True)), strict=True):
        for index, weight in enumerate(weights):
            assert_frequency(row == index, weight / weights.sum())

    g = Graph()
    check.refuses(g.output(g.Multinomial(g.input(logits[:, :1]))), "row 0")


def test_dropout_in_training_drops_its_ratio_and_scales_the_rest(draw, check):
    g = Graph()
    x = g.random(COUNT)
    g.output(*g.Dropout(g.input(x), 0.2, g.input(True), outputs=2))
    y, mask = draw(g)
    assert_frequency(mask, 0.8)
    np.testing.assert_allclose(y, x * mask / 0.8, rtol=1e-6)

    g = Graph()
    check.refuses(g.output(g.Dropout(g.input(x), 1.0, True)), "the ratio is 1")


def test_twin_nodes_and_turns_of_a_loop_draw_anew(draw):
    g = Graph()
    body = g.body()
    body.input(np.int64(0))
    body.output(body.Identity(body.input(True)), body.RandomNormal(shape=[COUNT], seed=5.0))
    g.output(g.RandomNormal(shape=[COUNT]), g.RandomNormal(shape=[COUNT]))
    g.output(g.Loop(2, True, body=body))

    one, other, turns = draw(g)
    assert_uncorrelated(one, other)
    assert_uncorrelated(*turns)


def test_a_seed_settles_the_numbers_on_any_number_of_threads(draw):
    g = Graph()
    g.output(g.RandomNormal(shape=[COUNT]), g.RandomNormal(shape=[COUNT], seed=0.5))

    first = draw(g, ["--seed", 7, "--threads", 1])
    np.testing.assert_equal(draw(g, ["--seed", 7, "--threads", 3, "--no-optimize"]), first)
    assert_uncorrelated(draw(g, ["--seed", 8])[0], first[0])

    unseeded = draw(g, []), draw(g, [])
    assert not np.array_equal(unseeded[0][0], unseeded[1][0])
    np.testing.assert_equal(unseeded[0][1], first[1])

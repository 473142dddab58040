"""The distributions, and the generator that they share with ONNX's operators."""

import itertools
import math

import numpy as np
import pytest
from arrays import assert_same
from graphs import Graph

COUNT = 20_000
SCALAR_ISA = 1
erf = np.vectorize(math.erf)


def normal(mean, deviation):
    return lambda x: (1 + erf((x - mean) / deviation / math.sqrt(2))) / 2


def uniform(low, high):
    return lambda x: (x - low) / (high - low)


def gamma(concentration, scale):
    """The power series of the incomplete gamma function."""

    def distribution(x):
        powers = concentration + np.arange(120)
        logs = np.log(x / scale)[:, None] * powers - [math.lgamma(each + 1) for each in powers]
        return np.exp(logs - (x / scale)[:, None]).sum(1)

    return distribution


# The function and its parameters, then the mean, the variance and the distribution function.
DISTRIBUTIONS = [
    ("uniform", [-2, 5], 1.5, 49 / 12, uniform(-2, 5)),
    ("standard_uniform", [], 0.5, 1 / 12, uniform(0, 1)),
    ("normal", [3, 2], 3, 4, normal(3, 2)),
    ("standard_normal", [], 0, 1, normal(0, 1)),
    (
        "log_normal",
        [1, 0.5],
        math.exp(1.125),
        math.expm1(0.25) * math.exp(2.25),
        lambda x: normal(1, 0.5)(np.log(x)),
    ),
    ("exponential", [4], 4, 16, lambda x: -np.expm1(-x / 4)),
    ("gamma", [0.3, 2], 0.6, 1.2, gamma(0.3, 2)),
    ("gamma", [1, 1], 1, 1, gamma(1, 1)),
    ("gamma", [7.5, 0.5], 3.75, 1.875, gamma(7.5, 0.5)),
    ("glorot_normal", [30, 20], 0, 0.04, normal(0, 0.2)),
    ("glorot_uniform", [100, 50], 0, 2 / 150, uniform(-0.2, 0.2)),
]
CALLS = [(name, parameters) for name, parameters, *_ in DISTRIBUTIONS] + [("bernoulli", [0.3])]


@pytest.fixture
def generator(rn):
    made = rn.create("generator", 7)
    yield made
    rn.call("generator_free", made)


def assert_mean(samples, expected):
    """Within four standard errors."""
    assert abs(samples.mean() - expected) < 4 * samples.std() / math.sqrt(samples.size)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("name", "parameters", "mean", "variance", "distribution"), DISTRIBUTIONS)
def test_moments_and_fit(rn, generator, dtype, name, parameters, mean, variance, distribution):
    x = getattr(rn, name)(generator, dtype, [COUNT // 4, 4], *parameters)
    assert (x.dtype, x.shape) == (dtype, (COUNT // 4, 4))

    x = x.ravel().astype(float)
    assert_mean(x, mean)
    assert_mean((x - mean) ** 2, variance)
    assert_mean((x[1:] - mean) * (x[:-1] - mean), 0)

    # Kolmogorov and Smirnov's test, at the level of 0.1%.
    gaps = distribution(np.sort(x)) - (np.arange(COUNT) + 0.5) / COUNT
    assert np.abs(gaps).max() + 0.5 / COUNT < 1.95 / math.sqrt(COUNT)


def chi_square(cells, expected):
    return (((np.bincount(cells, minlength=len(expected)) - expected) ** 2) / expected).sum()


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.float32])
def test_bernoulli_trials_are_independent(rn, generator, dtype):
    x = rn.bernoulli(generator, dtype, [COUNT, 2], 0.3)
    assert x.dtype == dtype
    assert_mean(x.astype(float), 0.3)

    # The 0.1% point for 3 degrees of freedom.
    assert chi_square(x.astype(int) @ [2, 1], COUNT * np.array([0.49, 0.21, 0.21, 0.09])) < 16.27
    assert not rn.bernoulli(generator, dtype, [99], 0).any()
    assert rn.bernoulli(generator, dtype, [99], 1).all()


def test_every_permutation_is_as_likely(rn, generator):
    orders = list(itertools.permutations(range(4)))
    drawn = [orders.index(tuple(rn.random_permutation(generator, 4))) for _ in range(1200)]

    # The 0.1% point for 23 degrees of freedom.
    assert chi_square(drawn, np.full(24, 50)) < 49.73
    for count in 0, 1, 1000:
        assert_same(np.sort(rn.random_permutation(generator, count)), np.arange(count))


def test_a_uniform_never_rounds_up_to_its_high_end(rn, generator):
    assert rn.standard_uniform(generator, np.float16, [COUNT]).max() < 1


def test_a_seed_gives_the_same_numbers_on_any_machine(rn, open_library, generator):
    def draw_all(library):
        rn.call("generator_set_seed", generator, 7)
        shapes = [[40_000], [0, 3], []]
        return [
            getattr(library, name)(generator, np.float32, shape, *parameters)
            for (name, parameters), shape in itertools.product(CALLS, shapes)
        ]

    assert_same(
        draw_all(open_library(threads=3)), draw_all(open_library(threads=1, isa=SCALAR_ISA))
    )


def test_draws_and_unseeded_scopes_differ(rn, open_library, generator):
    sources = [(rn, generator), (rn, generator), (rn, None), (open_library(), None)]
    drawn = [float(library.standard_uniform(source, float, [])) for library, source in sources]
    assert len(set(drawn)) == 4


def test_onnx_s_operators_continue_the_same_sequence(rn, generator):
    expected = [rn.standard_normal(generator, np.float32, [5]) for _ in range(3)]
    g = Graph()
    file = g.output(g.RandomNormal(shape=[5])).model().SerializeToString()
    model = rn.create("model", file, len(file), None, verb="load_memory")
    session = rn.create("session", model)

    rn.call("generator_set_seed", generator, 7)
    rn.call("scope_set_generator", rn.scope, generator)
    rn.call("session_set_generator", session, generator)
    drawn = [rn.apply("", "RandomNormal", [], {"shape": [5]})]
    rn.check(rn.call("session_run", session))
    drawn.append(rn.array(rn.call("session_output_at", session, 0)))
    drawn.append(rn.standard_normal(None, np.float32, [5]))

    rn.call("session_free", session)
    rn.call("model_free", model)
    assert_same(drawn, expected)

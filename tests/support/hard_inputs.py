"""Inputs on which a changed order of operations shows, and what rounding can explain on them.

Normal random numbers hide such faults: they are all of one size, and no result is exact.
"""

import copy

import numpy as np
from graphs import Graph
from oracle import reference_session

TRIALS = 12
DRAWS = 20_000
RELATIVE_NOISE = 4 * np.finfo(np.float32).eps

# Whole multiples of one over this, and smaller than this, are taken to be exact.
SHORT = 1024

# How many times the largest change in any trial a difference may be.
MARGIN = 8

# ONNX Runtime's kernels for these err by about the noise even where the result is far smaller.
APPROXIMATED = {"Erf", "Tanh", "Sigmoid", "Elu", "Softplus", "GRU", "LSTM", "RNN"}

# And these err in proportion to their input, since they take the mean from it only once scaled.
SCALED_BEFORE_CENTRING = {"BatchNormalization", "InstanceNormalization"}


def in_stretches(rng, array, levels):
    """Fills stretches of one axis, each with one of `levels`. NaN leaves a stretch as it is."""
    axis = rng.integers(array.ndim)
    size = array.shape[axis]
    stretch_of = np.cumsum(rng.random(size) < 0.25)
    shape = [size if other == axis else 1 for other in range(array.ndim)]
    fill = rng.choice(np.float32(levels), size + 1)[stretch_of].reshape(shape)
    return np.where(np.isnan(fill), array, fill)


def mask(rng, array):
    return in_stretches(rng, (array > 0).astype(np.float32), [0, 1, 1, 1, np.nan])


def constant_stretches(rng, array):
    return in_stretches(rng, array, [3, -1.5, 0.37, 255])


def outliers(rng, array):
    spoiled = array.copy()
    spoiled.flat[rng.integers(array.size)] = rng.choice([-9999, 32767, 1e6])
    return spoiled


def silence(rng, array):
    return in_stretches(rng, array, [0, 0, 0, np.nan])


KINDS = (mask, constant_stretches, outliers, silence)


def add_noise(g, node, x, draws):
    """Moves every number by a few of its last bits, but for the short ones that are exact."""
    size, scaled = g.Abs(x), g.Mul(x, float(SHORT))
    is_exact = g.And(g.Equal(scaled, g.Round(scaled)), g.Less(size, float(SHORT)))
    reach = g.Add(g.Where(is_exact, 0.0, g.Min(size, 1e30)), float(node.op_type in APPROXIMATED))
    if node.op_type in SCALED_BEFORE_CENTRING:
        reach = g.Add(reach, g.Abs(node.input[0]))

    first = g.rng.integers(DRAWS // 2, size=1)
    own_draws = g.Reshape(g.Slice(draws, first, g.Add(g.Size(x), first)), g.Shape(x))
    return g.Add(x, g.Mul(reach, own_draws))


def with_noise(graph, float_names):
    """A copy in which the named results are moved by the numbers of one more input, "draws"."""
    g = Graph(graph.opset)
    g.numbers, g.domains = graph.numbers, graph.domains
    g.inputs, g.outputs, g.weights = list(graph.inputs), graph.outputs, list(graph.weights)
    draws = g.input(np.zeros(DRAWS, np.float32), name="draws")

    for node in map(copy.deepcopy, graph.nodes):
        g.nodes.append(node)
        for index, name in enumerate(node.output):
            if name in float_names:
                node.output[index] = f"clean_{name}"
                add_noise(g, node, node.output[index], draws)
                g.nodes[-1].output[0] = name
    return g


def draw(rng, shape):
    return rng.uniform(-RELATIVE_NOISE, RELATIVE_NOISE, shape).astype(np.float32)


def nudged(rng, array):
    is_exact = (array * SHORT == np.round(array * SHORT)) & (np.abs(array) < SHORT)
    return np.where(is_exact, array, array + array * draw(rng, array.shape))


class RoundingOracle:
    """ONNX Runtime's results, with how far rounding could move each element of them."""

    def __init__(self, graph, float_names):
        self.plain = reference_session(graph.model())
        self.noisy = reference_session(with_noise(graph, float_names).model())
        self.rng = graph.rng

    def expect(self, feeds):
        """For each output, its elements and their tolerances. None if a branch is in doubt."""
        outputs = self.plain.run(None, feeds)
        spreads = [np.zeros(output.shape) for output in outputs]

        for _ in range(TRIALS):
            inputs = {name: nudged(self.rng, array) for name, array in feeds.items()}
            trial = self.noisy.run(None, {**inputs, "draws": draw(self.rng, DRAWS)})
            for spread, output, moved in zip(spreads, outputs, trial, strict=True):
                if moved.shape != output.shape:
                    return None
                with np.errstate(invalid="ignore"):
                    np.maximum(spread, np.abs(moved.astype(float) - output), out=spread)

        return [
            (output, 1e-4 + 1e-3 * np.abs(output) + MARGIN * spread)
            for output, spread in zip(outputs, spreads, strict=True)
        ]


def assert_explained(actual, expected, tolerance, label):
    """Where the reference overflowed, or rounding could make it, any result will do."""
    assert actual.shape == expected.shape, label
    with np.errstate(invalid="ignore"):
        wrong = np.isfinite(tolerance) & ~(np.abs(actual.astype(float) - expected) <= tolerance)
    assert not wrong.any(), (
        f"{label}: {actual[wrong][0]} is not {expected[wrong][0]}, "
        f"and rounding explains only {np.asarray(tolerance)[wrong][0]:.2g}"
    )

"""Models that are damaged or absurd get an answer or a clear refusal, and get it soon."""

import numpy as np
import pytest
from graphs import Graph, strings
from onnx import TensorProto, numpy_helper
from streams import describe_stream

HUGE = 2**50
NO_INDICES = np.zeros(0, np.int64)


def declared(g, *shape):
    """An input of a model that is loaded, but never run."""
    return g.input(np.float32(0), shape=shape)


def empty(g, *shape):
    """Run-time data without elements, whose other axes may be of any size."""
    return g.Reshape(g.input(np.zeros(0, np.float32)), shape, allowzero=1)


def rms_norm(g, x):
    mean = g.ReduceMean(g.Mul(x, x), [-1])
    return g.Div(x, g.Sqrt(g.Add(mean, 1e-5)))


def rotated(g, x, half):
    first, second = g.Slice(x, [0], [half], [-1]), g.Slice(x, [half], [2 * half], [-1])
    return g.Mul(g.Concat(g.Neg(second), first, axis=-1), x)


def one_hot_product(g, table):
    is_class = g.Equal(g.input(np.zeros((1, 1), np.int64)), NO_INDICES)
    return g.MatMul(g.Cast(is_class, to=TensorProto.FLOAT), table)


def attend(g, query, key, mask=0.0):
    scores = g.MatMul(query, g.Transpose(key, perm=[0, 2, 1]))
    return g.MatMul(g.Softmax(g.Add(scores, mask), axis=-1), key)


def attend_to_projections(g, weights):
    x = declared(g, 1, 2, weights.shape[0])
    return attend(g, g.MatMul(x, weights), g.MatMul(x, weights))


HUGE_ROWS = {
    "bias": lambda g: g.Add(g.MatMul(declared(g, 1, 2), declared(g, 2, HUGE)), 1.0),
    "empty weights": lambda g: g.Mul(
        g.MatMul(declared(g, 1, 0), np.zeros((0, HUGE), np.float32)), 2.0
    ),
    "norm": lambda g: rms_norm(g, declared(g, 1, HUGE)),
    "rotary": lambda g: rotated(g, declared(g, 1, 2 * HUGE), HUGE),
    "table": lambda g: one_hot_product(g, np.zeros((0, HUGE), np.float32)),
    "projections": lambda g: attend_to_projections(g, np.zeros((0, HUGE), np.float32)),
    "DFT": lambda g: g.DFT(declared(g, 1, 8, 1), HUGE),
    "STFT": lambda g: g.STFT(declared(g, 1, HUGE, 1), 1, None, HUGE),
}


@pytest.mark.parametrize("build", HUGE_ROWS.values(), ids=HUGE_ROWS)
def test_loading_spells_out_nothing_that_only_a_shape_makes_large(check, build):
    g = Graph()
    assert check.info(g.output(build(g)))["optimized_nodes"] > 0


def test_the_empty_slices_of_unique_are_not_walked(check):
    g = Graph()
    _, _, inverse = g.Unique(empty(g, HUGE, 2, 0), axis=1, outputs=3)
    check(g.output(inverse), expected=[np.array([0, 0])])


def test_the_empty_rows_of_a_region_are_not_walked(check):
    g = Graph()
    pooled = g.MaxRoiPool(empty(g, 1, 1, HUGE, 0), [[0.0, 0, 0, 1e15, 1e15]], pooled_shape=[1, 1])
    check(g.output(pooled), expected=[np.zeros((1, 1, 1, 1), np.float32)])


def test_a_pad_with_an_empty_list_of_axes_folds_like_one_without(check):
    g = Graph()
    x, weights = g.random(1, 1, 4), np.ones((1, 1, 1), np.float32)
    padded = g.Pad(g.input(x), [0, 0, 1, 0, 0, 2], None, NO_INDICES)
    expected = [np.pad(x, [(0, 0), (0, 0), (1, 2)])]

    graph = g.output(g.Conv(padded, weights))
    assert check.info(graph)["rules"]["pad-into-conv"] == 1
    check(graph, expected=expected)


def positions(g):
    return g.Range(0, g.Squeeze(g.Shape(g.inputs[0].name, start=1, end=2)), 1)


def strings_in_a_triangle(g):
    value = numpy_helper.from_array(strings(["0"]))
    size = g.Shape(g.inputs[0].name, start=1, end=2)
    return g.Trilu(g.ConstantOfShape(g.Concat(size, size, axis=0), value=value))


ODD_MASKS = {
    "strings": strings_in_a_triangle,
    "empty steps": lambda g: g.Slice(positions(g), [0], [HUGE], NO_INDICES, NO_INDICES),
    "a power of NaN": lambda g: g.Pow(positions(g), np.float32("nan")),
}


@pytest.mark.parametrize("build", ODD_MASKS.values(), ids=ODD_MASKS)
def test_an_odd_mask_is_left_as_it_is(check, build):
    g = Graph()
    x = declared(g, 1, "time", 4)
    graph = g.output(attend(g, x, x, g.Cast(build(g), to=TensorProto.FLOAT)))

    rules = check.info(graph)["rules"]
    assert (rules["attention"], rules["causal-mask-into-attention"]) == (1, 0)


def test_loading_does_not_double_a_string_at_each_node(check):
    g = Graph()
    text = g.constant(strings(["a"]))
    for _ in range(60):
        text = g.StringConcat(text, text)
    assert check.info(g.output(text))["optimized_ops"] == {"StringConcat": 60}


def test_samples_of_a_region_are_limited(check):
    g = Graph()
    pooled = g.RoiAlign(g.input(g.random(1, 1, 2, 2)), [[0.0, 0, 1, 1]], [0], sampling_ratio=257)
    check.refuses(g.output(pooled), "sampling_ratio is 257, but the limit is 256")


def test_the_columns_of_tfidf_are_limited(check):
    g = Graph()
    lengths = {"min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0}
    pool = {"ngram_counts": [0], "ngram_indexes": [2**24], "pool_int64s": [1]}
    counts = g.TfIdfVectorizer(g.input([1]), **lengths, **pool)
    check.refuses(g.output(counts), "the limit is 16777216 columns")


def test_gradients_of_gradients_do_not_grow_without_end(check):
    g = Graph()
    x = g.input(np.float32(0.5))
    y = g.Mul(g.Tanh(x), g.Exp(x))
    for _ in range(40):
        y = g.Gradient(x, xs=[x], y=y, domain="ai.onnx.preview.training")
    check.refuses(g.output(y), "nodes, which is the limit")


# `x` is [time, 3]. A session would refuse each of these, unless the signal had one certain length.
ONE_LENGTH_ONLY = {
    "broadcast": lambda g, x: g.Add(x, g.ReduceSum(x, [1], keepdims=0)),
    "bound": lambda g, x: g.Clip(x, g.ReduceSum(x, [1], keepdims=0)),
    "labels": lambda g, x: g.NegativeLogLikelihoodLoss(x, [0, 1], reduction="none"),
    "grid": lambda g, x: g.GridSample(g.Unsqueeze(x, [1]), g.random(2, 4, 1)),
    "piece": lambda g, x: g.Concat(x, g.Transpose(x), axis=0),
    "expansion": lambda g, x: g.Expand(g.ReduceSum(x, [1], keepdims=0), g.Shape(x)),
}

FAR_REACHES = {
    "pads": lambda g, x: g.Pad(x, [2**62, 0, 0, 0], mode="edge"),
    "step": lambda g, x: g.STFT(g.Transpose(x), 2**62, None, 4),
}


def first_obstacle(shell, layer):
    g = Graph()
    graph = g.output(layer(g, declared(g, "time", 3)))
    return describe_stream(shell, graph)["obstacles"][0]["reason"]


@pytest.mark.parametrize("layer", ONE_LENGTH_ONLY.values(), ids=ONE_LENGTH_ONLY)
def test_operands_that_fit_at_one_length_only_do_not_stream(shell, layer):
    assert "every length of signal" in first_obstacle(shell, layer)


@pytest.mark.parametrize("layer", FAR_REACHES.values(), ids=FAR_REACHES)
def test_windows_too_long_to_count_with_do_not_stream(shell, layer):
    assert "reaches over more than" in first_obstacle(shell, layer)


def test_the_filler_of_a_pad_cannot_be_a_signal(shell):
    def layer(g, x):
        return g.Pad(x, [1, 0, 0, 0], g.ReduceSum(x, [1], keepdims=0))

    assert first_obstacle(shell, layer).startswith("input 2 has a time axis")

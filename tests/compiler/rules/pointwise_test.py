"""Pointwise convolutions move to where the positions are fewest, and linear layers merge."""

import numpy as np
import pytest
from graphs import Graph

NONE = np.zeros(0, np.float32)


def pointwise(g, x, inputs, outputs, **attrs):
    return g.Conv(x, g.random(outputs, inputs, 1, 1) / 4, g.random(outputs), **attrs)


def doubled(g, x, mode="linear"):
    return g.Resize(x, NONE, np.float32([1, 1, 2, 2]), mode=mode)


@pytest.mark.parametrize(
    ("window", "fires"),
    [
        ({"strides": [2, 2]}, True),
        ({"strides": [2, 3], "pads": [1, 1, 1, 1], "ceil_mode": 1}, True),
        ({"strides": [2, 2], "pads": [1, 1, 1, 1], "count_include_pad": 1}, False),
        ({"strides": [2, 2], "auto_pad": "SAME_UPPER", "count_include_pad": 1}, False),
        ({}, False),
    ],
)
def test_an_average_that_shrinks_and_counts_no_padding_comes_first(check, window, fires):
    g = Graph()
    mixed = pointwise(g, g.input(g.random(2, 12, 9, 11)), 12, 7)
    g.output(g.AveragePool(mixed, kernel_shape=[3, 3], **window))
    assert check.info(g)["rules"]["average-before-pointwise"] == fires
    check(g)


@pytest.mark.parametrize("attrs", [{"strides": [2, 2]}, {"pads": [1, 0, 0, 1]}])
def test_a_convolution_with_strides_or_padding_stays_in_place(check, attrs):
    g = Graph()
    x = g.input(g.random(1, 16, 6, 6))
    g.output(g.GlobalAveragePool(pointwise(g, x, 16, 8, **attrs)))
    g.output(pointwise(g, doubled(g, x), 16, 8, **attrs))
    rules = check.info(g)["rules"]
    assert rules["average-before-pointwise"] == rules["pointwise-before-resize"] == 0
    check(g)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("by_sizes", [False, True])
def test_an_enlargement_comes_last(check, mode, by_sizes):
    g = Graph()
    x = g.input(g.random(2, 16, 5, 4))
    large = g.Resize(x, NONE, NONE, [2, 16, 11, 13], mode=mode) if by_sizes else doubled(g, x, mode)
    g.output(g.Relu(pointwise(g, large, 16, 6)))
    assert check.info(g)["rules"]["pointwise-before-resize"] == 1
    check(g)


@pytest.mark.parametrize(("scales", "channels"), [([1, 2, 2, 2], 32), ([1, 1, 0.5, 0.5], 16)])
def test_a_resize_that_shrinks_or_repeats_channels_stays_first(check, scales, channels):
    g = Graph()
    resized = g.Resize(g.input(g.random(1, 16, 6, 6)), NONE, np.float32(scales))
    g.output(pointwise(g, resized, channels, 6))
    assert check.info(g)["rules"]["pointwise-before-resize"] == 0
    check(g)


@pytest.mark.parametrize("enlarged", [(0,), (0, 2), (0, 1, 2)])
def test_the_enlarged_pieces_of_a_concat_are_convolved_while_small(check, enlarged):
    g = Graph()
    pieces = [
        doubled(g, g.input(g.random(1, channels, 3, 4)))
        if i in enlarged
        else g.input(g.random(1, channels, 6, 8))
        for i, channels in enumerate([16, 10, 20])
    ]
    g.output(g.Relu(pointwise(g, g.Concat(*pieces, axis=1), 46, 9)))
    assert check.info(g)["rules"]["pointwise-before-resized-pieces"] == 1
    check(g)


def test_a_projection_of_tokens_merges_with_the_convolution_of_their_image(check):
    g = Graph()
    tokens = g.Add(g.MatMul(g.input(g.random(2, 12, 5)), g.random(5, 20)), g.random(20))
    image = g.Reshape(g.Transpose(tokens, perm=[0, 2, 1]), [2, 20, 3, 4])
    image = g.Resize(image, NONE, NONE, [2, 20, 3, 4], mode="linear")
    g.output(g.Relu(pointwise(g, image, 20, 7)))
    check.fires(g, "merge-linear-layers", {"MatMul": 1, "Transpose": 1})


@pytest.mark.parametrize(("middle", "between"), [(2, "Identity"), (20, "Relu")])
def test_a_bottleneck_or_an_activation_keeps_layers_apart(check, middle, between):
    g = Graph()
    hidden = g.node(between, g.MatMul(g.input(g.random(3, 9)), g.random(9, middle)))
    g.output(g.MatMul(hidden, g.random(middle, 9)))
    check.optimizes(g, {"MatMul": 2})


@pytest.mark.parametrize(("outputs", "concats"), [(3, 0), (4, 1)])
def test_a_narrowing_convolution_reads_the_pieces_of_a_concat(check, outputs, concats):
    g = Graph()
    x = g.input(g.random(2, 3, 4, 5), shape=["batch", 3, "height", 5])
    pieces = [g.Relu(g.Conv(x, g.random(width, 3, 1, 1))) for width in (8, 5, 7)]
    joined = g.Concat(*pieces, axis=1)
    g.output(g.Relu(g.Conv(joined, g.random(outputs, 20, 1, 1), g.random(outputs))))
    operators = check.info(g)["optimized_ops"]
    assert operators.get("Concat", 0) == concats
    assert "Add" not in operators
    check(g)

"""Rules for convolutions and pools with few channels."""

import pytest
from graphs import Graph


@pytest.mark.parametrize("multiplier", [2, 3])
@pytest.mark.parametrize("size", [[11], [7, 9]])
def test_a_depth_multiplier_repeats_the_channels(check, multiplier, size):
    g = Graph()
    weights = g.random(5 * multiplier, 1, *[3] * len(size))
    x = g.input(g.random(2, 5, *size), shape=["batch", 5, *size])
    g.output(g.Relu(g.Conv(x, weights, g.random(5 * multiplier), group=5, strides=[2] * len(size))))
    assert check.info(g)["rules"]["depth-multiplier-to-repeated-channels"] == 1
    check(g)


@pytest.mark.parametrize(
    "window",
    [
        {"kernel_shape": [9, 19], "pads": [4, 9, 4, 9]},
        {"kernel_shape": [2, 3], "strides": [3, 2], "pads": [0, 2, 1, 0]},
        {"kernel_shape": [3, 2], "strides": [2, 3], "ceil_mode": 1},
        {"kernel_shape": [3, 2], "dilations": [1, 4]},
        {"kernel_shape": [4, 3], "strides": [1, 3], "auto_pad": "SAME_LOWER"},
    ],
)
def test_a_long_or_sparse_pool_of_one_channel_goes_axis_by_axis(check, window):
    g = Graph()
    x = g.input(g.random(2, 1, 14, 19), shape=["batch", 1, "height", "width"])
    g.output(g.MaxPool(x, **window))
    assert check.info(g)["rules"]["thin-max-pool-by-axes"] == 1
    check(g)


def test_a_pool_of_many_channels_stays_whole(check):
    g = Graph()
    g.output(g.MaxPool(g.input(g.random(1, 16, 6, 6)), kernel_shape=[3, 3]))
    assert check.info(g)["optimized_ops"]["MaxPool"] == 1


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize(
    "window",
    [
        {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]},
        {"kernel_shape": [2, 5], "strides": [2, 1], "ceil_mode": 1},
        {"kernel_shape": [4, 3], "auto_pad": "SAME_LOWER"},
    ],
)
def test_a_lone_pool_needs_no_transposes(check, op, window):
    g = Graph()
    x = g.input(g.random(2, 9, 19, 150), shape=["batch", 9, "height", "width"])
    g.output(g.node(op, x, **window))
    check.fires(g, "lone-window-channels-first", {op: 1}, also=[[g.random(1, 9, 4, 5)]])


@pytest.mark.parametrize("op", ["GlobalMaxPool", "GlobalAveragePool"])
def test_a_global_pool_reads_channels_first_input_as_it_lies(check, op):
    g = Graph()
    g.output(g.node(op, g.input(g.random(2, 70, 5, 7))))
    check.fires(g, "lone-window-channels-first", {op: 1})


def test_a_lone_depthwise_convolution_needs_no_transposes(check):
    g = Graph()
    x = g.input(g.random(2, 3, 20, 70))
    window = {"pads": [2, 1, 0, 3], "strides": [1, 2], "dilations": [2, 1]}
    g.output(g.Sigmoid(g.Conv(x, g.random(3, 1, 3, 5), g.random(3), group=3, **window)))
    check.fires(g, "lone-window-channels-first", {"Conv": 1})


def test_a_pool_between_convolutions_stays_channels_last(check):
    g = Graph()
    hidden = g.Conv(g.input(g.random(1, 3, 8, 80)), g.random(16, 3, 3, 3))
    g.output(g.Conv(g.MaxPool(hidden, kernel_shape=[2, 2]), g.random(5, 16, 3, 3)))
    assert check.info(g)["rules"]["lone-window-channels-first"] == 0

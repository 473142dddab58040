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
        {"kernel_shape": [9, 9], "pads": [4, 4, 4, 4]},
        {"kernel_shape": [2, 3], "strides": [3, 2], "pads": [0, 2, 1, 0]},
        {"kernel_shape": [3, 2], "strides": [2, 3], "ceil_mode": 1},
        {"kernel_shape": [3, 2], "dilations": [1, 4]},
        {"kernel_shape": [4, 3], "strides": [1, 2], "auto_pad": "SAME_LOWER"},
    ],
)
def test_a_pool_of_one_channel_goes_axis_by_axis(check, window):
    g = Graph()
    x = g.input(g.random(2, 1, 14, 19), shape=["batch", 1, "height", "width"])
    g.output(g.MaxPool(x, **window))
    assert check.info(g)["rules"]["thin-max-pool-by-axes"] == 1
    check(g)


def test_a_pool_of_many_channels_stays_whole(check):
    g = Graph()
    g.output(g.MaxPool(g.input(g.random(1, 16, 6, 6)), kernel_shape=[3, 3]))
    assert check.info(g)["optimized_ops"]["MaxPool"] == 1

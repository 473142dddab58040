"""Convolutions that go by Winograd's method."""

import numpy as np
import pytest
from graphs import Graph


def convolution(g, x, kernel, filters=40, **attrs):
    weights = g.random(filters, x.shape[1], *kernel) / np.float32(16)
    declared = [*x.shape[:2], *[f"size_{axis}" for axis in range(len(kernel))]]
    return g.Conv(g.input(x, declared), weights, g.random(filters), **attrs)


@pytest.mark.parametrize(
    ("kernel", "attrs"),
    [
        ((3, 3), {"pads": [1, 1, 1, 1]}),
        ((5, 5), {"auto_pad": "SAME_UPPER"}),
        ((3, 3), {"dilations": [2, 3]}),
        ((5, 1), {}),
        ((1, 7), {"pads": [0, 3, 0, 3]}),
        ((3,), {"pads": [2, 0]}),
        ((7,), {"dilations": [2], "pads": [6, 6], "filters": 136}),
    ],
)
def test_kernels_of_three_to_seven_taps(check, kernel, attrs):
    g = Graph()
    x = g.random(2, 90, *[17, 10][: len(kernel)])
    g.output(g.LeakyRelu(convolution(g, x, kernel, **attrs)))

    assert check.info(g)["rules"]["winograd"] == 1
    check(g, also=[[g.random(2, 90, *[7, 21][: len(kernel)])]], atol=3e-5)


@pytest.mark.parametrize(
    ("kernel", "attrs"),
    [
        ((3, 3, 3), {"pads": [1] * 6}),
        ((1, 3, 3), {}),
        ((2, 3, 3), {"strides": [2, 1, 1], "dilations": [3, 1, 1], "pads": [2, 0, 1, 0, 1, 0]}),
    ],
)
def test_volumes_go_slice_by_slice(check, kernel, attrs):
    g = Graph()
    g.output(g.Relu(convolution(g, g.random(2, 35, 5, 9, 10), kernel, **attrs)))

    assert check.info(g)["rules"]["winograd"] == 1
    check(g, atol=3e-5)


@pytest.mark.parametrize("attrs", [{"strides": [2, 2]}, {"group": 2}])
def test_strides_and_groups_keep_the_direct_method(check, attrs):
    g = Graph()
    weights = g.random(64, 64 // attrs.get("group", 1), 3, 3)
    g.output(g.Conv(g.input(g.random(1, 64, 20, 20)), weights, **attrs))
    assert check.info(g)["rules"]["winograd"] == 0


def test_infinity_and_nan_reach_only_the_outputs_that_read_them(check):
    g = Graph()
    x = g.random(1, 32, 12, 12)
    x[0, 3, 2, 2], x[0, 5, 9, 8] = np.inf, np.nan
    g.output(convolution(g, x, (3, 3), pads=[1, 1, 1, 1]))

    assert check.info(g)["rules"]["winograd"] == 1
    check(g)


@pytest.mark.parametrize("fill", [-9999, 1e20])
@pytest.mark.parametrize("channels", [slice(None), slice(5, 6)])
def test_a_no_data_pixel_leaves_the_outputs_that_do_not_read_it_alone(check, shell, fill, channels):
    g = Graph()
    x = g.random(1, 32, 20, 20)
    g.output(convolution(g, x, (3, 3), pads=[1, 1, 1, 1]))
    assert check.info(g)["rules"]["winograd"] == 1

    model = shell.save_model(g)
    clean = shell.output(model, "-i", shell.save_array("x.npy", x))
    x[0, channels, 9, 9] = fill
    change = shell.output(model, "-i", shell.save_array("x.npy", x)) - clean

    change[:, :, 8:11, 8:11] = 0
    assert np.abs(change).max() < 3e-5


def test_a_window_of_zeros_gives_exactly_zero(check, shell):
    g = Graph()
    x = g.random(1, 32, 20, 20)
    x[:, :, 5:14, 3:10] = 0
    g.output(g.Conv(g.input(x), g.random(32, 32, 3, 3), pads=[1, 1, 1, 1]))
    assert check.info(g)["rules"]["winograd"] == 1

    holes = np.zeros(x.shape, bool)
    holes[:, :, 6:13, 4:9] = True
    result = shell.output(shell.save_model(g), "-i", shell.save_array("x.npy", x))
    np.testing.assert_array_equal(result == 0, holes)


@pytest.mark.parametrize(
    "make_weights",
    [
        lambda g: np.ones((32, 32, 3, 3), np.float32),
        lambda g: np.full((32, 32, 3, 3), 1 / 288, np.float32),
        lambda g: g.random(32, 32, 3, 3) * np.float32([[1, 1, 1], [1, 1, 1], [1, 1, 0]]),
    ],
    ids=["ones", "box mean", "masked"],
)
def test_filters_written_by_hand_or_masked_keep_the_direct_method(check, make_weights):
    g = Graph()
    g.output(g.Conv(g.input(g.random(1, 32, 20, 20)), make_weights(g)))
    assert check.info(g)["rules"]["winograd"] == 0

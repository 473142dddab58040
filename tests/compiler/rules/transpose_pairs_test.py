"""Transposes on either side of a Reshape."""

import pytest
from graphs import Graph


def transposes_in(check, g):
    return check.info(g)["optimized_ops"].get("Transpose", 0)


def test_a_convolution_between_token_layers_needs_no_transposes(check):
    g = Graph()
    x = g.input(g.random(2, 20, 6), shape=["batch", 20, 6])
    image = g.Reshape(g.Transpose(x, perm=[0, 2, 1]), [0, 6, 4, 5])
    image = g.Conv(image, g.random(6, 1, 3, 3), group=6, pads=[1, 1, 1, 1])
    g.output(g.Transpose(g.Reshape(image, [0, 6, 20]), perm=[0, 2, 1]))
    assert transposes_in(check, g) == 0
    check(g)


@pytest.mark.parametrize(
    ("shape", "copies"), [([20, 2, 3, 2], 1), ([40, 1, 3, 2], 1), ([4, 5, 4, 3], 2)]
)
def test_two_transposes_make_one_copy_if_their_axes_have_common_factors(check, shape, copies):
    g = Graph()
    planes = g.Transpose(g.input(g.random(4, 6, 10)), perm=[2, 0, 1])
    g.output(g.Transpose(g.Reshape(planes, shape), perm=[3, 1, 0, 2]))
    assert transposes_in(check, g) == copies
    check(g)

"""Gradients where a window, a slice or a resized axis meets the end of its input."""

import numpy as np
import pytest
from graphs import Graph

POOL = {"kernel_shape": [3], "strides": [3]}
CORNERS = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}


@pytest.mark.parametrize("is_symbolic", [False, True])
@pytest.mark.parametrize(
    ("layer", "expected"),
    [
        (lambda g, x: g.MaxPool(x, **POOL), [0, 1]),
        (lambda g, x: g.AveragePool(x, **POOL), [0.5, 0.5]),
        (lambda g, x: g.Slice(x, [-2], [2**63 - 1], [2], [-1]), [1, 1, 0]),
        (lambda g, x: g.Resize(x, None, [1, 1, 0.5], **CORNERS), [1, 0, 0, 0, 1]),
    ],
)
def test_the_gradient_goes_to_the_elements_that_were_read(shell, layer, expected, is_symbolic):
    g = Graph()
    data = np.arange(len(expected), dtype=np.float32).reshape(1, 1, -1)
    y = layer(g, g.input(data, [1, 1, "n"] if is_symbolic else None, name="x"))
    model = shell.save_model(g.output(y))

    results = shell.outputs(model, "-i", str(data.tolist()), "--gradient", f"{y},x")
    assert results["x_grad"].ravel().tolist() == expected

"""Where a function has no slope, or a formula would give NaN, the gradient is PyTorch 2.16's."""

import numpy as np
import pytest
from graphs import Graph

ROW = [[[1, 3, 3, 2]]]

# An operator, its operands and attributes, and the gradient of its sum by the first operand.
KINKS = [
    ("Relu", [[0]], {}, [0]),
    ("Abs", [[0]], {}, [0]),
    ("LeakyRelu", [[0]], {"alpha": 0.25}, [0.25]),
    ("PRelu", [[0], [0.25]], {}, [0.25]),
    ("Elu", [[0]], {"alpha": 0.25}, [0.25]),
    ("Selu", [[0]], {"alpha": 0.25, "gamma": 2.0}, [0.5]),
    ("ThresholdedRelu", [[1]], {}, [0]),
    ("Clip", [[-2, -1, 0, 1, 2], -1.0, 1.0], {}, [0, 0, 1, 0, 0]),
    ("HardSigmoid", [[-2, 0, 2]], {"alpha": 0.25}, [0, 0.25, 0]),
    ("HardSwish", [[-3, 3]], {}, [0, 1]),
    ("Max", [[1, 2], [1.0, 1.0]], {}, [0.5, 1]),
    ("Min", [[1, 2], [1.0, 1.0]], {}, [0.5, 0]),
    ("ReduceMax", [[1, 3, 3]], {}, [0, 0.5, 0.5]),
    ("ReduceMin", [[1, 1, 3]], {}, [0.5, 0.5, 0]),
    ("ReduceL1", [[0, -1]], {}, [0, -1]),
    ("ReduceL2", [[0, 0]], {}, [0, 0]),
    ("MaxPool", [ROW], {"kernel_shape": [2]}, [[[0, 2, 1, 0]]]),
    ("GlobalMaxPool", [ROW], {}, [[[0, 1, 0, 0]]]),
    ("Pow", [[0, 0, -2], [0.0, 2.0, 3.0]], {}, [0, 0, 12]),
    ("Pow", [[-2], [2]], {}, [-4]),
    ("Sqrt", [[0]], {}, [np.inf]),
]


def gradient_of(shell, g, y, x):
    np.savez(shell.folder / "inputs.npz", **g.feeds)
    words = [shell.save_model(g.output(y)), "-i", "inputs.npz", "--gradient", f"result={y},{x}"]
    return shell.outputs(*words)["result"]


@pytest.mark.parametrize(("op", "operands", "attrs", "expected"), KINKS)
def test_the_gradient_at_a_kink(shell, op, operands, attrs, expected):
    g = Graph()
    x = g.input(np.float32(operands[0]))
    y = g.node(op, x, *operands[1:], **attrs)
    np.testing.assert_array_equal(gradient_of(shell, g, y, x), expected)


def test_a_power_of_zero_does_not_change_with_its_exponent(shell):
    g = Graph()
    x = g.input(np.float32([0, 2]))
    np.testing.assert_array_equal(gradient_of(shell, g, g.Pow([0.0], x), x), [0, 0])


def test_a_window_in_the_padding_gives_no_element_a_share(shell):
    g = Graph()
    x = g.input(np.float32(ROW))
    y = g.Add(*(g.node(op, x, kernel_shape=[1], pads=[2, 2]) for op in ("MaxPool", "AveragePool")))
    np.testing.assert_array_equal(gradient_of(shell, g, y, x), np.full((1, 1, 4), 2))

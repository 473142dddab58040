"""ONNX Runtime as the oracle, and the distance between two sets of results."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnxruntime

Array = npt.NDArray[Any]
Arrays = dict[str, Array]

ERRORS_ONLY = 3


class Reference:
    """A model in ONNX Runtime, unoptimized, since its optimizer changes some results."""

    def __init__(self, model: Path, weights: Arrays | None = None) -> None:
        """`weights` stand in for the file's initializers of the same names."""
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = ERRORS_ONLY

        # The session only borrows these.
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(array)
            for name, array in (weights or {}).items()
        }
        for name, value in self._weights.items():
            options.add_initializer(name, value)

        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.input_names = [port.name for port in self._session.get_inputs()]

    def run(self, inputs: Arrays) -> Arrays:
        names = [port.name for port in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, inputs), strict=True))


def distance(actual: Arrays, expected: Arrays) -> float:
    """The largest absolute difference. Another name, dtype or shape, or a NaN, makes it inf."""
    if actual.keys() != expected.keys():
        return math.inf

    largest = 0.0
    for name, wanted in expected.items():
        if (actual[name].dtype, actual[name].shape) != (wanted.dtype, wanted.shape):
            return math.inf

        difference = np.abs(np.subtract(actual[name], wanted, dtype=np.float64)).max(initial=0)
        if math.isnan(difference):
            return math.inf
        largest = max(largest, float(difference))
    return largest


def magnitude(arrays: Arrays) -> float:
    """The largest absolute value."""
    return max(float(np.abs(array).max(initial=0)) for array in arrays.values())

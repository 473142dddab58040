"""Measures the reference's own rounding noise, by changing its numbers in their last bit.

Comparing with the optimized reference would not do: its fusions change what quantized models
compute, and leave other models exactly as they are.
"""

import json
import math
from collections.abc import Iterator

import numpy as np
import onnx
from onnx import TensorProto

from models.zoo.case import Case
from models.zoo.catalog import ZooError
from models.zoo.reference import Array, Arrays, Reference, distance

TRIALS = 3

# Smaller tensors hold exponents, resize factors and settings, which are exact.
SMALLEST_NUDGED = 16


def nudge(array: Array, rng: np.random.Generator) -> Array:
    """Moves each float to its lower or upper neighbour, or leaves it, with equal chances."""
    if array.dtype.kind != "f" or array.size < SMALLEST_NUDGED:
        return array

    # Zeros and the extremes that stand for a mask are exact too.
    steps = rng.integers(-1, 2, array.shape, np.int8)
    steps *= (array != 0) & (np.abs(array) < np.finfo(array.dtype).max)
    return (array.view(f"i{array.itemsize}") + steps).view(array.dtype)


def _nudged_results(case: Case) -> Iterator[tuple[Arrays, Arrays]]:
    """For each trial and data set, the outputs with nudged weights and inputs, and without."""
    graph = onnx.load(case.model, load_external_data=False).graph
    weights = {
        tensor.name: onnx.numpy_helper.to_array(tensor, str(case.folder))
        for tensor in graph.initializer
        if tensor.data_type in (TensorProto.FLOAT, TensorProto.FLOAT16)
    }

    for seed in range(TRIALS):
        rng = np.random.default_rng(seed)
        reference = Reference(case.model, _nudge_all(weights, rng))
        for number in case.data_sets:
            yield reference.run(_nudge_all(case.inputs(number), rng)), case.outputs(number)


def measure_noise(case: Case) -> float:
    """The furthest that any trial moves any output. It is kept beside the outputs."""
    record = case.folder / "noise.json"

    if not record.exists():
        noise = max(distance(*pair) for pair in _nudged_results(case))
        if math.isinf(noise):
            raise ZooError("rounding changes a shape of the reference's outputs, or makes a NaN")
        record.write_text(json.dumps(noise))
    return json.loads(record.read_text())


def _nudge_all(arrays: Arrays, rng: np.random.Generator) -> Arrays:
    return {name: nudge(array, rng) for name, array in arrays.items()}

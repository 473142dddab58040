"""Describes a model of one node, and writes it as a case with the reference's outputs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper

from bench.adapters import Array
from models.zoo.case import write_data_set
from models.zoo.reference import Reference, magnitude

OPSET = 21
IR_VERSION = 10

# How far Runnel may be from the reference, as a share of the largest float among the outputs.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Operand:
    """An input of the node. Its numbers are drawn only when its case is written."""

    draw: Callable[[np.random.Generator], Array]
    is_constant: bool = False

    @property
    def constant(self) -> Self:
        return replace(self, is_constant=True)

    def then(self, change: Callable[[Array], Array]) -> Self:
        return replace(self, draw=lambda rng: change(self.draw(rng)))


def normal(*shape: int, dtype: npt.DTypeLike = np.float32) -> Operand:
    return Operand(lambda rng: rng.standard_normal(shape).astype(dtype))


def uniform(*shape: int, low: float = 0.05, high: float = 1) -> Operand:
    return Operand(lambda rng: rng.uniform(low, high, shape).astype(np.float32))


def integers(*shape: int, below: int, low: int = 0, dtype: npt.DTypeLike = np.int64) -> Operand:
    return Operand(lambda rng: rng.integers(low, below, shape).astype(dtype))


def octets(*shape: int) -> Operand:
    return integers(*shape, below=256, dtype=np.uint8)


def truths(*shape: int) -> Operand:
    return integers(*shape, below=2, dtype=np.bool_)


def given(value: npt.ArrayLike, dtype: npt.DTypeLike = np.int64) -> Operand:
    return Operand(lambda _: np.asarray(value, dtype), is_constant=True)


class Node:
    """An operand of None is an optional input that is left out.

    An output of integers may be `slack` away from the reference's.
    """

    def __init__(
        self,
        op: str,
        *operands: Operand | None,
        outputs: int = 1,
        slack: int = 0,
        **attributes: Any,
    ):
        self._slack = slack
        self._operands = {f"x{index}": each for index, each in enumerate(operands) if each}
        inputs = [f"x{index}" if each else "" for index, each in enumerate(operands)]
        results = [f"y{index}" for index in range(outputs)]
        self._node = helper.make_node(op, inputs, results, **attributes)

    def write_case(self, folder: Path) -> None:
        rng = np.random.default_rng(0)
        inputs, weights = {}, []
        for name, operand in self._operands.items():
            array = operand.draw(rng)
            if operand.is_constant:
                weights.append(numpy_helper.from_array(array, name))
            else:
                inputs[name] = np.ascontiguousarray(array)

        onnx.save(self._make_model(inputs, weights), folder / "model.onnx")
        outputs = Reference(folder / "model.onnx").run(inputs)
        write_data_set(folder, 0, inputs, outputs)

        floats = {name: array for name, array in outputs.items() if array.dtype.kind == "f"}
        tolerance = TOLERANCE * magnitude(floats) if floats else self._slack
        (folder / "data.json").write_text(json.dumps({"rtol": 0, "atol": tolerance}))

    def _make_model(
        self, inputs: dict[str, Array], weights: list[onnx.TensorProto]
    ) -> onnx.ModelProto:
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in inputs.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in self._node.output]
        graph = helper.make_graph([self._node], self._node.op_type, ports, results, weights)

        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return onnx.shape_inference.infer_shapes(model)

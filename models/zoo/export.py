"""Exports from PyTorch with either exporter, and checks the file against PyTorch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from models.zoo.catalog import Entry, ZooError
from models.zoo.reference import Arrays, Reference, distance, magnitude

# PyTorch tensors by name.
Tensors = dict[str, Any]
Forward = Callable[[Any, Tensors], Tensors]

# For each input, the names of the axes that vary.
Axes = dict[str, dict[int, str]]

OPSET = 18

# How far an export may be from PyTorch, as a share of the output's largest value.
EXPORT_TOLERANCE = 1e-3


class _Positional(torch.nn.Module):
    """The exporters pass tensors by position, and recipes by name."""

    def __init__(self, model: Any, forward: Forward, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.by_name = forward
        self.names = names

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        return tuple(self.by_name(self.model, dict(zip(self.names, tensors, strict=True))).values())


def pick(*outputs: str) -> Forward:
    """Calls a `transformers` model, and keeps these fields of its result."""

    def forward(model: Any, inputs: Tensors) -> Tensors:
        result = model(**inputs)
        return {name: result[name] for name in outputs}

    return forward


def evaluate(model: Any, forward: Forward, inputs: Arrays) -> Arrays:
    with torch.no_grad():
        tensors = {name: torch.tensor(array) for name, array in inputs.items()}
        return {name: tensor.numpy() for name, tensor in forward(model.eval(), tensors).items()}


def export(
    entry: Entry, path: Path, model: Any, forward: Forward, data_sets: list[Arrays], axes: Axes
) -> None:
    """Traces the last data set, whose varying axes must be longer than 1 in order to stay free."""
    expected = [evaluate(model, forward, inputs) for inputs in data_sets]
    trace(entry.exporter, path, model, forward, data_sets[-1], axes)
    check_export(path, data_sets, expected)


def trace(
    exporter: str | None, path: Path, model: Any, forward: Forward, example: Arrays, axes: Axes
) -> None:
    settings: dict[str, Any] = {"dynamo": False, "dynamic_axes": axes}
    if exporter == "dynamo":
        settings = {"dynamo": True, "dynamic_shapes": (tuple(axes[name] for name in example),)}

    torch.onnx.export(
        _Positional(model, forward, list(example)).eval(),
        tuple(map(torch.tensor, example.values())),
        path,
        input_names=list(example),
        output_names=list(evaluate(model, forward, example)),
        opset_version=OPSET,
        **settings,
    )


def check_export(path: Path, data_sets: list[Arrays], expected: list[Arrays]) -> None:
    """Exporters do write wrong models, most often by fixing a size that was meant to vary."""
    reference = Reference(path)

    for number, (inputs, outputs) in enumerate(zip(data_sets, expected, strict=True)):
        for name, actual in reference.run(inputs).items():
            wanted = {name: outputs[name]}
            error = distance({name: actual}, wanted)
            if error > EXPORT_TOLERANCE * magnitude(wanted):
                raise ZooError(f"the export is {error:.2g} from PyTorch in {name} of set {number}")

"""Exports an architecture into the cache, with references for lengths that were not traced."""

import importlib
import json
import warnings
from pathlib import Path
from typing import Any

import torch

from models.exports.catalog import TIME, Architecture
from models.exports.signals import draw_inputs
from models.zoo.case import drafting, write_data_set
from models.zoo.catalog import ZooError
from models.zoo.export import Axes, Tensors, check_export, evaluate, trace
from models.zoo.reference import Arrays, Reference, magnitude

# How far a stream may be from the reference, as a share of the largest output.
TOLERANCE = 1e-4


def _build(architecture: Architecture) -> Any:
    module, _, name = architecture.network.partition(".")
    build = getattr(importlib.import_module(f"models.exports.networks.{module}"), name)
    torch.manual_seed(0)
    return build(**architecture.options)


def _forward(network: Any, inputs: Tensors) -> Tensors:
    return {"y": network(*inputs.values())}


def _find_reference(model: Path, traced: Arrays) -> Reference | None:
    """None if ONNX Runtime cannot run the model even on the inputs that it was traced with."""
    try:
        reference = Reference(model)
        reference.run(traced)
    except Exception:  # Its errors have no base class of their own.
        return None
    return reference


def _write_case(architecture: Architecture, exporter: str, folder: Path) -> None:
    network, model = _build(architecture), folder / "model.onnx"
    traced, *data_sets = (draw_inputs(architecture, length) for length in architecture.lengths)
    expected = [evaluate(network, _forward, inputs) for inputs in data_sets]

    axes: Axes = {name: {} for name in traced}
    for name, index in architecture.time_axes.items():
        axes[name][index] = TIME
    trace(exporter, model, network, _forward, traced, axes)

    if reference := _find_reference(model, traced):
        check_export(model, data_sets, expected)
        expected = [reference.run(inputs) for inputs in data_sets]
    for number, (inputs, outputs) in enumerate(zip(data_sets, expected, strict=True)):
        write_data_set(folder, number, inputs, outputs)

    tolerance = TOLERANCE * max(map(magnitude, expected))
    (folder / "data.json").write_text(json.dumps({"rtol": 0, "atol": tolerance}))
    (folder / "flags.txt").write_text(" ".join(architecture.stream_flags) + "\n")


def make(architecture: Architecture, exporter: str) -> None:
    torch.set_num_threads(1)

    with drafting(architecture.folder(exporter)) as draft, warnings.catch_warnings(action="ignore"):
        try:
            _write_case(architecture, exporter, draft)
        except Exception as error:  # The exporters raise errors of every kind.
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ZooError(f"it was not exported: {cause}") from error

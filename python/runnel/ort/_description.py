"""A model's inputs, outputs and metadata, as ONNX Runtime reports them."""

from __future__ import annotations

from collections.abc import Sequence

import runnel
from runnel._description import Ports, read_metadata
from runnel._native import engine

Axis = int | str | None


class NodeArg:
    """An input or an output. An axis is a size or a name, or None if it has neither."""

    def __init__(self, name: str, type: str, shape: Sequence[Axis]) -> None:
        self.name, self.type, self._shape = name, type, tuple(shape)

    @property
    def shape(self) -> list[Axis]:
        """A new list each time, since programs fill in its sizes."""
        return list(self._shape)

    def __repr__(self) -> str:
        return f"NodeArg(name='{self.name}', type='{self.type}', shape={self.shape})"


class ModelMetadata:
    def __init__(self, model: engine.Model) -> None:
        metadata = read_metadata(model)
        self.producer_name = metadata.producer_name
        self.graph_name = metadata.graph_name
        self.domain = metadata.domain
        self.description = metadata.description
        self.graph_description = engine.model_graph_doc(model)
        self.version = metadata.version
        self._properties = metadata.custom_metadata_map

    @property
    def custom_metadata_map(self) -> dict[str, str]:
        return dict(self._properties)


def _merge_shapes(port: runnel.NodeArg, declared: list[int | str] | None) -> Sequence[Axis]:
    """The file's word for each axis, unless it has none or Runnel knows the size."""
    if declared is None or not port.type.startswith("tensor"):
        return port.shape
    if not port.shape:
        return [None if axis == "" else axis for axis in declared]
    if len(port.shape) != len(declared):
        return port.shape

    pairs = zip(port.shape, declared, strict=True)
    return [known if isinstance(known, int) or said == "" else said for known, said in pairs]


def describe(ports: Ports, inputs: Ports) -> list[NodeArg]:
    """The axes of `ports` are formulas of those of `inputs`."""
    return [
        NodeArg(port.name, port.type, _merge_shapes(port, declared))
        for port, declared in zip(ports.describe(inputs), ports.declared_shapes, strict=True)
    ]

"""What a model says of itself: its inputs, its outputs and its metadata."""

from __future__ import annotations

from dataclasses import dataclass

from runnel._errors import InputError
from runnel._native import engine
from runnel._types import ValueType

# The C library lists those that a file has in this order, ahead of the file's own properties.
_STANDARD_KEYS = (
    "producer_name",
    "producer_version",
    "domain",
    "model_version",
    "doc_string",
    "graph_name",
)


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. An axis is a size, a name or a formula, or None if it has none."""

    name: str
    type: str
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


class Ports:
    """The inputs or the outputs of a model."""

    def __init__(self, kind: str, ports: list[engine.Port]) -> None:
        self._kind = kind
        self.names = [name for name, _, _, _ in ports]
        self.types = [ValueType.of_port(port_type) for _, port_type, _, _ in ports]
        self._shapes = [shape for _, _, shape, _ in ports]
        self.declared_shapes = [declared for _, _, _, declared in ports]
        self.indices = {name: index for index, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return name in self.indices

    def index(self, name: str) -> int:
        if name not in self.indices:
            known = ", ".join(f'"{name}"' for name in self.names) or "none"
            raise InputError(f'there is no {self._kind} "{name}": the model has {known}')
        return self.indices[name]

    def describe(self, inputs: Ports) -> list[NodeArg]:
        # The C library calls an input's unnamed axis INPUT:INDEX.
        unnamed = ["?", *(f"{name}:" for name in inputs.names)]

        described = []
        for shape, name, value_type in zip(self._shapes, self.names, self.types, strict=True):
            axes = [] if value_type.items else [_describe_axis(size, unnamed) for size in shape]
            described.append(NodeArg(name, str(value_type), axes))
        return described


def _describe_axis(size: int | str, unnamed: list[str]) -> int | str | None:
    return None if isinstance(size, str) and any(mark in size for mark in unnamed) else size


def read_metadata(model: engine.Model) -> ModelMetadata:
    entries = engine.model_metadata(model)

    standard = dict.fromkeys(_STANDARD_KEYS, "")
    for key in _STANDARD_KEYS:
        if entries and entries[0][0] == key:
            standard[key] = entries.pop(0)[1]

    return ModelMetadata(
        producer_name=standard["producer_name"],
        graph_name=standard["graph_name"],
        domain=standard["domain"],
        description=standard["doc_string"],
        version=int(standard["model_version"] or 0),
        custom_metadata_map=dict(entries),
    )

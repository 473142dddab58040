"""What a model says of itself: its inputs, its outputs and its metadata."""

import ctypes
from collections.abc import Iterable
from dataclasses import dataclass

from runnel import _c
from runnel._binding import Handle, decode
from runnel._errors import InputError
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
    """The inputs or the outputs of a model, which must outlive this."""

    def __init__(self, kind: str, ports: Iterable[int]) -> None:
        self._kind = kind
        self._ports = list(ports)
        self.names = [decode(_c.port_name(port)) for port in self._ports]
        self.types = [ValueType.of_port(port) for port in self._ports]
        self._indices = {name: index for index, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return name in self._indices

    def index(self, name: str) -> int:
        if name not in self._indices:
            known = ", ".join(f'"{name}"' for name in self.names) or "none"
            raise InputError(f'there is no {self._kind} "{name}": the model has {known}')
        return self._indices[name]

    def describe(self, inputs: "Ports") -> list[NodeArg]:
        # The C library calls an input's unnamed axis INPUT:INDEX.
        unnamed = ["?", *(f"{name}:" for name in inputs.names)]

        described = []
        for port, name, value_type in zip(self._ports, self.names, self.types, strict=True):
            rank = 0 if value_type.items else _c.port_rank(port)
            shape = [_describe_axis(port, axis, unnamed) for axis in range(rank)]
            described.append(NodeArg(name, str(value_type), shape))
        return described


def _describe_axis(port: int, axis: int, unnamed: list[str]) -> int | str | None:
    if (size := _c.port_size(port, axis)) >= 0:
        return size

    dim = _c.port_dim(port, axis)
    buffer = ctypes.create_string_buffer(_c.dim_print(dim, None, 0) + 1)
    _c.dim_print(dim, buffer, len(buffer))

    formula = decode(buffer.value)
    return None if any(mark in formula for mark in unnamed) else formula


def read_metadata(model: Handle) -> ModelMetadata:
    entries = [
        (decode(_c.model_metadata_key(model, index)), decode(_c.model_metadata_value(model, index)))
        for index in range(_c.model_metadata_count(model))
    ]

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

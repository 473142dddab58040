"""Reads `models/exports.yaml`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from models.zoo.case import cache_folder

CATALOG = Path(__file__).parents[1] / "exports.yaml"
TIME = "time"

Shape = list[int | str]


@dataclass(frozen=True)
class Architecture:
    """The head of `models/exports.yaml` explains the fields."""

    name: str
    what: str
    network: str
    inputs: dict[str, Shape]
    options: dict[str, Any] = field(default_factory=dict)
    lengths: tuple[int, int, int] = (24, 37, 203)
    flags: str = ""
    refusal: str | None = None
    unwritable: dict[str, str] = field(default_factory=dict)

    @property
    def time_axes(self) -> dict[str, int]:
        return {name: shape.index(TIME) for name, shape in self.inputs.items() if TIME in shape}

    @property
    def stream_flags(self) -> list[str]:
        axes = [f"--axis={name}:{index}" for name, index in self.time_axes.items()]
        return axes + self.flags.split()

    def folder(self, exporter: str) -> Path:
        """Where its export is kept, as a case for `runnel test`."""
        return cache_folder("exports") / f"{self.name}-{exporter}"


def read_catalog() -> dict[str, Architecture]:
    entries = yaml.safe_load(CATALOG.read_bytes())
    return {name: Architecture(name, **fields) for name, fields in entries.items()}

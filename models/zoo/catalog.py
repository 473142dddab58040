"""Reads `models/zoo.yaml`, and turns its entries into cases."""

import importlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from models.zoo.case import Case
from models.zoo.reference import Arrays

CATALOG = Path(__file__).parents[1] / "zoo.yaml"
EXPORTERS = ("torchscript", "dynamo")

# A tolerance may be at most this many times the reference's own rounding noise.
NOISE_BOUND = 10


class ZooError(Exception):
    """A model could not be found, made or run."""


@dataclass(frozen=True)
class Entry:
    """One model. The head of `models/zoo.yaml` explains the fields."""

    name: str
    source: str
    licence: str
    recipe: str
    noise: float | None = None
    tolerance: float | None = None
    unverified: str | None = None
    exporter: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.exporter not in (None, *EXPORTERS):
            raise ValueError(f"the exporter must be {' or '.join(EXPORTERS)}")
        if self.unverified and self.noise is None and self.tolerance is None:
            return
        if not isinstance(self.noise, float) or not isinstance(self.tolerance, float):
            raise ValueError("write the noise and the tolerance with a point, as in 1.0e-5")
        if not 0 <= self.tolerance <= NOISE_BOUND * self.noise:
            raise ValueError(f"the tolerance must be at most {NOISE_BOUND} times the noise")

    @property
    def case(self) -> Case:
        return Case(self.name, self._make, self.tolerance or 0.0)

    def _make(self, path: Path) -> list[Arrays]:
        module, _, function = self.recipe.partition(".")
        recipe = getattr(importlib.import_module(f"models.zoo.recipes.{module}"), function)
        return recipe(self, path, **self.options)


@cache
def read_catalog(path: Path = CATALOG) -> dict[str, Entry]:
    entries = {}
    for name, fields in yaml.safe_load(path.read_bytes()).items():
        try:
            entries[name] = Entry(name, **fields)
        except (TypeError, ValueError) as error:
            raise ZooError(f"{path}: {name}: {error}") from error
    return entries


def find_entry(name: str) -> Entry:
    entries = read_catalog()
    if name not in entries:
        raise ZooError(f"there is no model {name!r}; the zoo has {', '.join(entries)}")
    return entries[name]


def find_case(name: str) -> Case:
    """A model of the zoo. Its files are there once `prepare` has been called."""
    return find_entry(name).case


def prepared_case(name: str) -> Case:
    case = find_case(name)
    case.prepare()
    return case

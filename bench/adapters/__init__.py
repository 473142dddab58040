"""Each module opens a model in one engine, fully optimized, with its leanest way to run it.

Importing a module loads all of its engine's libraries, so that `open_model` is left with what is
particular to the model.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy.typing as npt

Array = npt.NDArray[Any]


@dataclass(frozen=True)
class Request:
    """With `static`, an engine that compiles for given shapes is told those of the inputs."""

    model: Path
    inputs: dict[str, Array]
    threads: int
    static: bool


@dataclass(frozen=True)
class OpenModel:
    """`run` works on inputs that are bound already. `outputs` are in the model's order."""

    run: Callable[[], object]
    outputs: Callable[[], list[Array]]

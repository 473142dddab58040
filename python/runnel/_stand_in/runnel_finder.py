"""The import hook that finds `onnxruntime` in `runnel/ort/`.

Child processes import this by itself as they start. They may be of any Python, and may never use
Runnel, so it imports little, and steps aside where Runnel is not installed.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from importlib.abc import Loader
    from importlib.metadata import Distribution, DistributionFinder
    from types import ModuleType
else:
    Loader = object

# The release of ONNX Runtime whose interface `runnel.ort` has.
INTERFACE_VERSION = "1.32.0"

_NAME = "onnxruntime"

# These subpackages are programs on top of that interface, so an installed copy of them runs on it.
_TOOLS = ("backend", "datasets", "quantization", "tools", "transformers")

_METADATA = {
    "METADATA": (
        f"Metadata-Version: 2.1\nName: {_NAME}\nVersion: {INTERFACE_VERSION}\n"
        "Summary: Runnel, standing in for ONNX Runtime in this process\n"
    ),
    "top_level.txt": f"{_NAME}\n",
}


def _our_folder() -> str | None:
    spec = importlib.util.find_spec("runnel")
    if spec is None or spec.origin is None:
        return None
    folder = os.path.join(os.path.dirname(spec.origin), "ort")
    return folder if os.path.isdir(folder) else None


class _MissingTool(Loader):
    """Fails at the import, since programs also look for modules that they can do without."""

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        raise ModuleNotFoundError(
            f"Runnel stands in for ONNX Runtime, and has no {spec.name}. "
            f"If it is one of that project's tools, install {_NAME}: its copy will run on Runnel",
            name=spec.name,
        )

    def exec_module(self, module: ModuleType) -> None: ...


def _find_tool(name: str, path: Sequence[str] | None) -> ModuleSpec:
    folders = list(path or ())
    if name.count(".") == 1 and (installed := PathFinder.find_spec(_NAME)):
        folders[:0] = installed.submodule_search_locations or ()
    return PathFinder.find_spec(name, folders) or ModuleSpec(name, _MissingTool())


class OnnxRuntimeFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        top, *below = name.split(".")
        folder = _our_folder() if top == _NAME else None
        if folder is None:
            return None

        if not below:
            return importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
        is_in_ours = any(entry.startswith(folder) for entry in path or ())
        return _find_tool(name, path) if below[0] in _TOOLS and is_in_ours else None

    def find_distributions(
        self, context: DistributionFinder.Context | None = None
    ) -> Iterator[Distribution]:
        """An installer asks about one folder at a time, and so sees only what is really there."""
        import importlib.metadata
        import pathlib

        context = context or importlib.metadata.DistributionFinder.Context()
        is_asked_for = context.path is sys.path and (context.name or _NAME).lower() == _NAME
        folder = _our_folder() if is_asked_for else None
        if folder is None:
            return

        package = pathlib.Path(folder)

        class StandIn(importlib.metadata.Distribution):
            def read_text(self, filename: str) -> str | None:
                return _METADATA.get(filename)

            def locate_file(self, path: str | os.PathLike[str]) -> pathlib.Path:
                return package.joinpath(*pathlib.PurePath(path).parts[1:])

        yield StandIn()


def install() -> bool:
    """Whether it was not installed yet. A child process has this module under two names."""
    is_new = all(type(finder).__name__ != OnnxRuntimeFinder.__name__ for finder in sys.meta_path)
    if is_new:
        sys.meta_path.insert(0, OnnxRuntimeFinder())
    return is_new

"""Models with inputs and reference outputs, cached in ONNX's test-case layout."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy.typing as npt
import onnx
import onnxruntime

Arrays = dict[str, npt.NDArray[Any]]

RTOL = 1e-3
ATOL = 1e-4


@dataclass(frozen=True)
class Case:
    """A model by name. `make` writes it to the given path and returns its sets of inputs."""

    name: str
    make: Callable[[Path], list[Arrays]]

    @property
    def folder(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cache / "runnel" / "bench" / self.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    def input_files(self, data_set: int) -> dict[str, Path]:
        """The .pb file of each input in one data set, by the input's name."""
        paths = sorted((self.folder / f"test_data_set_{data_set}").glob("input_*.pb"))
        return {onnx.load_tensor(path).name: path for path in paths}

    def prepare(self) -> None:
        """Fills the cache unless it has this case. An interrupted attempt leaves nothing there."""
        if self.folder.exists():
            return

        print(f"Preparing {self.name} in {self.folder}", file=sys.stderr)
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent, prefix=".") as scratch:
            draft = Path(scratch) / self.name
            draft.mkdir()
            _write_data_sets(draft, self.make(draft / "model.onnx"))
            draft.rename(self.folder)


def open_reference(model: Path) -> onnxruntime.InferenceSession:
    """ONNX Runtime as an oracle: unoptimized, since its optimizer changes some results."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _write_data_sets(case: Path, data_sets: list[Arrays]) -> None:
    reference = open_reference(case / "model.onnx")

    for number, inputs in enumerate(data_sets):
        folder = case / f"test_data_set_{number}"
        folder.mkdir()

        for index, port in enumerate(reference.get_inputs()):
            tensor = onnx.numpy_helper.from_array(inputs[port.name], port.name)
            onnx.save_tensor(tensor, folder / f"input_{index}.pb")

        outputs = reference.run(None, inputs)
        for index, port in enumerate(reference.get_outputs()):
            tensor = onnx.numpy_helper.from_array(outputs[index], port.name)
            onnx.save_tensor(tensor, folder / f"output_{index}.pb")

    (case / "data.json").write_text(json.dumps({"rtol": RTOL, "atol": ATOL}))

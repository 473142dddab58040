"""A model with inputs and reference outputs, cached in ONNX's test-case layout."""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import onnx

from models.zoo.reference import Arrays, Reference


@dataclass(frozen=True)
class Case:
    """A model by name. `make` writes it to the given path and returns its sets of inputs.

    `tolerance` is the largest absolute difference allowed in any element of any output.
    """

    name: str
    make: Callable[[Path], list[Arrays]]
    tolerance: float = 1e-4

    @property
    def folder(self) -> Path:
        return cache_folder("zoo") / self.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @property
    def data_sets(self) -> range:
        return range(len(list(self.folder.glob("test_data_set_*"))))

    def inputs(self, data_set: int) -> Arrays:
        return read_data_set(self.folder, data_set, "input")

    def outputs(self, data_set: int) -> Arrays:
        """What the reference gave for those inputs."""
        return read_data_set(self.folder, data_set, "output")

    def prepare(self) -> None:
        """Fills the cache unless it has this case. An interrupted attempt leaves nothing there."""
        if not self.folder.exists():
            with drafting(self.folder) as draft:
                _write_data_sets(draft, self.make(draft / "model.onnx"))

        # The tolerance may have changed since the model was made.
        with tempfile.TemporaryDirectory(dir=self.folder.parent, prefix=".") as scratch:
            tolerances = Path(scratch) / "data.json"
            tolerances.write_text(json.dumps({"rtol": 0, "atol": self.tolerance}))
            tolerances.replace(self.folder / tolerances.name)


def cache_folder(collection: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "runnel" / collection


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Gives an empty folder, which becomes `folder` once it has been filled without an error."""
    print(f"Preparing {folder.name} in {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()

        # Exporters and quantizers print their progress.
        with redirect_stdout(sys.stderr):
            yield draft
        draft.rename(folder)


def read_data_set(case: Path, data_set: int, side: str) -> Arrays:
    """The tensors of the side "input" or "output", by name and in the model's order."""
    paths = list((case / f"test_data_set_{data_set}").glob(f"{side}_*.pb"))
    paths.sort(key=lambda path: int(path.stem.removeprefix(f"{side}_")))
    tensors = map(onnx.load_tensor, paths)
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}


def write_data_set(case: Path, data_set: int, inputs: Arrays, outputs: Arrays) -> None:
    folder = case / f"test_data_set_{data_set}"
    folder.mkdir()

    for side, arrays in (("input", inputs), ("output", outputs)):
        for index, (name, array) in enumerate(arrays.items()):
            tensor = onnx.numpy_helper.from_array(array, name)
            onnx.save_tensor(tensor, folder / f"{side}_{index}.pb")


def _write_data_sets(case: Path, data_sets: list[Arrays]) -> None:
    reference = Reference(case / "model.onnx")

    for number, inputs in enumerate(data_sets):
        in_model_order = {name: inputs[name] for name in reference.input_names}
        write_data_set(case, number, in_model_order, reference.run(inputs))

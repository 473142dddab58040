"""One data set of one case, on which engines are started and their results checked."""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np

from bench.adapters import Array
from bench.engines import BenchError, Engine, Worker, runnel_report
from models.zoo.case import cache_folder, drafting, read_data_set

# What `runnel test` takes where a case gives none.
DEFAULT_TOLERANCES = {"rtol": 1e-3, "atol": 1e-7}

# A peer may also be off by this share of an output's largest value. Leaving one out for the way
# that it rounds would flatter Runnel.
PEER_ALLOWANCE = 0.01

READ_SIZE = 1 << 20


class Subject:
    def __init__(self, folder: Path, data_set: int) -> None:
        self.model = folder / "model.onnx"
        self._expected = read_data_set(folder, data_set, "output")

        tolerances = folder / "data.json"
        given = json.loads(tolerances.read_bytes()) if tolerances.exists() else {}
        self._tolerances = DEFAULT_TOLERANCES | given

        self._scratch = tempfile.TemporaryDirectory()
        self.inputs = Path(self._scratch.name) / "inputs.npz"
        inputs = read_data_set(folder, data_set, "input")
        np.savez(self.inputs, allow_pickle=False, **inputs)
        self._shapes = {name: array.shape for name, array in inputs.items()}

        # The engine that comes first must not be the one that waits for the disk.
        for path in filter(Path.is_file, folder.iterdir()):
            with path.open("rb") as file:
                while file.read(READ_SIZE):
                    pass

    def start(self, engine: Engine, threads: int, static: bool = False) -> Worker:
        """A fresh process that has given the right results. The caller closes it."""
        worker = Worker(engine, self._file_for(engine), self.inputs, threads, static)
        try:
            self._check(engine, worker.outputs)
        except BaseException:
            worker.close()
            raise
        return worker

    def count_flops(self) -> float:
        """As Runnel's profile counts them; 0 if some are in a body, where it does not look."""
        report = runnel_report("bench", self.model, "-i", self.inputs, "--runs=1", "--profile")
        flops = {operator["op"]: operator["flops"] for operator in report["profile"]["operators"]}
        return 0 if flops.keys() & {"If", "Loop", "Scan"} else sum(flops.values())

    def _file_for(self, engine: Engine) -> Path:
        """Users convert a model once, so a conversion is cached and is in none of the figures."""
        if engine.converter is None:
            return self.model

        status = self.model.stat()
        origin = self.model.resolve(), status.st_size, status.st_mtime_ns, self._shapes
        digest = hashlib.sha256(f"{origin} {engine.version}".encode()).hexdigest()
        folder = cache_folder(engine.key) / digest
        converted = folder / f"model.{engine.key}"
        if not folder.exists():
            with drafting(folder) as draft:
                report = engine.converter(self.model, draft / converted.name, self._shapes)
                (draft / "report.txt").write_text(report)

        if not converted.exists():
            raise BenchError(f"it was not converted: {(folder / 'report.txt').read_text()}")
        return converted

    def _check(self, engine: Engine, outputs: list[Array]) -> None:
        allowance = 0 if engine.is_runnel else PEER_ALLOWANCE
        if len(outputs) != len(self._expected):
            raise BenchError(f"wrong results: {len(outputs)} outputs, not {len(self._expected)}")

        for given, (name, expected) in zip(outputs, self._expected.items(), strict=True):
            is_turned = engine.may_put_channels_last and given.ndim > 2
            is_turned = is_turned and given.shape != expected.shape
            actual = np.moveaxis(given, -1, 1) if is_turned else given
            if actual.shape != expected.shape:
                raise BenchError(f"wrong results: {name} is {actual.shape}, not {expected.shape}")

            largest = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
            absolute = self._tolerances["atol"] + allowance * largest
            close = np.isclose(actual, expected, self._tolerances["rtol"], absolute, equal_nan=True)
            if not close.all():
                wrong = np.count_nonzero(~close)
                raise BenchError(f"wrong results: {wrong} of {close.size} in {name} differ")

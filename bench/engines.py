"""The engines that are timed, and the processes that they run in."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from bench.adapters import Array
from bench.converters import Shapes, convert_for_litert, convert_for_mnn

BUILD = Path(os.environ.get("RUNNEL_BUILD", "build"))
PATIENCE_SECONDS = 60


class BenchError(Exception):
    """An engine failed or gave wrong results, or the benchmark lacks something."""


@dataclass(frozen=True)
class Engine:
    """`key` names its adapter and, for a peer, its package."""

    name: str
    key: str
    wants_static_shapes: bool = False
    has_threads: bool = True
    may_put_channels_last: bool = False

    # From ONNX to its own format. It returns what to say if it has written no file.
    converter: Callable[[Path, Path, Shapes], str] | None = None

    @property
    def is_runnel(self) -> bool:
        return self.key.startswith("runnel")

    @property
    def version(self) -> str:
        if self.is_runnel:
            return output_of(BUILD / "runnel", "--version").split()[-1]
        try:
            return metadata.version(self.key)
        except metadata.PackageNotFoundError:
            raise BenchError(f"install {self.key}, or leave it out with --peers") from None


RUNNEL = Engine("Runnel", "runnel")
RUNNEL_IN_FLOATS = Engine("Runnel, in floats", "runnel")
RUNNEL_MAPPED = Engine("Runnel, mapped", "runnel_mapped")
ONNX_RUNTIME = Engine("ONNX Runtime", "onnxruntime")
ONNX_RUNTIME_EXACT = Engine("ONNX Runtime, exact", "onnxruntime_exact")
PEERS = [
    ONNX_RUNTIME,
    Engine("OpenVINO", "openvino", wants_static_shapes=True),
    Engine("tract", "tract", wants_static_shapes=True, has_threads=False),
    Engine("MNN", "mnn", wants_static_shapes=True, converter=convert_for_mnn),
    Engine("LiteRT", "ai_edge_litert", may_put_channels_last=True, converter=convert_for_litert),
]


class Worker:
    """A process of `bench.worker`. It is stopped between turns, since idle thread pools spin."""

    def __init__(self, engine: Engine, model: Path, inputs: Path, threads: int, static: bool):
        with tempfile.NamedTemporaryFile(suffix=".npz") as outputs:
            words = [engine.key, str(model), str(inputs), outputs.name, f"--threads={threads}"]
            self._process = subprocess.Popen(
                [sys.executable, "-m", "bench.worker", *words, *(["--static"] if static else [])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
                # The system then ends a stopped worker that is left behind, and only that.
                process_group=0,
                # NumPy's own threads would spin while the model loads.
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
            try:
                self.costs: dict[str, float] = self._answer(PATIENCE_SECONDS)
                self.outputs: list[Array] = list(np.load(outputs.name).values())
            except BaseException:
                self.close()
                raise

    @property
    def pid(self) -> int:
        return self._process.pid

    def take_turn(self, seconds: float) -> list[float]:
        """The time of each run, in milliseconds."""
        self._process.send_signal(signal.SIGCONT)

        # If the process has ended, waiting for its answer will say how.
        with suppress(BrokenPipeError):
            print(seconds, file=self._process.stdin, flush=True)
        return self._answer(seconds + PATIENCE_SECONDS)["times"]

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _answer(self, seconds: float) -> Any:
        pipe = self._process.stdout
        assert pipe is not None
        if not select.select([pipe], [], [], seconds)[0]:
            raise BenchError(f"no result after {seconds:.0f} s")

        line = pipe.readline()
        if not line:
            raise BenchError(f"its process ended with status {self._process.wait()}")

        self._process.send_signal(signal.SIGSTOP)
        answer = json.loads(line)
        if "error" in answer:
            raise BenchError(answer["error"])
        return answer


def output_of(*command: object) -> str:
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(f"{' '.join(words)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def runnel_report(*words: object) -> Any:
    """What a command of `runnel` prints with --json."""
    return json.loads(output_of(BUILD / "runnel", *words, "--json"))

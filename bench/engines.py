"""The runtimes that are timed, each in a fresh process that prints its figures as JSON."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import onnxruntime

from bench.workloads import Workload
from models.zoo.case import Case

RUNNEL = str(Path(os.environ.get("RUNNEL_BUILD", "build")) / "runnel")

Figures = dict[str, float]


class BenchError(Exception):
    """A runtime failed, or gave wrong results."""


@dataclass(frozen=True)
class Engine:
    """`command` takes the arguments of `runnel bench`, and prints the same keys."""

    name: str
    version: str
    command: tuple[str, ...]

    def time(self, workload: Workload, threads: int, seconds: float) -> Figures:
        words = [str(workload.case.model), f"--threads={threads}", f"--seconds={seconds}"]
        for name, path in workload.case.input_files(workload.data_set).items():
            words.append(f"--input={name}={path}")
        return json.loads(output_of(*self.command, *words))


def find_engines() -> list[Engine]:
    """Runnel, and then its peers."""
    runnel_version = output_of(RUNNEL, "--version").split()[-1]
    peer_command = (sys.executable, "-m", "bench.time_onnxruntime")
    return [
        Engine("Runnel", runnel_version, (RUNNEL, "bench", "--json")),
        Engine("ONNX Runtime", onnxruntime.__version__, peer_command),
    ]


def check_runnel(case: Case, threads: int) -> None:
    """Fails unless Runnel gives the reference outputs of every data set."""
    output_of(RUNNEL, "test", str(case.folder), f"--threads={threads}")


def output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise BenchError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout

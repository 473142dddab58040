"""Runs a model through the `runnel` command."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from models.zoo.catalog import ZooError
from models.zoo.reference import Arrays


class Runnel:
    """A model in Runnel, called in the same way as a `Reference`."""

    def __init__(self, model: Path, *flags: str, command: str = "run") -> None:
        program = Path(os.environ.get("RUNNEL_BUILD", "build")) / "runnel"
        self._command = [program, command, model, *flags]

    def run(self, inputs: Arrays) -> Arrays:
        with tempfile.TemporaryDirectory() as scratch:
            source, target = Path(scratch) / "inputs.npz", Path(scratch) / "outputs.npz"
            np.savez(source, allow_pickle=False, **inputs)

            words = [str(word) for word in (*self._command, "-i", source, "-o", target)]
            result = subprocess.run(words, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                raise ZooError(result.stderr.strip() or f"runnel ended with {result.returncode}")

            with np.load(target) as outputs:
                return dict(outputs)

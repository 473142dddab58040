"""One step of a decoder after some context, on which engines are started and checked."""

import json
import tempfile
from pathlib import Path

import numpy as np

from bench.engines import BenchError, Engine, Worker

# Quantized logits follow those of the floats this closely at least. Those of another place do not.
LEAST_CORRELATION = 0.85


class Step:
    """Each run of an engine takes its cache back to the context, and then reads the tokens."""

    def __init__(self, folder: Path, context: int, count: int) -> None:
        self._folder = folder
        self._expected = np.load(folder / "logits.npy", mmap_mode="r")[context + count - 1]
        tokens = np.array(json.loads((folder / "tokens.json").read_text()), np.int64)

        self._scratch = tempfile.TemporaryDirectory()
        self._inputs = Path(self._scratch.name) / "inputs.npz"
        np.savez(self._inputs, context=tokens[:context], tokens=tokens[context : context + count])

    def start(self, engine: Engine, threads: int, static: bool = False) -> Worker:
        """A fresh process whose logits for the last token are right. The caller closes it."""
        worker = Worker(engine, self._folder / "model.onnx", self._inputs, threads, static)
        correlation = np.corrcoef(worker.outputs[0], self._expected)[0, 1]
        if not correlation >= LEAST_CORRELATION:
            worker.close()
            raise BenchError(f"wrong results: the logits' correlation is {correlation:.2f}")
        return worker

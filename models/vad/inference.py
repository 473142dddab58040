"""Runs an exported detector with ONNX Runtime."""

from pathlib import Path

import onnxruntime
from frames import Signal

MODEL = Path(__file__).with_name("vad.onnx")


class ExportedDetector:
    """An ONNX file, run as it is written: on one thread, with no graph optimization."""

    def __init__(self, path: Path = MODEL) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self.session = onnxruntime.InferenceSession(path, options)

    def __call__(self, audio: Signal) -> Signal:
        """Maps audio [batch, samples] to speech probabilities [batch, frames]."""
        return self.session.run(["speech"], {"audio": audio})[0]

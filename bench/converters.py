"""Turning an ONNX file into a peer's own format, as its users would."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

Shapes = dict[str, tuple[int, ...]]

PATIENCE_SECONDS = 120


def _call(*arguments: object) -> str:
    """Runs Python, and returns the end of what it printed."""
    command = [sys.executable, *map(str, arguments)]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    try:
        result = subprocess.run(
            command,
            capture_output=True,
            text=True,
            check=False,
            timeout=PATIENCE_SECONDS,
            env={**os.environ, "PATH": path},
        )
    except subprocess.TimeoutExpired:
        return f"no result after {PATIENCE_SECONDS} s"

    report = result.stdout if result.returncode == 0 else result.stderr
    return " ".join(report.splitlines()[-1:]) or f"status {result.returncode}"


def convert_for_mnn(source: Path, target: Path, shapes: Shapes) -> str:
    """The command `mnnconvert` would report to its makers, so this calls what it wraps."""
    script = "import sys, _tools; _tools.mnnconvert(sys.argv)"
    return _call("-c", script, "--framework", "ONNX", "--modelFile", source, "--MNNModel", target)


def convert_for_litert(source: Path, target: Path, shapes: Shapes) -> str:
    """onnx2tf makes inputs and outputs channels-last, and may overwrite its source."""
    fixed = [f"{name}:{','.join(map(str, shape))}" for name, shape in shapes.items() if shape]

    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "model.onnx"
        onnx.save(onnx.load(source), copy)
        flags = "--non_verbose", "--copy_onnx_input_output_names_to_tflite"
        report = _call("-m", "onnx2tf", "-i", copy, "-o", scratch, *flags, "-ois", *fixed)

        if (converted := Path(scratch) / "model_float32.tflite").exists():
            shutil.move(converted, target)
        return report

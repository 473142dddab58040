"""The example program works, and the public header serves C++ too."""

import os
import subprocess
from pathlib import Path

import numpy as np
from detector import MODEL, reference_speech
from graphs import Graph

ROOT = Path(__file__).parents[2]


def run_example(runnel, model):
    command = [runnel.parent / "examples/run_model", model]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_example_prints_each_frame_s_probability(runnel, shell):
    g = Graph()
    audio = g.input(g.random(1, 16000), ["batch", "samples"], "audio")
    offsets = g.random(100)
    g.output(g.Sigmoid(g.Add(g.MatMul(g.Reshape(audio, [100, 160]), g.random(160)), offsets)))

    result = run_example(runnel, shell.folder / shell.save_model(g))
    assert result.returncode == 0, result.stderr

    printed = [float(line.split()[-1]) for line in result.stdout.splitlines()]
    np.testing.assert_allclose(printed, 1 / (1 + np.exp(-offsets)), atol=2e-6)


def test_the_example_runs_the_bundled_model(runnel):
    printed = [float(line.split()[-1]) for line in run_example(runnel, MODEL).stdout.splitlines()]
    np.testing.assert_allclose(printed, reference_speech(np.zeros(16000, np.float32))[0], atol=1e-4)


def test_the_example_reports_a_failure(runnel):
    result = run_example(runnel, "absent.onnx")

    assert result.returncode == 1
    assert "absent.onnx" in result.stderr


def test_the_example_compiles_and_links_as_cpp(runnel, tmp_path):
    compiler = [os.environ.get("CXX", "c++"), "-std=c++11", "-Wall", "-Wextra", "-Wpedantic"]
    source = ["-Werror", "-I", ROOT / "include", "-x", "c++", ROOT / "examples/run_model.c"]
    library = ["-L", runnel.parent, "-lrunnel"]
    subprocess.run([*compiler, *source, *library, "-o", tmp_path / "program"], check=True)

"""Models in ONNX's test layout, compiled. RUNNEL_CASES lists the folders that hold such cases.

A case is also streamed if its folder's index.tsv gives it `axes`, each as INPUT:INDEX.
"""

import csv
import os
import subprocess
from pathlib import Path

import onnx
import pytest
from compiled import check_streamed, check_whole
from onnx import numpy_helper
from streams import save_feeds

FOLDERS = [Path(path).resolve() for path in os.environ.get("RUNNEL_CASES", "").split(":") if path]
CASES = sorted(model.parent for folder in FOLDERS for model in folder.glob("*/model.onnx"))
FAIR_REFUSALS = ("depends on data", "no memory for strings", "one for each name")


def read_feeds(case):
    graph = onnx.load(case / "model.onnx", load_external_data=False).graph
    weights = {weight.name for weight in graph.initializer}
    names = [port.name for port in graph.input if port.name not in weights]
    paths = (case / f"test_data_set_0/input_{index}.pb" for index in range(len(names)))
    return {
        name: numpy_helper.to_array(onnx.load_tensor(path))
        for name, path in zip(names, paths, strict=True)
    }


def axes_of(case):
    index = case.parent / "index.tsv"
    rows = csv.DictReader(index.read_text().splitlines(), delimiter="\t") if index.exists() else []
    axes = next((row.get("axes") for row in rows if row.get("case") == case.name), None)
    return {name: int(axis) for name, axis in (word.split(":") for word in (axes or "").split())}


def skip_if_refused(shell, *words):
    words = [shell.runnel, "compile", *words, "-o", "trial"]
    result = subprocess.run(words, cwd=shell.folder, capture_output=True, text=True, check=False)
    if any(reason in result.stderr for reason in FAIR_REFUSALS):
        pytest.skip(result.stderr)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_case_has_the_librarys_bits(shell, case):
    feeds = read_feeds(case)
    skip_if_refused(shell, case / "model.onnx", "-i", save_feeds(shell, feeds))
    check_whole(shell, case / "model.onnx", feeds)


@pytest.mark.parametrize("case", list(filter(axes_of, CASES)), ids=lambda case: case.name)
def test_a_streamed_case_has_the_librarys_bits(shell, case):
    feeds, axes = read_feeds(case), axes_of(case)
    flags = [f"--axis={name}:{axis}" for name, axis in axes.items()]
    check_streamed(shell, case / "model.onnx", [feeds] * 3, axes, *flags, "--capacity=4096")

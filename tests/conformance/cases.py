"""Makes the folders of ONNX's test suite, once for each release of the onnx package.

The package generates its cases of nodes and of simple models. The cases from PyTorch exist only as
files, which it no longer ships, so they come from the last release that did.
"""

import fcntl
import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import onnx
from onnx import numpy_helper

CACHE = Path(__file__).resolve().parents[2] / ".cache" / "conformance"
LAST_RELEASE_WITH_FILES = "1.22.0"
GENERATED = ["node", "simple"]
SHIPPED = ["pytorch-converted", "pytorch-operator"]
FOLDERS = sorted(GENERATED + SHIPPED)
BFLOAT16_TOLERANCE = 2**-6

CONVERTERS = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
    "map_type": numpy_helper.from_dict,
}


def write_values(folder, role, ports, values):
    for index, (port, value) in enumerate(zip(ports, values, strict=False)):
        if not isinstance(value, onnx.TensorProto):
            value = CONVERTERS[port.type.WhichOneof("value")](value, port.name)
        (folder / f"{role}_{index}.pb").write_bytes(value.SerializeToString())


def tolerances(case):
    """A case's own, with the allowance that ONNX's runner makes for results in bfloat16."""
    dtypes = {port.type.tensor_type.elem_type for port in case.model.graph.output}
    least = BFLOAT16_TOLERANCE if dtypes == {onnx.TensorProto.BFLOAT16} else 0
    return {"rtol": max(case.rtol, least), "atol": case.atol}


def write_case(folder, case):
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(case.model.SerializeToString())
    (folder / "data.json").write_text(json.dumps(tolerances(case)))

    for number, (inputs, outputs) in enumerate(case.data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        write_values(data, "input", case.model.graph.input, inputs)
        write_values(data, "output", case.model.graph.output, outputs)


def generate(suite):
    from onnx.backend.test.case import model, node

    # Many cases overflow or divide by zero on purpose.
    with warnings.catch_warnings(action="ignore"):
        cases = [*node.collect_testcases(), *model.collect_testcases()]
    for case in cases:
        if case.kind in GENERATED:
            write_case(suite / case.kind / case.name, case)


def copy_shipped(suite):
    with tempfile.TemporaryDirectory() as target:
        install = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        options = ["--no-deps", "--no-compile", "--target", target]
        subprocess.run([*install, *options, f"onnx=={LAST_RELEASE_WITH_FILES}"], check=True)
        for folder in SHIPPED:
            shutil.copytree(Path(target, "onnx", "backend", "test", "data", folder), suite / folder)


def suite_folder():
    """The folder that holds FOLDERS. The first caller makes it, while any others wait."""
    suite = CACHE / onnx.__version__
    CACHE.mkdir(parents=True, exist_ok=True)

    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not suite.exists():
            draft = CACHE / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            copy_shipped(draft)
            generate(draft)
            draft.rename(suite)
    return suite


if __name__ == "__main__":
    suite_folder()

"""`onnxruntime` is Runnel in a program and its children, whether or not it is installed."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from build_folder import ROOT
from detector import MODEL

CHECK = f"""
import importlib.metadata, importlib.util, multiprocessing, subprocess, sys

def check():
    assert importlib.metadata.version("onnxruntime") == "{onnxruntime.__version__}"
    assert "Runnel" in importlib.metadata.metadata("onnxruntime")["Summary"]
    assert importlib.util.find_spec("onnxruntime").name == "onnxruntime"
    assert importlib.util.find_spec("onnxruntime.training") is None

    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import NoSuchFile
    assert onnxruntime.capi._pybind_state.NoSuchFile is NoSuchFile
    assert onnxruntime.get_build_info().startswith("Runnel")
    return onnxruntime.InferenceSession({str(MODEL)!r})
"""

FAMILY = """
if __name__ == "__main__":
    assert "onnxruntime" not in sys.modules
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert isinstance(pool.apply(check), type(check()))
    assert importlib.metadata.packages_distributions()["onnxruntime"][0] == "onnxruntime"
    subprocess.run([sys.executable, *sys.argv[1:], "-c", "from app import *; check()"], check=True)
"""


@pytest.fixture
def python(tmp_path):
    def run(*arguments, path=(), status=0):
        entries = os.pathsep.join(map(str, [ROOT / "python", *path]))
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": entries},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def only_numpy(tmp_path):
    """A path for a Python that is started without its installed packages."""
    folder = tmp_path / "packages"
    folder.mkdir()
    for package in Path(np.__file__).parents[1].glob("numpy*"):
        (folder / package.name).symlink_to(package)
    return [folder]


def test_a_script_and_its_children_get_runnel(python, tmp_path):
    (tmp_path / "app.py").write_text(CHECK + FAMILY)
    assert python("-m", "runnel", "app.py") == ""


def test_nothing_needs_the_real_one(python, tmp_path, only_numpy):
    rest = """
check()
from onnxruntime.transformers.io_binding_helper import TypeHelper
import onnxruntime.quantization
"""
    (tmp_path / "app.py").write_text(CHECK + rest)
    output = python("-S", "-m", "runnel", "app.py", path=only_numpy, status=1)
    assert (
        "ModuleNotFoundError: Runnel stands in for ONNX Runtime, and has no onnxruntime.qu"
        in output
    )


def test_the_tools_of_an_installed_one_run_on_runnel(python):
    script = f"""
import runnel
runnel.replace_onnxruntime()
import onnxruntime.backend
from onnxruntime.quantization import quantize_dynamic
quantize_dynamic({str(MODEL)!r}, "small.onnx")
print(type(onnxruntime.backend.prepare("small.onnx")._session).__module__)
"""
    assert python("-c", script).startswith("runnel.ort")


def test_replacing_it_late_brings_a_warning(python):
    script = f"""
import onnxruntime, runnel
runnel.replace_onnxruntime()
session = (runnel.replace_onnxruntime(), exec({CHECK!r}), check())
"""
    assert python("-c", script).count("imported already") == 1


@pytest.mark.parametrize("form", [["folder/app.py"], ["-m", "folder.app"]])
def test_a_program_starts_as_python_would_start_it(form, python, tmp_path):
    (tmp_path / "folder").mkdir()
    script = "import sys; print(__name__, sys.argv, sys.path[0]); sys.exit(3)"
    (tmp_path / "folder/app.py").write_text(script)

    arguments = [*form, "-m", "a b"]
    assert python("-m", "runnel", *arguments, status=3) == python(*arguments, status=3)


def test_a_child_still_runs_its_own_start_up_code(python, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('started', flush=True)")
    (tmp_path / "app.py").write_text("import os, sys; os.system(f'{sys.executable} -c pass')")
    assert python("-m", "runnel", "app.py", path=[tmp_path]) == "started\n" * 2


@pytest.mark.parametrize("arguments", [[], ["absent.py"], ["-m", "absent"]])
def test_a_mistaken_command_is_refused(arguments, python):
    assert python("-m", "runnel", *arguments, status=2).startswith("python -m runnel: ")

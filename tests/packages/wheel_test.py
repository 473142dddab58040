"""The wheel of `./dev wheel` works in a root that has only the oldest glibc, Python and NumPy."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest
from build_folder import ROOT
from detector import FOLDER, clip_samples, reference_speech
from graphs import Graph, strings

TOOLS = ROOT / ".cache/wheel"
OLDEST_NUMPY = "numpy==1.24.0"
BUNDLED = ["yaml", "cjson", "csv", "pcre2", "utf8proc", "protobuf", "sndfile", "png", "jpeg", "zip"]


class MinimalRoot:
    def __init__(self, folder):
        self.folder = folder
        self.desk = folder / "desk"

    def run(self, *command, status=0):
        # The loader reads /proc to find the libraries that lie beside a program.
        isolation = ["--map-root-user", "--pid", "--fork", "--mount-proc", "--root", self.folder]
        result = subprocess.run(
            [shutil.which("unshare"), *isolation, "--wd", "/desk", *command],
            env={"PATH": "/usr/bin"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout if status == 0 else result.stderr


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = MinimalRoot(tmp_path_factory.mktemp("root"))
    (glibc,) = TOOLS.glob("compiler/*/sysroot/lib64")
    shutil.copytree(glibc, root.folder / "lib64")
    shutil.copytree(TOOLS / "python", root.folder / "usr", symlinks=True)
    (root.folder / "usr/lib64").symlink_to("lib")
    (root.folder / "lib").symlink_to("lib64")
    (root.folder / "tmp").mkdir()
    (root.folder / "proc").mkdir()
    for name in "openblas", *BUNDLED:
        assert not [*root.folder.glob(f"usr/lib/lib{name}*")]

    shutil.copytree(FOLDER, root.desk / "vad")
    (wheel,) = ROOT.glob("dist/runnel-*-cp311-abi3-manylinux_2_28_*.whl")
    shutil.copy(wheel, root.desk)
    download = ["pip", "download", "-q", "--python-version=3.11", "--only-binary=:all:"]
    subprocess.run([sys.executable, "-m", *download, "-d", root.desk, OLDEST_NUMPY], check=True)

    root.run("python", "-m", "pip", "install", "--no-index", "--no-compile", "-f", ".", "runnel")
    return root


def assert_is_speech(scores):
    np.testing.assert_allclose(scores, reference_speech(clip_samples()), atol=1e-4)


def test_the_package_does_the_main_job(root):
    np.save(root.desk / "samples.npy", clip_samples())
    shutil.copy(ROOT / "tests/packages/job.py", root.desk)

    whole, streamed = json.loads(root.run("python", "job.py"))
    assert_is_speech(whole)
    assert_is_speech(streamed)


def test_every_extension_module_finds_its_libraries(root):
    names = [stub.stem for stub in ROOT.glob("python/runnel/_native/*.pyi")]
    assert "engine" in names
    root.run("python", "-c", f"from runnel._native import {', '.join(names)}")


def test_the_command_does_the_main_job(root):
    root.run("runnel", "stream", "vad/vad.yaml", "-i", "vad/clip.wav", "-o", "out.npz")
    with np.load(root.desk / "out.npz") as outputs:
        assert_is_speech(outputs["speech"])


def test_the_command_scores_a_table(root):
    g = Graph()
    onnx.save(g.output(g.Neg(g.input(g.random(1, 1), name="x"))).model(), root.desk / "neg.onnx")
    (root.desk / "rows.csv").write_text('x\n2.5\n"-4"\n')

    _, *rows = root.run("runnel", "run", "neg.onnx", "-i", "rows.csv").splitlines()
    assert list(map(float, rows)) == [-2.5, 4]


def test_the_command_names_the_libraries_that_it_would_use(root):
    (root.desk / "sound.m4a").write_bytes(b"\0\0\0\x18ftypM4A " + bytes(100))
    assert "libavformat" in root.run("runnel", "run", "vad/vad.yaml", "-i", "sound.m4a", status=1)
    assert "libopenblas0" in root.run("runnel", "info", "vad/vad.onnx", "--gemm", "blas", status=1)
    assert "libOpenCL" in root.run("runnel", "info", "vad/vad.onnx", "--device=opencl", status=1)


def test_a_program_for_onnx_runtime_has_unicode_and_float64(root):
    g = Graph()
    text, numbers = g.input(strings(["é", "1"]), name="text"), g.random(100, 100, dtype=float)
    upper = g.StringNormalizer(text, case_change_action="UPPER")
    product = g.MatMul(g.input(numbers, name="numbers"), numbers)
    g.output(upper, g.RegexFullMatch(text, pattern=r"\pL"), product)
    onnx.save(g.model(), root.desk / "model.onnx")
    np.save(root.desk / "numbers.npy", numbers)

    (root.desk / "app.py").write_text(
        "import json, numpy, onnxruntime\n"
        "feed = {'text': ['é', '1'], 'numbers': numpy.load('numbers.npy')}\n"
        "outputs = onnxruntime.InferenceSession('model.onnx').run(None, feed)\n"
        "print(json.dumps([output.tolist() for output in outputs]))\n"
    )
    upper, is_letter, product = json.loads(root.run("python", "-m", "runnel", "app.py"))
    assert (upper, is_letter) == (["É", "1"], [True, False])
    np.testing.assert_allclose(product, numbers @ numbers, atol=1e-10)


def test_native_code_finds_the_c_api_where_onnx_runtime_keeps_it(root):
    (root.desk / "native.py").write_text(
        "import ctypes, glob, onnxruntime\n"
        "(path,) = glob.glob(onnxruntime.__path__[0] + '/capi/libonnxruntime.so*')\n"
        "get_base = ctypes.CDLL(path).OrtGetApiBase\n"
        "get_base.restype = ctypes.POINTER(ctypes.CFUNCTYPE(ctypes.c_char_p))\n"
        "print(get_base()[1]().decode() == onnxruntime.__version__)\n"
    )
    assert root.run("python", "-m", "runnel", "native.py") == "True\n"


def test_it_installs_only_under_its_own_name_and_has_the_licenses(root):
    (record,) = root.folder.glob("usr/lib/python3.11/site-packages/runnel-*.dist-info/RECORD")
    paths = [line.split(",")[0] for line in record.read_text().splitlines()]
    assert all(path.startswith("runnel") or path.endswith("bin/runnel") for path in paths)

    licenses = os.listdir(record.with_name("licenses") / "libraries")
    for name in BUNDLED:
        assert any(path.startswith(f"runnel.libs/lib{name}") for path in paths), name
        assert any(name in entry for entry in licenses), name

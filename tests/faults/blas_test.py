"""OpenBLAS is absent, has no room or no threads, or is the serial build."""

import os
import subprocess
import sys

import numpy as np
import pytest
from build_folder import IS_SANITIZED, ROOT
from caps import cap
from fault_cases import probe
from graphs import Graph

SERIAL = os.environ.get("RUNNEL_SERIAL_BLAS")

FORKING = """
import os, threading, numpy as np, runnel
session = runnel.InferenceSession("square.onnx", runnel.SessionOptions(intra_op_num_threads=1))
results, is_done = [], False

def is_right():
    return (session.run(None, {"x": np.ones((400, 400))})[0] == 400).all()

def keep_busy():
    while not is_done:
        results.append(is_right())

results.append(is_right())
busy = threading.Thread(target=keep_busy)
busy.start()
for _ in range(10):
    if os.fork() == 0:
        os._exit(int(not is_right()))
    results.append(os.wait()[1] == 0)

is_done = True
busy.join()
assert all(results)
"""


@pytest.fixture
def without_blas(tmp_path, monkeypatch):
    """The loader stops at the first file of the name, and cannot load this one."""
    (tmp_path / "libopenblas.so.0").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def large_product(dtype, side=300):
    g = Graph()
    x = g.input(g.random(side, side, dtype=dtype))
    return g.output(g.MatMul(x, g.Neg(x)))


@pytest.mark.usefixtures("without_blas")
def test_float32_does_without_it(check):
    check(large_product(np.float32), atol=1e-3)


@pytest.mark.usefixtures("without_blas")
def test_float64_does_without_it(check):
    g = Graph()
    x, taps = g.random(1, 1, 9, dtype="f8"), g.random(1, 1, 3, dtype="f8")
    g.output(g.Conv(g.input(x), taps))
    check(g, expected=[np.correlate(x[0, 0], taps[0, 0])[None, None]], rtol=1e-12, atol=1e-12)
    check(large_product(np.float64), rtol=1e-12, atol=1e-12)


@pytest.mark.usefixtures("without_blas")
def test_asking_for_it_says_what_to_install(check):
    case = check.write(large_product(np.float32))
    assert "install libopenblas0" in check.command("test", case, "--gemm", "blas").stdout


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_products_finish_in_an_address_space_that_is_too_small_for_it(check, dtype):
    case = check.write(large_product(dtype, side=512), atol=1e-3)
    command = [check.runnel, "test", case, "--threads", "2"]
    subprocess.run(command, preexec_fn=lambda: cap(150), check=True)


def test_it_is_loaded_without_workers_where_they_cannot_start(blas_case, monkeypatch):
    monkeypatch.setenv("PROBE_BLAS_WORKERS", "1")
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert probe("threads", [blas_case]) > 0


@pytest.mark.skipif(IS_SANITIZED, reason="Python cannot load a sanitized library")
def test_a_fork_may_come_during_a_product_on_its_own_workers(tmp_path, monkeypatch):
    g = Graph()
    x = g.input(np.ones((400, 400)), name="x")
    (tmp_path / "square.onnx").write_bytes(g.output(g.MatMul(x, x)).model().SerializeToString())

    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    subprocess.run([sys.executable, "-c", FORKING], cwd=tmp_path, timeout=120, check=True)


@pytest.mark.skipif(not SERIAL, reason="./dev faults fetches the serial build")
def test_the_serial_build_serves_many_threads_and_forks(check, blas_case, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", SERIAL)
    assert probe("sharing", [blas_case] * 50) > 0
    assert IS_SANITIZED or probe("busy-fork", [blas_case]) > 0
    check(large_product(np.float64))

    monkeypatch.setenv("LD_DEBUG", "libs")
    assert f"calling init: {SERIAL}" in check.command("test", blas_case).stderr

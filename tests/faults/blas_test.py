"""OpenBLAS is absent, or is the serial build, which is not thread-safe."""

import os

import numpy as np
import pytest
from build_folder import IS_SANITIZED
from fault_cases import probe
from graphs import Graph

SERIAL = os.environ.get("RUNNEL_SERIAL_BLAS")


@pytest.fixture
def without_blas(tmp_path, monkeypatch):
    """The loader stops at the first file of the name, and cannot load this one."""
    (tmp_path / "libopenblas.so.0").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def large_product(dtype):
    g = Graph()
    x = g.input(g.random(300, 300, dtype=dtype))
    return g.output(g.MatMul(x, g.Neg(x)))


@pytest.mark.usefixtures("without_blas")
def test_float32_does_without_it(check):
    check(large_product(np.float32), atol=1e-3)


@pytest.mark.usefixtures("without_blas")
def test_what_needs_it_says_what_to_install(check):
    g = Graph()
    g.output(g.Conv(g.input(g.random(1, 2, 9, dtype="f8")), g.random(2, 2, 3, dtype="f8")))
    check.refuses(g, "install libopenblas0")
    check.refuses(large_product(np.float64), "install libopenblas0")

    result = check.command("test", check.write(large_product(np.float32)), "--gemm", "blas")
    assert "install libopenblas0" in result.stdout


@pytest.mark.skipif(not SERIAL, reason="./dev faults fetches the serial build")
def test_the_serial_build_serves_many_threads_and_forks(check, blas_case, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", SERIAL)
    assert probe("sharing", [blas_case] * 50) > 0
    assert IS_SANITIZED or probe("busy-fork", [blas_case]) > 0
    check(large_product(np.float64))

    monkeypatch.setenv("LD_DEBUG", "libs")
    assert f"calling init: {SERIAL}" in check.command("test", blas_case).stderr

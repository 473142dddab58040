"""Choosing a device from the command and from cards, and the cache of built programs."""

import json
import os
import subprocess

import numpy as np
import pytest
from build_folder import BUILD
from graphs import Graph
from on_device import DEVICE, ON_DEVICE


@pytest.fixture
def model(shell):
    """It doubles its input, x.npy."""
    g = Graph()
    x = g.input(g.random(1, 4), [1, "time"], name="x")
    shell.save_array("x.npy", np.float32([[1, 2, 3, 4]]))
    return shell.save_model(g.output(g.Add(x, x)))


def check_run(shell, model):
    np.testing.assert_array_equal(shell.output(model, "-i", "x.npy", *ON_DEVICE), [[2, 4, 6, 8]])


def placement(shell, *words):
    return json.loads(shell("info", *words, "--json").stdout)["device"]


def test_devices_are_listed_with_their_memory(shell):
    cpu, first, *_ = json.loads(shell("devices", "--json").stdout)

    assert (cpu["name"], first["name"]) == ("cpu", "opencl:0")
    assert first["memory"] > 0
    assert first["description"] in shell("devices").stdout


def test_a_missing_device_is_an_error(shell, model):
    assert "opencl:0" in shell.error("run", model, "-i", "x.npy", "--device", "opencl:99")
    assert "give cpu, opencl or opencl:N" in shell.error("info", model, "--device", "gpu")


def test_a_missing_driver_is_an_error(shell, model, monkeypatch):
    (shell.folder / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(shell.folder / "vendors"))

    assert "no driver is installed" in shell.error("run", model, "-i", "x.npy", *ON_DEVICE)
    assert "opencl:0" not in shell("devices").stdout
    shell("run", model, "-i", "x.npy", "--device", "cpu")


def test_a_card_names_a_device_and_the_flag_overrides_it(shell, model):
    card = shell.save_card(model, device=DEVICE)

    assert placement(shell, card)["nodes"] == 1
    assert placement(shell, card, "--device", "cpu")["name"] == "cpu"
    assert "give cpu, opencl" in shell.error("info", shell.save_card(model, device="gpu"))


def test_streams_stay_on_the_cpu(shell, model):
    message = shell.error("stream", model, "--axis", "time", "-i", "x.npy", *ON_DEVICE)
    assert "streams run only on the CPU" in message
    assert "only on the CPU" in shell("info", model, "--axis", "time", *ON_DEVICE).stderr


def test_a_profile_has_kernels_and_copies(shell, model):
    profile = shell("bench", model, "-i", "x.npy", "--profile", "--runs", 2, *ON_DEVICE).stdout
    assert all(name in profile for name in ("Add", "CopyToDevice", "CopyToHost"))


def test_a_program_is_cached_and_a_damaged_one_is_made_again(shell, model, monkeypatch):
    folder = shell.folder / "programs"
    monkeypatch.setenv("RUNNEL_OPENCL_CACHE", str(folder))
    check_run(shell, model)
    (entry,) = folder.iterdir()
    first = entry.stat().st_ino

    check_run(shell, model)
    assert entry.stat().st_ino == first

    damaged = entry.read_bytes()[:-100] + bytes(range(100))
    entry.write_bytes(damaged)
    check_run(shell, model)
    assert list(folder.iterdir()) == [entry]
    assert entry.read_bytes() != damaged


def test_a_cache_that_others_can_write_is_not_used(shell, model, monkeypatch):
    folder = shell.folder / "programs"
    folder.mkdir()
    folder.chmod(0o777)
    monkeypatch.setenv("RUNNEL_OPENCL_CACHE", str(folder))

    check_run(shell, model)
    assert not list(folder.iterdir())


def test_tensors_from_c():
    environment = os.environ | {"LD_LIBRARY_PATH": str(BUILD)}
    subprocess.run([BUILD / "tests/tensor_checks"], env=environment, timeout=600, check=True)

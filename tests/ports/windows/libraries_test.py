"""What the installed DLLs export and need, and programs that are built on them."""

import os
import re
import subprocess

import numpy as np
import pytest
from build_folder import ROOT
from graphs import Graph

PUBLIC = ROOT / "include/runnel"
DLLS = ["runnel.dll", "runnel-card.dll", "runnel-pipeline.dll"]

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(runnel REQUIRED)
foreach(library pipeline pipeline_static)
    add_executable(${library} ${SOURCE})
    target_link_libraries(${library} runnel::${library})
endforeach()
"""


def headers_of(program):
    return subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", program], text=True)


def exported(program):
    return set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers_of(program), re.M))


def declared(*headers):
    text = "".join((PUBLIC / header).read_text() for header in headers)
    return set(re.findall(r"^RN_API[^;(]*?(\w+)\(", text, re.M))


def test_each_dll_exports_just_its_public_functions(installed):
    engine = declared(*re.findall(r'"runnel/(.+)"', (PUBLIC / "runnel.h").read_text()))
    card = declared("card.h")
    assert "rn_session_run" in engine

    expected = [engine, card, declared(*PUBLIC.glob("*.h")) - engine - card]
    assert [exported(installed / "bin" / name) for name in DLLS] == expected
    assert exported(installed / "bin/runnel.exe") == set()


@pytest.mark.parametrize("name", [*DLLS, "runnel.exe"])
def test_nothing_is_needed_that_windows_lacks(installed, name):
    needed = set(
        re.findall(r"DLL Name: (.+)", headers_of(installed / "bin" / name).replace("\r", ""))
    )
    assert "KERNEL32.dll" in needed
    own = {dll for dll in needed if not dll.lower().startswith("api-ms-win-")}
    assert own <= {"KERNEL32.dll", "ADVAPI32.dll", *(DLLS if name in DLLS else [])}


@pytest.fixture
def classify(shell, installed):
    """Has a build of the example name the strongest colour of a green picture."""
    g = Graph()
    shell.save_model(
        g.output(g.Flatten(g.input(np.zeros((1, 3, 1, 1), np.float32), name="x"))), "色.onnx"
    )
    labels = {"labels": {"file": shell.save_text("色.txt", "red\ngreen\nblue\n")}}
    card = shell.save_card(
        "色.onnx", inputs={"x": {"image": {}}}, outputs={g.model().graph.output[0].name: labels}
    )
    picture = shell.save_text("green.ppm", "P6 1 1 255 \1\177\2")

    def run(program):
        paths = {**os.environ, "WINEPATH": f"{installed}/bin"}
        command = ["wine", program, card, picture]
        return subprocess.check_output(command, cwd=shell.folder, env=paths, text=True).split()[2]

    return run


def test_cmake_finds_the_dlls_and_the_static_libraries(installed, classify, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    options = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DSOURCE={ROOT}/examples/classify_image.c"]
    toolchain = ROOT / "cmake/ports/windows.cmake"
    subprocess.run(["cmake", ".", "--toolchain", toolchain, *options], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", tmp_path], check=True)

    assert classify(tmp_path / "pipeline.exe") == "green"
    assert classify(tmp_path / "pipeline_static.exe") == "green"
    assert "runnel.dll" not in headers_of(tmp_path / "pipeline_static.exe")


def test_gcc_and_the_older_c_runtime_can_use_the_dlls(installed, classify, tmp_path):
    program = tmp_path / "classify.exe"
    command = ["x86_64-w64-mingw32-gcc", "-Wall", "-Werror", ROOT / "examples/classify_image.c"]
    command += [f"-I{installed}/include", f"-L{installed}/lib", "-o", program]
    subprocess.run([*command, "-lrunnel-pipeline", "-lrunnel-card", "-lrunnel"], check=True)
    assert classify(program) == "green"

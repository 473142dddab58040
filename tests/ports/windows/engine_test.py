"""The public headers and the DLL, as MSVC would take them. Clang stands in for it."""

import re
import shutil
import subprocess
from pathlib import Path

import detector
import pytest
from build_folder import ROOT

HEADERS = sorted((ROOT / "include/runnel").glob("*.h"))
AS_MSVC = ["clang-19", "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Wextra"]
AS_MSVC += ["-pedantic", "-Werror"]


@pytest.mark.parametrize("language", [["-xc", "-std=c11"], ["-xc++", "-std=c++14"]])
def test_the_headers_use_nothing_that_msvc_lacks(language):
    source = "".join(f"#include <runnel/{header.name}>\n" for header in HEADERS)
    command = [*AS_MSVC, f"-I{ROOT}/include", *language, "-Wvla", "-"]
    subprocess.run([*command, "-fsyntax-only"], input=source, text=True, check=True)

    # Clang takes these in any mode, so the text itself is searched, with the macros in it.
    text = subprocess.check_output([*command, "-E", "-dD"], input=source, text=True)
    pieces = re.split(r'^# \d+ "(.*)".*$', text, flags=re.M)
    files = zip(pieces[1::2], pieces[2::2], strict=True)
    ours = "".join(piece for name, piece in files if "/runnel/" in name)
    assert "rn_session_run" in ours
    assert re.findall(r"\b(?:__(?!VA_ARGS__)\w+|_Atomic|_Complex|long|restrict)\b", ours) == []


def test_a_program_by_msvcs_conventions_links_the_dll_and_runs(installed, tmp_path):
    client = Path(__file__).with_name("msvc_client.c")
    system = "/usr/x86_64-w64-mingw32/lib/libkernel32.a"
    steps = [
        [*AS_MSVC, f"-I{installed}/include", "-c", client, "-o", "client.obj"],
        ["lld-link-19", "/entry:start", "/subsystem:console", "/nodefaultlib", "client.obj"],
        ["wine", "client.exe"],
    ]
    steps[1] += [f"/libpath:{installed}/lib", "runnel.lib", system]

    shutil.copy(installed / "bin/runnel.dll", tmp_path)
    shutil.copy(detector.MODEL, tmp_path / "声.onnx")
    for step in steps:
        subprocess.run(step, cwd=tmp_path, check=True)

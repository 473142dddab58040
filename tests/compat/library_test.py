"""What programs that were written for an earlier release compile against, link to and get."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from build_folder import BUILD, ROOT, SANITIZERS

HERE = Path(__file__).parent
LIBRARIES = ["librunnel", "librunnel-card", "librunnel-pipeline"]
COMPILER = [
    os.environ.get("CC", "cc"),
    *["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-deprecated-declarations"],
    *["-I", ROOT / "include"],
]


def listed_symbols(library):
    return {name for path in HERE.glob(f"v*/{library}.txt") for name in path.read_text().split()}


def exported_symbols(library):
    command = ["nm", "--dynamic", "--defined-only", "--just-symbols", BUILD / f"{library}.so"]
    names = subprocess.check_output(command, text=True).split()
    return {name for name in names if not name.startswith("__odr_asan")}


@pytest.mark.parametrize("library", LIBRARIES)
def test_no_symbol_is_gone(library):
    assert listed_symbols(library) - exported_symbols(library) == set()


@pytest.mark.parametrize("library", LIBRARIES)
def test_every_symbol_is_listed_with_its_prototype(library):
    declarations = "".join(path.read_text() for path in HERE.glob("v*/declarations*.c"))

    assert exported_symbols(library) - listed_symbols(library) == set()
    assert listed_symbols(library) - set(re.findall(r"(\w+)\(", declarations)) == set()


@pytest.mark.parametrize("source", sorted(HERE.glob("v*/declarations*.c")), ids=os.path.relpath)
def test_the_headers_agree_with_the_declarations(source):
    subprocess.run([*COMPILER, "-fsyntax-only", source], check=True)


@pytest.mark.parametrize("source", sorted(HERE.glob("v*/programs/*.c")), ids=os.path.relpath)
def test_a_program_builds_and_gets_its_results(source, tmp_path):
    program = tmp_path / "program"
    sanitizers = [f"-fsanitize={SANITIZERS}"] if SANITIZERS else []
    libraries = [
        "-L",
        BUILD,
        f"-Wl,-rpath,{BUILD}",
        *(f"-l{name[3:]}" for name in LIBRARIES),
        "-lm",
    ]
    subprocess.run([*COMPILER, *sanitizers, source, *libraries, "-o", program], check=True)

    result = subprocess.run(
        [program], cwd=source.parents[1] / "files", capture_output=True, text=True, check=False
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

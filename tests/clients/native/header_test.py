"""Our declarations agree with ONNX Runtime's header, and its C++ wrapper works on our library.

ONNXRUNTIME_INCLUDE names the folder of the headers, which may be of any release.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from build_folder import ROOT
from onnxruntime_library import OURS, SOURCES, entry_names, real_library

INCLUDE = os.environ["ONNXRUNTIME_INCLUDE"]
STRUCTS = ["OrtApi", "OrtApiBase", "OrtAllocator", "OrtEnvCreationOptions"]


def preprocessed(header):
    command = ["cc", "-E", "-P", f"-I{ROOT}", f"-I{INCLUDE}", "-"]
    return subprocess.check_output(command, input=f'#include "{header}"', text=True)


def member_names(text, struct):
    """A struct's members in order, or none if the text lacks it."""
    named = re.search(rf"struct {struct} \{{([^}}]*)\}}", text)
    body = named or re.search(rf"struct \{{([^}}]*)\}} {struct};", text)
    declarations = body[1].split(";")[:-1] if body else []
    names = [re.search(r"\( *\* *(\w+) *\)|(\w+)$", line) for line in declarations]
    return [name[1] or name[2] for name in names]


def check_with_their_header(assertions):
    source = '#include <stddef.h>\n#include "onnxruntime_c_api.h"\n' + "\n".join(assertions)
    command = ["cc", "-fsyntax-only", f"-I{INCLUDE}", "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def ours():
    return preprocessed(SOURCES / "api.h")


@pytest.fixture(scope="module")
def theirs():
    return preprocessed("onnxruntime_c_api.h")


@pytest.mark.parametrize("struct", STRUCTS)
def test_their_members_are_the_first_of_ours(struct, ours, theirs):
    expected = member_names(theirs, struct)
    assert expected
    assert member_names(ours, struct)[: len(expected)] == expected


def test_each_entry_has_their_type(ours, theirs):
    table = re.search(r"struct \{([^}]*)\} OrtApi;", ours)[1].split(";")
    definitions = (SOURCES / "entries.def").read_text()

    assertions = []
    for name, declaration in zip(member_names(theirs, "OrtApi"), table, strict=False):
        their_type = f"__typeof__(((OrtApi *)0)->{name})"
        gives_status = f"__builtin_types_compatible_p({their_type}, OrtStatus *(*)())"
        our_type = declaration.replace(f"(*{name})", "(*)")

        if f"REFUSED({name})" in definitions:
            condition = gives_status
        elif f"INERT({name})" in definitions:
            condition = f"!{gives_status}"
        else:
            condition = f"__builtin_types_compatible_p({their_type}, {our_type})"
        assertions.append(f'_Static_assert({condition}, "{name}");')

    assert len(entry_names()) >= len(assertions) > 300
    check_with_their_header(assertions)


def test_each_constant_has_their_value(ours, theirs):
    constants = re.findall(r"(\w+) = (-?\d+),", ours)
    known = [(name, value) for name, value in constants if re.search(rf"\b{name}\b", theirs)]
    assert len(known) > 0.9 * len(constants)
    check_with_their_header(
        f'_Static_assert({name} == {value}, "{name}");' for name, value in known
    )


def test_a_program_on_the_cpp_wrapper_prints_the_same(tmp_path):
    source = Path(__file__).with_name("wrapper.cc")
    build = ["c++", "-std=c++17", f"-I{INCLUDE}", source, OURS, "-o", tmp_path / "app"]
    subprocess.run(build, check=True)
    (tmp_path / "libonnxruntime.so.1").symlink_to(real_library())

    def printed(folder):
        command = [tmp_path / "app", ROOT / "models/vad/vad.onnx"]
        environment = os.environ | {"LD_LIBRARY_PATH": str(folder)}
        return subprocess.check_output(command, env=environment, text=True).splitlines()

    (our_build, *ours), (their_build, *theirs) = printed(OURS.parent), printed(tmp_path)
    assert "Runnel" in our_build
    assert "Runnel" not in their_build
    assert ours == theirs

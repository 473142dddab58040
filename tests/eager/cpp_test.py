"""The lists of the tensor library and the builder are written in C++ as they are in C."""

import os
import subprocess

import pytest
from build_folder import BUILD, IS_SANITIZED, ROOT

PROGRAM = """
#include <runnel/runnel.h>
#include <cstdio>
#include <vector>

int main()
{
    rn_scope *s = nullptr;
    if (rn_scope_create(nullptr, &s) != RN_OK) {
        return 1;
    }

    std::vector<int64_t> axes = {-1};
    auto shape = RN_INTS(axes.size(), 3);
    rn_tensor *x = rn_reshape(s, rn_range(s, RN_F32, 0, 3, 1), shape);
    x = rn_apply(s, "", "Clip", RN_TENSORS(x, nullptr, rn_number(s, 1)), RN_NO_ATTRIBUTES);
    x = rn_apply(s, "", "Transpose", RN_TENSORS(rn_flip(s, x, {axes.data(), axes.size()})),
                 RN_ATTRIBUTES(rn_ints_attribute("perm", RN_INTS(1, 0))));
    std::puts(rn_format(s, rn_squeeze(s, x, RN_ALL_AXES)));
    rn_scope_free(s);
}
"""


@pytest.mark.skipif(IS_SANITIZED, reason="it links without the sanitizers")
def test_a_cpp_program_runs(tmp_path):
    (tmp_path / "main.cpp").write_text(PROGRAM)
    compiler = [os.environ.get("CXX", "c++"), "-std=c++11", "-Wall", "-Wextra", "-Wpedantic"]
    source = ["-O2", "-Werror", "-I", ROOT / "include", tmp_path / "main.cpp"]
    library = ["-L", BUILD, f"-Wl,-rpath,{BUILD}", "-lrunnel"]
    subprocess.run([*compiler, *source, *library, "-o", tmp_path / "main"], check=True)

    assert subprocess.check_output([tmp_path / "main"], text=True) == "[1. 1. 0.]\n"

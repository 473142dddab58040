"""Limits of control groups, in a mock tree that a preloaded open() shows in place of the real."""

import os
import subprocess
import sys

import pytest
from build_folder import BUILD, IS_SANITIZED

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="Python cannot load a sanitized library")

REDIRECT = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int open(const char *path, int flags, int mode)
{
    char moved[4096];
    snprintf(moved, sizeof moved, "%s%s", strstr(path, "/cgroup") ? getenv("TREE") : "", path);
    return ((int (*)(const char *, int, int))dlsym(RTLD_NEXT, "open"))(moved, flags, mode);
}
"""

# It prints the default memory limit, and the threads that a session on an empty model has.
REPORT = r"""
import ctypes, os, sys
library = ctypes.CDLL(sys.argv[1])
library.rn_options_memory_limit.restype = ctypes.c_size_t
contents, model, session = b"\x08\x08\x3a\x00\x42\x02\x10\x0d", ctypes.c_void_p(), ctypes.c_void_p()
size = ctypes.c_size_t(len(contents))
assert library.rn_model_load_memory(contents, size, None, ctypes.byref(model)) == 0
assert library.rn_session_create(model, ctypes.byref(session)) == 0
print(library.rn_options_memory_limit(None), len(os.listdir("/proc/self/task")))
"""

LIMIT = 64 << 20
V1_LINES = "5:cpuset:/other\n4:memory:{0}\n3:cpu,cpuacct:{0}\n1:name=systemd:/other\n0::/\n"


def version_1(group, is_limited):
    return {
        f"memory{group}/memory.limit_in_bytes": LIMIT if is_limited else 2**63 - 4096,
        f"cpu{group}/cpu.cfs_quota_us": 50000 if is_limited else -1,
        f"cpu{group}/cpu.cfs_period_us": 100000,
    }


@pytest.fixture(scope="module")
def redirect(tmp_path_factory):
    library = tmp_path_factory.mktemp("redirect") / "redirect.so"
    command = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=REDIRECT, text=True, check=True)
    return library


@pytest.mark.parametrize(
    ("lines", "settings"),
    [
        ("0::/job/step\n", {"job/memory.max": LIMIT, "job/cpu.max": "50000 100000"}),
        (V1_LINES.format("/job"), version_1("", False) | version_1("/job", True)),
        (V1_LINES.format("/job/step"), version_1("/job", True) | version_1("/job/step", False)),
        (V1_LINES.format("/docker/a"), version_1("", True)),
        (V1_LINES.format("/docker/a/job"), version_1("", False) | version_1("/job", True)),
    ],
    ids=["v2 parent", "v1", "v1 parent", "v1 container", "v1 within a container"],
)
def test_the_tightest_limits_above_the_process_hold(redirect, tmp_path, lines, settings):
    files = {f"sys/fs/cgroup/{name}": f"{value}\n" for name, value in settings.items()}
    for name, text in {"proc/self/cgroup": lines, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    environment = {**os.environ, "TREE": str(tmp_path), "LD_PRELOAD": str(redirect)}
    command = [sys.executable, "-c", REPORT, BUILD / "librunnel.so"]
    report = subprocess.check_output(command, env=environment, text=True)
    assert report.split() == [str(LIMIT // 4 * 3), "1"]

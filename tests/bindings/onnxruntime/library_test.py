"""libonnxruntime.so: the C client passes on it and on ONNX Runtime's, and programs can link it."""

import ctypes
import json
import os
import re
import subprocess

import pytest
from build_folder import BUILD, IS_SANITIZED
from onnxruntime_library import OURS, entry_names, real_library

from tests.bindings.onnxruntime.models import AWKWARD_NAME, write_models

only_unsanitized = pytest.mark.skipif(IS_SANITIZED, reason="it does not use the sanitized code")


def events(path, category):
    return [event for event in json.loads(path.read_text()) if event["cat"] == category]


def check_profile(path, runs):
    spans = [event for event in events(path, "Session") if event["name"] == "model_run"]
    name = f"{AWKWARD_NAME}_kernel_time"
    nodes = [event for event in events(path, "Node") if event["name"] == name]
    assert len(spans) == len(nodes) == runs

    for span, node in zip(spans, nodes, strict=True):
        assert (node["ph"], node["args"]["op_name"]) == ("X", "Compress")
        assert span["ts"] <= node["ts"] <= span["ts"] + span["dur"] + 1


@pytest.mark.parametrize("is_ours", [True, pytest.param(False, marks=only_unsanitized)])
def test_the_client_passes(is_ours, tmp_path):
    write_models(tmp_path)
    command = [BUILD / "tests/onnxruntime_client", OURS if is_ours else real_library()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr

    if is_ours:
        assert not result.stderr
        assert len(list(tmp_path.glob("cache/*.model"))) == 2
        check_profile(tmp_path / "session.json", runs=2)
        check_profile(*tmp_path.glob("run_*.json"), runs=1)


@only_unsanitized
def test_the_real_table_is_as_long_as_ours():
    """The client shows that the entries that it calls are in their places. This shows the end."""
    library = ctypes.CDLL(str(real_library()))
    library.OrtGetApiBase.restype = ctypes.POINTER(
        ctypes.CFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.c_uint32)
    )
    table, count = library.OrtGetApiBase()[0](1), len(entry_names())
    assert all(table[:count])
    assert table[count] is None


def test_it_has_the_soname_and_exports_only_the_entry_points():
    assert "soname: [libonnxruntime.so.1]" in subprocess.getoutput(f"readelf -d {OURS}")

    symbols = subprocess.getoutput(f"nm --dynamic --defined-only {OURS}")
    assert set(re.findall(r" [^A] (?!__odr_asan)(\w+)", symbols)) == {
        "OrtGetApiBase",
        "OrtSessionOptionsAppendExecutionProvider_CPU",
    }


@only_unsanitized
@pytest.mark.parametrize("release", ["1.17.1", "1.28.2", "1.32.0"])
def test_a_program_that_was_linked_with_any_release_loads_it(release, tmp_path):
    (tmp_path / "then.c").write_text("void *OrtGetApiBase(void) { return 0; }")
    (tmp_path / "then.map").write_text(f"VERS_{release} {{ global: Ort*; }};")
    (tmp_path / "app.c").write_text(
        "void *OrtGetApiBase(); int main() { return !OrtGetApiBase(); }"
    )
    flags = "-Wl,-soname,libonnxruntime.so.1,--version-script=then.map"
    script = f"cc -shared then.c -o then.so {flags}; cc app.c ./then.so -o app"
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, check=True)

    environment = os.environ | {"LD_LIBRARY_PATH": str(OURS.parent)}
    result = subprocess.run(tmp_path / "app", env=environment, capture_output=True)
    assert (result.returncode, result.stderr) == (0, b"")

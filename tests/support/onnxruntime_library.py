"""The two libraries that serve ONNX Runtime's C API: Runnel's, and the one in its own wheel."""

import importlib.util
import re
from pathlib import Path

from build_folder import BUILD, ROOT

OURS = BUILD / "onnxruntime/libonnxruntime.so"
SOURCES = ROOT / "bindings/onnxruntime"


def package_folder(name):
    return Path(importlib.util.find_spec(name).origin).parent


def real_library():
    (path,) = package_folder("onnxruntime").glob("capi/libonnxruntime.so.*")
    return path


def entry_names():
    """The entries of our table, in order."""
    entry = r"^(?:SERVED_AS\([^,]+, |SERVED\(|ACCEPTED\(|REFUSED\(|INERT\()(\w+)"
    return re.findall(entry, (SOURCES / "entries.def").read_text(), re.M)

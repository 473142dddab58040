"""The libraries that hold Unicode's tables cannot be loaded."""

import subprocess
import sys

import onnx
import pytest
from build_folder import BUILD, IS_SANITIZED
from graphs import Graph, strings

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="Python cannot load a sanitized library")

LOAD = """
import ctypes, sys
library, model = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
library.rn_last_error.restype = ctypes.c_char_p
status = library.rn_model_load(sys.argv[2].encode(), None, ctypes.byref(model))
print(library.rn_last_error().decode() if status else "loaded")
"""


@pytest.mark.parametrize(
    ("operator", "attributes", "outcome"),
    [
        ("StringNormalizer", {"case_change_action": "UPPER"}, "it needs the utf8proc library"),
        ("StringNormalizer", {"stopwords": ["a"]}, "it needs the utf8proc library"),
        ("StringNormalizer", {"stopwords": ["a"], "is_case_sensitive": 1}, "loaded"),
        ("RegexFullMatch", {"pattern": r"\pL"}, "it needs the PCRE2 library"),
        ("RegexFullMatch", {"pattern": "é+"}, "loaded"),
    ],
)
def test_only_a_model_that_needs_one_is_refused(tmp_path, operator, attributes, outcome):
    g = Graph()
    g.output(getattr(g, operator)(g.input(strings(["é"])), **attributes))
    onnx.save(g.model(), tmp_path / "model.onnx")

    for name in "libutf8proc.so.2", "libutf8proc.so.3", "libpcre2-8.so.0":
        (tmp_path / name).touch()

    command = [sys.executable, "-c", LOAD, BUILD / "librunnel.so", tmp_path / "model.onnx"]
    assert outcome in subprocess.check_output(command, env={"LD_LIBRARY_PATH": tmp_path}, text=True)

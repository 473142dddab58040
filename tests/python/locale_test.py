"""A host whose locale writes numbers with a comma gets the same results as any other."""

import locale
import subprocess

import numpy as np
import pytest
from build_folder import BUILD
from graphs import Graph, strings
from library import Library
from onnx import TensorProto

import runnel

DEFINITION = """LC_NUMERIC
decimal_point ","
thousands_sep ""
grouping -1
END LC_NUMERIC
"""


@pytest.fixture(autouse=True)
def comma_locale(tmp_path, monkeypatch):
    # It warns of the categories that are left out, and so exits with 1.
    command = ["localedef", "--force", tmp_path / "comma"]
    subprocess.run(command, input=DEFINITION, text=True, capture_output=True, check=False)
    monkeypatch.setenv("LOCPATH", str(tmp_path))

    before = locale.setlocale(locale.LC_NUMERIC)
    locale.setlocale(locale.LC_NUMERIC, "comma")
    yield
    assert locale.str(0.5) == "0,5"
    locale.setlocale(locale.LC_NUMERIC, before)


def test_cast_writes_and_reads_a_decimal_point():
    g = Graph()
    g.output(g.Cast(g.input(np.float32([1.5])), to=TensorProto.STRING))
    g.output(g.Cast(g.input(strings(["2.25"])), to=TensorProto.FLOAT))

    written, read = runnel.InferenceSession(g.model().SerializeToString()).run(None, g.feeds)
    assert (written.tolist(), read.tolist()) == (["1.5"], [2.25])


def test_a_printed_tensor_has_a_decimal_point():
    library = Library(BUILD / "librunnel.so")
    assert library.format(np.float32([1.5, 2.25])) == "[1.5  2.25]"
    library.close()


def test_a_message_has_a_decimal_point():
    with pytest.raises(runnel.InputError, match=r"-0\.5 seconds"):
        runnel.InferenceSession(b"", runnel.SessionOptions(load_time_limit=-0.5))


def test_a_card_is_read_with_a_decimal_point(tmp_path):
    g = Graph()
    g.output(g.Identity(g.input(np.float32(0), name="gain")))
    (tmp_path / "model.onnx").write_bytes(g.model().SerializeToString())
    (tmp_path / "card.yaml").write_text("version: 1\nmodel: model.onnx\npins: {gain: 0.25}\n")

    assert runnel.InferenceSession(tmp_path / "card.yaml").run(None, {}) == [0.25]

"""Strings and containers, as the command reads, prints and saves them."""

import numpy as np
import pytest
from graphs import Graph, Optional, Sequence, strings

WORDS = np.array([["", "naïve", "日本語"], ["a b", "😀", "z"]])


@pytest.mark.parametrize(
    "saved", [WORDS, np.asfortranarray(WORDS), WORDS.astype(">U9"), np.char.encode(WORDS, "utf-8")]
)
def test_strings_come_back_from_any_form(shell, saved):
    np.save(shell.folder / "x.npy", saved)
    outputs = shell.outputs(shell.save_echo([2, 3], object), "-i", "x.npy")
    assert outputs["x"].tolist() == WORDS.tolist()


def test_bytes_that_are_not_text_stay_bytes_and_off_the_terminal(shell):
    np.save(shell.folder / "x.npy", np.array([b"\xff\x1b[2J"]))
    model = shell.save_echo([1], object)
    assert shell.outputs(model, "-i", "x.npy")["x"].tolist() == [b"\xff\x1b[2J"]
    assert shell("run", model, "-i", "x.npy").stdout == "x: string [1]\n['\\xff\\x1b[2J']\n"


def test_maps_are_printed_and_saved(shell):
    g = Graph()
    name = g.ZipMap(np.float32([[0.25, 0.75]]), domain="ai.onnx.ml", classlabels_strings=["b", "a"])
    model = shell.save_model(g.output(name))

    assert 'item 0: {"b": 0.25, "a": 0.75}' in shell("run", model).stdout
    assert "sequence(map(string, float32))" in shell("info", model).stdout
    outputs = {key: array.tolist() for key, array in shell.outputs(model).items()}
    assert outputs == {f"{name}.0.keys": ["b", "a"], f"{name}.0.values": [0.25, 0.75]}
    assert "name a .npz file" in shell.error("run", model, "-o", "out.npy")


def test_an_archive_gives_a_sequence(shell):
    g = Graph()
    name = g.container(Sequence([g.random(1)]))
    joined = g.ConcatFromSequence(name, axis=0)
    np.savez(shell.folder / "items.npz", [1.0, 2.0], [3.0])
    outputs = shell.outputs(shell.save_model(g.output(joined)), "-i", f"{name}=items.npz")
    assert outputs[joined].tolist() == [1, 2, 3]


def test_an_optional_is_empty_without_a_file(shell):
    g = Graph()
    has = g.OptionalHasElement(g.container(Optional(g.random(1))))
    model = shell.save_model(g.output(has))
    np.save(shell.folder / "x.npy", g.random(2))
    assert shell.outputs(model, "-i", "x.npy")[has]
    assert not shell.outputs(model)[has]


@pytest.mark.parametrize(
    ("given", "expected", "message"),
    [
        (Sequence([strings(["a"])]), Sequence([strings(["b"])]), 'is "a" but should be "b"'),
        ({1: 1.0, 2: 2.0}, {2: 1.0, 1: 2.0}, "2 of 2 elements differ"),
    ],
)
def test_a_difference_inside_a_container_fails_a_case(check, given, expected, message):
    g = Graph()
    case = check.write(g.output(g.container(given)), expected=[expected])
    assert message in check.command("test", case).stdout


def test_streams_refuse_strings(shell):
    g = Graph()
    model = shell.save_model(g.output(g.Cast(g.input(g.random(4), ["time"]), to=8)))
    np.save(shell.folder / "x.npy", g.random(4))
    message = shell.error("stream", model, "-i", "x.npy", "--axis", "time", "--chunk", 2)
    assert "streams only numbers" in message

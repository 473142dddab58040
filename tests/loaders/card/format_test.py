"""Cards as people save them give the same result, and a mistake is shown with its line."""

import numpy as np
import onnx
import pytest
from graphs import Graph
from numpy.testing import assert_array_equal

HEAD = "version: 1\nmodel: model.onnx\n"
CARD = f"""{HEAD}outputs:
  x:
    labels:
      names: [no, café, 3]
      top_k: 2
"""
IMAGE = f"{HEAD}inputs:\n  x:\n    image:\n      "
STREAM = f"{HEAD}stream:\n  axis: n\n  "


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CARD.rstrip(), "utf-8"),
        (CARD.replace("\n", "  \r\n"), "utf-8-sig"),
        (CARD, "utf-16"),
        (f"{CARD}description:\ndims:\n", "utf-8"),
        (f"# A title\n---\n{CARD}\n\n---\n", "utf-8"),
        (CARD.replace(": 1", ': "1"').replace(": 2", ": 2.0 # the best two"), "utf-8"),
    ],
)
def test_ordinary_forms_give_the_same_result(shell, text, encoding):
    shell.save_echo([3])
    card = shell.save_text("my card.YML", text, encoding)
    assert shell("run", card, "-i", "[1, 2, 0]").stdout == "2.0000\tcafé\n1.0000\tno\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, 'begins with the lines "version: 1"'),
        ("model: model.onnx\n", 1, 'the card needs the key "version"'),
        ("novelty: 1\nversion: 2\n", 2, "of version 2, but Runnel"),
        ("version: 1\nmodel:\n", 2, '"model" has no value'),
        (f"{HEAD}ouputs:\n", 3, 'no key "ouputs" here; did you mean "outputs"?'),
        (f"{HEAD}colour: red\n", 3, 'the choices are "version", "model"'),
        (f"{HEAD}mean: 1\n", 3, 'belongs further in, under "image"'),
        (f"{HEAD}model: other.onnx\n", 3, "given twice, here and on line 2"),
        (f"{HEAD}dims:\n\tn: 1\n", 4, "indented with a tab"),
        (f"{HEAD}dims: &a {{n: 1}}\npins: *a\n", 4, "no aliases"),
        (f"{HEAD}---\n{HEAD}", 4, "a second document"),
        (f"{HEAD}dims: [n\n", 4, "not valid YAML"),
        ("version:1\nmodel: model.onnx", 2, "a space follows the colon"),
        (HEAD.replace(" ", "\xa0", 1), 1, "no-break space"),
        (f"{HEAD}dims:\n\xa0\xa0n: 1", 4, "no-break space"),
        (f"{HEAD}dims: 3\n", 3, '"NAME: ..."'),
        (f"{HEAD}dims: {{m: 1}}\n", 3, 'the choices are "n"'),
        (f"{HEAD}inputs:\n  X:\n", 4, 'no input "X"; did you mean "x"?'),
        (f"{HEAD}inputs:\n  x:\n    audio: {{rate: 1}}", 5, 'did you mean "sample_rate"?'),
        (f"{HEAD}inputs:\n  x:\n    audio:\n", 5, 'audio needs the key "sample_rate"'),
        (f"{HEAD}outputs:\n  x:\n    labels:\n    image:\n", 6, "do not go together"),
        (f"{IMAGE}hieght: 2", 6, 'did you mean "height"?'),
        (f"{IMAGE}channels: grey", 6, 'did you mean "gray"?'),
        (f"{IMAGE}width: 16385", 6, "from 1 to 16384"),
        (f"{IMAGE}width: 1.5", 6, "whole number"),
        (f"{IMAGE}mean: 0,5", 6, 'such as 0.5, not "0,5"'),
        (f"{IMAGE}mean: [0,4, 0,5, 0,6]", 6, "one number or three, not 6"),
        (f"{IMAGE}std: [1, 0, 1]", 6, "above 0"),
        (f"{IMAGE}shorter_edge: 256", 6, 'needs "fit: crop"'),
        (f"{STREAM}state: {{y: x}}", 5, 'no output "y"'),
        (f"{STREAM}inputs: {{x: {{window: 2, hop: 3}}}}", 5, "more than the window"),
        (f"{STREAM}window: 2", 5, 'belongs further in, under "inputs"'),
        (f"{HEAD}stream:\n  axis: x:1", 4, "neither a symbol"),
        (f"{HEAD}pins:\n  xx: 1", 4, 'did you mean "x"?'),
        (f"{HEAD}pins:\n  x: 256", 4, "is uint8, and cannot be 256"),
        (f"{HEAD}pins:\n  x: 0.5", 4, "cannot be 0.5"),
        (f"{HEAD}pins:\n  x: one", 4, '"one" is not a number'),
        (f"{HEAD}pins:\n  x: [[1], 2]", 4, "differ in length or depth"),
        (f"{HEAD}pins:\n  x: [[1]]", 4, "do not have its shape, [n]"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_gives_its_line_and_cause(shell, text, line, cause):
    shell.save_echo(["n"], np.uint8)
    message = shell.error("info", shell.save_text("card.yaml", text))

    assert message.startswith(f"runnel: card.yaml:{line}: ")
    assert cause in message


def test_another_encoding_is_refused(shell):
    assert "as UTF-8" in shell.error("info", shell.save_text("card.yaml", CARD, "cp1252"))


@pytest.mark.parametrize(
    ("shape", "value", "expected"),
    [
        (["n", 2], 7, np.int32([[7, 7]])),
        ([], True, np.array(True)),
        (["n", 2], [[0.1, 2], [3, 4]], np.float16([[0.1, 2], [3, 4]])),
        ([1], [2**63 - 1], np.int64([2**63 - 1])),
        (["n"], ["en", 1], np.array(["en", "1"])),
    ],
)
def test_a_pin_takes_the_type_of_its_input(shell, shape, value, expected):
    model = shell.save_echo(shape, object if expected.dtype.kind == "U" else expected.dtype)
    assert_array_equal(
        shell.output(shell.save_card(model, pins={"x": value})), expected, strict=True
    )


def test_an_input_with_a_default_can_be_pinned(shell):
    g = Graph()
    g.output(g.Neg(g.input(np.float64([0, 0]), name="gain")))
    g.weights.append(onnx.numpy_helper.from_array(np.float64([1, 1]), "gain"))
    model = shell.save_model(g)

    for words in [shell.save_card(model, pins={"gain": 2})], [model, "--pin", "gain=2"]:
        assert_array_equal(shell.output(*words), np.float64([-2, -2]), strict=True)

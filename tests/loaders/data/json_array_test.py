"""JSON arrays, from a file or inline, take the type of the model's input."""

import json

import numpy as np
import pytest
from graphs import Graph
from numpy.testing import assert_array_equal

ROWS = [[1.5, -2, 3e-2], [0, 4, 1e3]]
PRETTY = json.dumps(ROWS, indent="\t")


@pytest.mark.parametrize(
    "text",
    [PRETTY, "\ufeff" + PRETTY.replace("\n", "\r\n") + "\r\n\r\n", json.dumps({"y": 1, "x": ROWS})],
)
def test_ordinary_forms_of_a_file_give_the_same_array(shell, text):
    output = shell.output(shell.save_echo(["n", 3]), "-i", shell.save_text("a b=é.JSON", text))
    assert_array_equal(output, np.float32(ROWS), strict=True)


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("[[1, 2], [3, 4.0]]", np.int32([[1, 2], [3, 4]])),
        ("x=[true,false]", np.array([True, False])),
        ("x=-2.5", np.array(-2.5)),
        ('["a=b", "é"]', np.array(["a=b", "é"])),
        ("[[]]", np.zeros((1, 0), np.float32)),
        ("[9007199254740991]", np.int64([2**53 - 1])),
    ],
)
def test_a_word_may_be_json(shell, word, expected):
    dtype = object if expected.dtype.kind == "U" else expected.dtype
    model = shell.save_echo([None] * expected.ndim, dtype)
    assert_array_equal(shell.output(model, "-i", word), expected, strict=True)


@pytest.mark.parametrize(
    ("text", "dtype", "cause"),
    [
        ("[1,\n2,\nNaN]", np.float32, 'line 3: this is not valid JSON, at "NaN]"'),
        ("[1, 2", np.float32, "ends too early"),
        ("[1] [2]", np.float32, "not valid JSON"),
        ("[[1, 2], [3]]", np.float32, "differ in length"),
        ("[1, [2]]", np.float32, "differ in depth"),
        ("[1, null]", np.float32, "element 1 is null"),
        ('["1"]', np.float32, 'element 0 is the text "1"'),
        ('{"y": [1]}', np.float32, 'no member "x"'),
        ("[" * 13 + "]" * 13, np.float32, "12 deep"),
        ("[1e39]", np.float32, "does not fit float32"),
        ("[1.5]", np.int64, "would lose its fraction"),
        ("[256]", np.uint8, "does not fit uint8"),
        ("[9007199254740993]", np.int64, "too large to be read exactly"),
    ],
)
def test_what_would_be_misread_is_refused(shell, text, dtype, cause):
    model = shell.save_echo(["n"], dtype)
    assert cause in shell.error("run", model, "-i", shell.save_text("a.json", text))


def test_another_encoding_is_named(shell):
    name = shell.save_text("a.json", PRETTY, "utf-16")
    assert "save the file as UTF-8" in shell.error("run", shell.save_echo(["n", 3]), "-i", name)


@pytest.mark.parametrize("text", ["[1,\n]", '{"x": [1],\n}', '{"x": [1],\r\n}\r\n'])
def test_a_trailing_comma_is_named(shell, text):
    message = shell.error("run", shell.save_echo([1]), "-i", shell.save_text("x.json", text))
    assert "line 2: JSON allows no comma before a closing bracket" in message


def test_a_string_keeps_its_nuls(shell):
    strings = ["a\0b", "\0\0é", "\\u0000", "\\\0c"]
    model = shell.save_echo(["n"], object)
    assert shell.output(model, "-i", json.dumps(strings)).tolist() == strings
    assert "\\x00b" in shell("run", model, "-i", json.dumps(strings)).stdout


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        (r'{"x\u0000y": ["a"]}', 'no member "x"'),
        (r'["C:\users"]', "not valid JSON"),
        (r'["a\u0000"]', "ends with a NUL"),
    ],
)
def test_no_string_is_cut_at_a_nul(shell, word, cause):
    assert cause in shell.error("run", shell.save_echo(["n"], object), "-i", word, "-o", "y.npy")


def test_a_member_that_names_no_input_is_noted(shell):
    words = ["run", shell.save_echo([1]), "-i"]
    assert '"id" is not an input' in shell(*words, '{"x": [1], "id": 7}').stderr
    assert shell(*words, 'x={"x": [1], "id": 7}').stderr == ""


@pytest.mark.parametrize(("member", "cause"), [("sum", "left out"), ("sun", '"sum" has no value')])
def test_a_member_that_may_be_meant_for_state_is_not_ignored(shell, member, cause):
    g = Graph()
    x = g.input(np.zeros(1, np.float32), ["time"], "x")
    total = g.Add(x, g.input(np.zeros(1, np.float32), name="sum"))
    model = shell.save_model(g.output(total, g.Neg(total)))

    words = ["stream", model, "--axis=time", "--state=Add_0=sum", "-i"]
    assert cause in shell.error(*words, json.dumps({"x": [1], member: [5]}))

"""runnel run matches files with inputs, and shows the outputs."""

import numpy as np
import onnx
import pytest
from graphs import Graph
from numpy.testing import assert_array_equal

LEFT = np.array([[5, 7, 9]], np.float32)
RIGHT = np.array([1, 2, 3], np.float32)
EXPECTED_INPUTS = 'the model takes "left" float32 [batch, 3], "right" float32 [3]'


def save_subtraction(shell, left="left", right="right"):
    shell.save_array("l.npy", LEFT)
    shell.save_array("r.npy", RIGHT)

    g = Graph()
    g.output(g.Sub(g.input(LEFT, ["batch", 3], left), g.input(RIGHT, name=right)))
    return shell.save_model(g)


@pytest.mark.parametrize(
    "line",
    [
        "-i l.npy -i r.npy",
        "-i l.npy r.npy",
        "-i right=r.npy -i left=l.npy",
        "-i r.npy --input=left=l.npy",
        "-i l.npy -i r.pb",
        "-i r.npy -i l.npz",
    ],
)
def test_inputs_are_matched_by_name_and_then_in_order(shell, line):
    model = save_subtraction(shell)
    onnx.save_tensor(onnx.numpy_helper.from_array(RIGHT), shell.folder / "r.pb")
    np.savez(shell.folder / "l.npz", left=LEFT)

    assert_array_equal(shell.output(model, *line.split()), LEFT - RIGHT)


def test_names_and_paths_may_hold_equals_signs_colons_and_spaces(shell):
    model = save_subtraction(shell, left="a=b:0", right="a")
    shell.save_array("a=1 c:d.npy", LEFT)
    shell.save_array("b:0=right.npy", RIGHT)

    named = shell.output(model, "-i", "a=b:0=right.npy", "-i", "a=b:0=a=1 c:d.npy")
    unnamed = shell.output(model, "-i", "a=1 c:d.npy", "-i", "b:0=right.npy")

    assert_array_equal(named, LEFT - RIGHT)
    assert_array_equal(unnamed, LEFT - RIGHT)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", f'"left" is missing: give it with -i; {EXPECTED_INPUTS}'),
        ("-i l.npy", f'"right" is missing: give it with -i; {EXPECTED_INPUTS}'),
        ("-i lfet=l.npy", f'no input "lfet"; {EXPECTED_INPUTS}'),
        ("-i l.npy r.npy r.npy", f"one input too many; {EXPECTED_INPUTS}"),
        ("-i left=l.npy -i left=l.npy", '"left" is given twice'),
        ("-i left=absent.npy", "absent.npy: No such file"),
        ("-i r.npy r.npy", "[batch, 3]"),
        ("-i l.npy r.npy -o absent/out.npz", "cannot write absent/out.npz"),
    ],
)
def test_a_mistake_is_explained(shell, line, cause):
    assert cause in shell.error("run", save_subtraction(shell), *line.split())


@pytest.mark.parametrize(("value", "right"), [("2", 2), ("-0.5", -0.5), ("r.npy", RIGHT)])
def test_a_pin_stands_in_for_an_input(shell, value, right):
    output = shell.output(save_subtraction(shell), "--pin", f"right={value}", "-i", "l.npy")
    assert_array_equal(output, LEFT - right)


def test_a_pinned_integer_is_exact(shell):
    model = shell.save_echo([], np.int64)

    assert shell.outputs(model, "--pin", f"x={2**63 - 1}")["x"] == 2**63 - 1
    assert "fraction" in shell.error("run", model, "--pin", "x=0.5")
    assert "absent" in shell.error("run", model, "--pin", "absent=1")


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (np.float32(0.25), "x: float32 []\n0.25\n"),
        (np.zeros((2, 0), np.float32), "x: float32 [2, 0]\n[]\n"),
        (np.array([True, False]), "x: bool [2]\n[ True False]\n"),
        (np.array([2**64 - 1], np.uint64), "x: uint64 [1]\n[18446744073709551615]\n"),
        (np.array([-np.nan, -np.inf, 1.5], np.float16), "x: float16 [3]\n[ nan -inf  1.5]\n"),
    ],
)
def test_a_small_output_is_printed_whole(shell, array, text):
    model = shell.save_echo(array.shape, array.dtype)
    assert shell("run", model, "-i", shell.save_array("x.npy", array)).stdout == text


@pytest.mark.parametrize("shape", [(150,), (2, 3, 4), (5000,), (8, 9, 20), (2, 1, 700)])
def test_an_excerpt_is_laid_out_as_numpy_does(shell, shape):
    array = np.arange(np.prod(shape)).reshape(shape)
    model = shell.save_echo(shape, np.int64)
    printed = shell("run", model, "-i", shell.save_array("x.npy", array)).stdout

    assert printed == f"x: int64 {list(shape)}\n{array}\n"

"""runnel test passes what matches, and says exactly what does not."""

import re
import shutil

import numpy as np
import pytest
from graphs import Graph
from oracle import write_case

VALUES = np.arange(6, dtype=np.float32).reshape(2, 3)


def write_echo(shell, name, given=VALUES, expected=VALUES, rtol=0, atol=0):
    """A case whose model gives back its input."""
    g = Graph()
    g.output(g.input(given, name="x"))
    write_case(shell.folder / name, g.model(), [([given], [expected])], rtol, atol)
    return shell.folder / name


def failure_of(shell, *words):
    text = shell("test", *words, status=1).stdout
    assert text.endswith("0 passed, 1 failed\n")
    return text


def test_folders_are_searched_and_a_failure_stops_nothing(shell):
    write_echo(shell, "suite/a", expected=VALUES + 1)
    (write_echo(shell, "suite/b") / "model.onnx").write_bytes(b"")
    write_echo(shell, "suite/deeper/c")
    write_echo(shell, "single")
    (shell.folder / "suite/index.tsv").write_text("not a case")

    lines = shell("test", "suite", "single", status=1).stdout.splitlines()

    assert [line.split(":")[0] for line in lines] == [
        "FAIL suite/a",
        "FAIL suite/b",
        "ok   suite/deeper/c",
        "ok   single",
        "2 passed, 2 failed",
    ]


def test_a_mismatch_gives_the_count_and_the_worst_element(shell):
    expected = VALUES + np.array([[0, 0.5, 0], [0, 0, 2]], np.float32)
    message = 'output "x": 2 of 6 elements differ; the worst, at [1, 2], is 5 but should be 7'
    assert message in failure_of(shell, write_echo(shell, "case", expected=expected))


@pytest.mark.parametrize(
    ("expected", "cause"),
    [
        (VALUES.reshape(3, 2), "shape is [2, 3] but should be [3, 2]"),
        (VALUES[None], "shape is [2, 3] but should be [1, 2, 3]"),
        (VALUES.astype(np.float64), "float64"),
    ],
)
def test_shape_and_dtype_must_match(shell, expected, cause):
    assert cause in failure_of(shell, write_echo(shell, "case", expected=expected, atol=100))


@pytest.mark.parametrize(
    ("given", "expected", "passes"),
    [
        (np.nan, np.nan, True),
        (np.inf, np.inf, True),
        (111.0, 100.0, True),
        (111.5, 100.0, False),
        (88.5, 100.0, False),
        (np.nan, 1.0, False),
        (1.0, np.nan, False),
        (1e300, np.inf, False),
        (-np.inf, np.inf, False),
        (2**62 + 1, 2**62, False),
        (True, False, False),
    ],
)
def test_only_finite_floats_get_the_tolerance(shell, given, expected, passes):
    case = write_echo(shell, "case", np.array(given), np.array(expected), rtol=0.1, atol=1)
    shell("test", case, status=0 if passes else 1)


@pytest.mark.parametrize(("factor", "status"), [(1.0009, 0), (1.0011, 1)])
def test_the_default_tolerance_is_onnx_s(shell, factor, status):
    case = write_echo(shell, "case", expected=VALUES * np.float32(factor))
    (case / "data.json").unlink()
    shell("test", case, status=status)


def test_tolerances_are_read_as_windows_saves_them(shell):
    case = write_echo(shell, "case", expected=VALUES + 1)
    (case / "data.json").write_bytes(b'\xef\xbb\xbf{\r\n "atol": 1.5E0, "url": null\r\n}\r\n')
    assert shell("test", case).stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize("text", ["", "{rtol: 1}", '{"rtol": "1"}', '{"atol": -1}', "[]", "{} {}"])
def test_unclear_tolerances_fail(shell, text):
    case = write_echo(shell, "case")
    (case / "data.json").write_text(text)
    assert "data.json" in failure_of(shell, case)


def test_every_data_set_is_checked(shell):
    case = write_echo(shell, "case")
    wrong = write_echo(shell, "other", expected=VALUES + 1)
    shutil.move(wrong / "test_data_set_0", case / "test_data_set_7")
    assert "test_data_set_7" in failure_of(shell, case)


@pytest.mark.parametrize(
    "part", ["model.onnx", "test_data_set_0/input_0.pb", "test_data_set_0/output_0.pb"]
)
def test_a_missing_file_fails(shell, part):
    (write_echo(shell, "suite/case") / part).unlink()
    assert part in failure_of(shell, "suite")


@pytest.mark.parametrize("role", ["input", "output"])
def test_a_spare_file_fails(shell, role):
    data = write_echo(shell, "case") / "test_data_set_0"
    shutil.copy(data / f"{role}_0.pb", data / f"{role}_1.pb")
    assert f"{role}_1.pb" in failure_of(shell, "case")


def test_finding_nothing_to_check_fails(shell):
    (shell.folder / "empty").mkdir()
    shutil.rmtree(write_echo(shell, "bare") / "test_data_set_0")

    assert "no case was found" in failure_of(shell, "empty")
    assert "No such file" in failure_of(shell, "absent")
    assert "no test_data_set_N" in failure_of(shell, "bare")


def test_inputs_keep_their_numbers_when_an_earlier_one_is_pinned(shell, check):
    g = Graph()
    g.output(g.Sub(g.input(np.float32(3), name="first"), g.input(VALUES)))
    case = check.write(g)

    shell("test", case, "--pin", "first=3")
    assert "differ" in failure_of(shell, case, "--pin", "first=4")


def test_verify_compares_inner_values(shell, check):
    g = Graph()
    inner = g.Softmax(g.input(g.random(4, 4)))
    g.output(g.MatMul(inner, inner))

    text = shell("test", check.write(g), "--verify").stdout
    assert int(re.search(r"values compared: (\d+)", text)[1]) >= 2


def test_verify_names_the_first_value_that_differs(shell, check):
    """Folding a scale into the weights rounds differently, which a tolerance of zero exposes."""
    g = Graph()
    convolved = g.Conv(g.input(g.random(1, 8, 20)), g.random(8, 8, 3))
    scaled = g.Mul(convolved, g.random(1, 8, 1))
    g.output(scaled, g.Softmax(scaled))

    shell("test", check.write(g), "--verify")
    text = failure_of(shell, check.write(g, rtol=0, atol=0), "--verify")
    assert f'"{scaled}" is the first value that the optimizer changes' in text

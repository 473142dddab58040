"""What scripts and cards that were written for an earlier release get from the command."""

import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

RELEASES = {
    path.parent: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("v*/command.toml"))
}
CASES = [
    pytest.param(folder, case, id=case["line"])
    for folder, release in RELEASES.items()
    for case in release["cases"]
]
KINDS = {"<number>": int | float, "<text>": str, "<list>": list, "<object>": dict}


def assert_holds(actual, expected):
    """Objects may have gained keys, and a list that ends with "..." may go on."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value)
    elif isinstance(expected, list):
        if expected[-1:] == ["..."]:
            actual, expected = actual[: len(expected) - 1], expected[:-1]
        for actual_item, item in zip(actual, expected, strict=True):
            assert_holds(actual_item, item)
    elif expected in KINDS:
        assert isinstance(actual, KINDS[expected])
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, abs=1e-6)
    else:
        assert (type(actual), actual) == (type(expected), expected)


def read_arrays(path):
    if path.suffix == ".npz":
        with np.load(path) as archive:
            return dict(archive)
    if path.suffix == ".png":
        return {"pixels": np.asarray(Image.open(path))}
    if path.suffix == ".wav":
        samples, rate = soundfile.read(path, dtype="int16")
        return {"samples": samples, "rate": np.array(rate)}
    return {"array": np.load(path)}


def assert_same_arrays(saved, stored):
    actual, expected = read_arrays(saved), read_arrays(stored)
    assert list(actual) == list(expected)
    for name in expected:
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-6, strict=True)


@pytest.mark.parametrize(("release", "case"), CASES)
def test_a_command_line_does_what_it_did(shell, release, case):
    shutil.copytree(release / "files", shell.folder, dirs_exist_ok=True)
    printed = shell.folder / "printed"
    with open(shell.folder / case.get("stdin", "/dev/null")) as stdin, open(printed, "w") as stdout:
        words = shlex.split(case["line"])
        shell(*words, status=case.get("status", 0), stdin=stdin, stdout=stdout)

    checks = {
        "prints": lambda text: assert_holds(printed.read_text(), text),
        "ends_with": lambda line: assert_holds(printed.read_text().splitlines()[-1], line),
        "starts_with": lambda text: assert_holds(printed.read_text()[: len(text)], text),
        "floats": lambda numbers: assert_holds(np.fromfile(printed, "f4").tolist(), numbers),
        "json": lambda text: assert_holds(json.loads(printed.read_text()), json.loads(text)),
        "json_lines": lambda text: assert_holds(
            [json.loads(line) for line in printed.read_text().splitlines()],
            [json.loads(line) for line in text.splitlines()],
        ),
        "trace": lambda text: assert_holds(
            json.loads((shell.folder / "trace.json").read_text()), json.loads(text)
        ),
        "saves": lambda pair: assert_same_arrays(*(shell.folder / name for name in pair)),
    }
    for key in case.keys() - {"line", "stdin", "status"}:
        checks[key](case[key])


def test_the_commands_and_their_flags_are_those_that_are_listed(shell):
    listed = {}
    for release in RELEASES.values():
        for command, flags in release["flags"].items():
            listed.setdefault(command, set()).update(flags.split())
    shared = listed.pop("shared")

    assert set(re.findall(r"^  (\w+)", shell("--help").stdout, re.M)) == set(listed)
    for command, flags in listed.items():
        options = shell(command, "--help").stdout.split("Options:")[1]
        forms = re.findall(r"^ +(?:(-\w), )?(--[a-z-]+)", options, re.M)
        assert {form for pair in forms for form in pair if form} == flags | shared, command


def test_every_listed_flag_has_a_case():
    used = {word.split("=")[0] for case in CASES for word in case.id.split()}
    for release in RELEASES.values():
        assert set(" ".join(release["flags"].values()).split()) - used == set()

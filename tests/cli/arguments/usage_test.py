"""Help, the version, and the exit statuses that scripts rely on."""

import re
from pathlib import Path

import pytest

COMMANDS = ["run", "stream", "generate", "embed", "transcribe", "info", "test", "bench"]
COMMANDS += ["compile", "ops", "devices"]
SHARED_FLAGS = ["--threads", "--dim", "--pin", "--no-optimize", "--isa", "--gemm", "--memory-limit"]


def test_the_overview_lists_every_command(shell):
    assert re.findall(r"^  (\w+)", shell("--help").stdout, re.MULTILINE) == COMMANDS


def test_the_version_is_printed(shell):
    assert re.fullmatch(r"runnel \d+\.\d+\.\d+\n", shell("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(shell, command):
    text = shell(command, "--help").stdout

    assert text.startswith(f"Usage: runnel {command} ")
    assert all(flag in text for flag in SHARED_FLAGS)
    assert shell("help", command).stdout == text


@pytest.mark.parametrize("page", ["runnel.1", "cli.md"])
def test_the_manuals_have_every_flag_and_no_other(shell, page):
    helps = "".join(shell(command, "--help").stdout for command in COMMANDS)
    manual = (Path(__file__).parents[3] / "docs" / page).read_text().replace("\\-", "-")

    flag = r"--[a-z][a-z-]+"
    assert set(re.findall(flag, manual)) - {"--version"} == set(re.findall(flag, helps))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "no command"),
        ("walk", 'no command "walk"'),
        ("strem", 'did you mean "stream"?'),
        ("run m.onnx --thraeds=2", 'did you mean "--threads"?'),
        ("run m.onnx --no-opt", 'did you mean "--no-optimize"?'),
        ("run m.onnx --no-optimise", 'did you mean "--no-optimize"?'),
        ("run m.onnx --threshold 0.3", "--threshold needs --segments from a card"),
        ("run", "no MODEL"),
        ("test", "no DIR"),
        ("run m.onnx x.npy", "put -i before"),
        ("run m.onnx -i", "-i needs a value"),
        ("run m.onnx --dot", 'no option "--dot"'),
        ("run m.onnx -z", 'no option "-z"'),
        ("info m.onnx --threads two", '"two" is not a whole number'),
        ("info m.onnx --threads=-1", "from 1 to 256"),
        ("info m.onnx --dim batch", "SYMBOL=N"),
        ("info m.onnx --dim batch=1.5", '"1.5" is not a whole number'),
        ("info m.onnx --pin sr", "NAME=VALUE"),
        ("info m.onnx --isa sse", "scalar, avx2"),
        ("info m.onnx --gemm mkl", "blas"),
        ("info m.onnx --dot --json", "do not go together"),
        ("stream m.onnx -i x.npy", "no --axis"),
        ("stream m.onnx --axis t --chunk 0", 'nor "random"'),
        ("stream m.onnx --axis t --state h", "OUTPUT=INPUT"),
        ("stream m.onnx --axis t --window x=some", 'nor "all"'),
        ("stream m.onnx --axis t --remainder 2/2", "from 0 to 1"),
        ("stream m.onnx --axis t --rate 160", "INPUT=N"),
        ("stream m.onnx --axis t --pcm s16le", "u8, s16"),
        ("stream m.onnx --axis t --raw -o out.npz", "do not go together"),
        ("test cases --chunk 7", "--chunk needs --axis"),
        ("bench m.onnx --axis t --profile", "do not go together"),
        ("bench m.onnx --seconds nan", "not a positive number"),
    ],
)
def test_wrong_usage_is_explained(shell, line, cause):
    result = shell(*line.split(), status=2)

    assert result.stdout == ""
    assert cause in result.stderr
    assert "--help" in result.stderr


@pytest.mark.parametrize("command", ["run", "info", "bench"])
def test_a_missing_model_is_a_failure(shell, command):
    assert "-absent.onnx" in shell.error(command, "--", "-absent.onnx")


def test_a_failed_write_to_stdout_is_a_failure(shell):
    with open(shell.folder / shell.save_echo([1])) as read_only:
        assert "standard output" in shell.error("info", "model.onnx", stdout=read_only)

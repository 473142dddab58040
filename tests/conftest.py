"""Fixtures that every Python test can use."""

import os
from pathlib import Path

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
pytest.register_assert_rewrite("oracle", "shell", "streams")

from oracle import Checker  # noqa: E402
from shell import Shell  # noqa: E402


@pytest.fixture(scope="session")
def runnel():
    """The path of the command under test."""
    build = os.environ.get("RUNNEL_BUILD", Path(__file__).parent.parent / "build")
    return Path(build).resolve() / "runnel"


@pytest.fixture
def check(runnel, tmp_path):
    return Checker(runnel, tmp_path)


@pytest.fixture
def shell(runnel, tmp_path):
    return Shell(runnel, tmp_path)

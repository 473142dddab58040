"""Fixtures that every Python test can use."""

import os

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
pytest.register_assert_rewrite("compiled", "compiled_targets", "oracle", "shell", "streams")

from build_folder import BUILD, IS_SANITIZED  # noqa: E402
from oracle import Checker  # noqa: E402
from shell import Shell  # noqa: E402

os.environ["RUNNEL_LIBRARY_DIR"] = str(BUILD)

# These folders have commands in ./dev, and Python cannot load a sanitized library.
collect_ignore = ["clients", "cluster", "jobs", "packages", "ports/windows", "small"]
collect_ignore += ["devices", "python"] if IS_SANITIZED else []


@pytest.fixture(scope="session")
def runnel():
    """The path of the command under test."""
    return BUILD / "runnel"


@pytest.fixture
def check(runnel, tmp_path):
    checker = Checker(runnel, tmp_path)
    yield checker
    checker.finish()


@pytest.fixture
def shell(runnel, tmp_path):
    return Shell(runnel, tmp_path)

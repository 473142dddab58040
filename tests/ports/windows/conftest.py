"""Runs programs under Wine. `./dev port windows` builds and installs what these tests use."""

import shlex

import pytest
from build_folder import BUILD


@pytest.fixture(scope="session")
def installed():
    return BUILD / "installed"


@pytest.fixture(scope="session")
def runnel(installed, tmp_path_factory):
    """A script that starts runnel.exe, so that the usual fixtures serve."""
    script = tmp_path_factory.mktemp("wine") / "runnel"
    script.write_text(f'#!/bin/sh\nexec wine {shlex.quote(f"{installed}/bin/runnel.exe")} "$@"\n')
    script.chmod(0o755)
    return script

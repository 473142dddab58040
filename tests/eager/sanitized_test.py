"""A sanitized library loads only into a process that starts with the sanitizer's runtime."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_this_folder_passes_under_the_sanitizer(missing_sanitizer):
    if not missing_sanitizer:
        pytest.skip("the other tests run in this process")

    # Python keeps memory until it ends, so leaks are left to the C tests.
    environment = {**os.environ, "LD_PRELOAD": missing_sanitizer, "ASAN_OPTIONS": "detect_leaks=0"}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qs",
        "-p",
        "no:cacheprovider",
        Path(__file__).parent,
    ]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stdout + result.stderr
    assert " passed, 2 skipped" in result.stdout

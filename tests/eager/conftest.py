"""The library under test, loaded into this process."""

import os
import re
import subprocess

import pytest
from library import Library


@pytest.fixture(scope="session")
def missing_sanitizer(runnel):
    """The sanitizer's runtime, if the library needs one that this process did not start with."""
    command = ["ldd", runnel.parent / "librunnel.so"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = re.search(r"=> (\S*lib[at]san\S*)", listing)
    return found[1] if found and found[1] not in os.environ.get("LD_PRELOAD", "") else None


@pytest.fixture
def open_library(runnel, missing_sanitizer):
    """Makes a Library, whose scope has the options that are named."""
    if missing_sanitizer:
        pytest.skip("sanitized_test.py runs this in a process that has the sanitizer")

    opened = []

    def open_one(**options):
        opened.append(Library(runnel.parent / "librunnel.so", **options))
        return opened[-1]

    yield open_one
    for library in opened:
        library.close()


@pytest.fixture
def rn(open_library):
    return open_library()

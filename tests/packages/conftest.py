"""A stranger's view of Runnel: a git repository of the working tree, and a home of their own."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from build_folder import ROOT
from pages import packaging_block


class Stranger:
    def __init__(self, folder):
        self.folder = folder
        self.url = f"file://{folder}/repository"

        hidden = ("RUNNEL_", "PYTHON", "LD_LIBRARY_PATH")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(hidden)},
            "CMAKE_BUILD_PARALLEL_LEVEL": str(len(os.sched_getaffinity(0))),
            # Most routes compile the same files, and with these ccache sees that they are the same.
            "CC": "cc",
            "CMAKE_C_COMPILER_LAUNCHER": "ccache",
            "CCACHE_BASEDIR": str(folder),
            "CCACHE_DIR": str(ROOT / ".cache/ccache"),
            "CMAKE_GENERATOR": "Ninja",
            "SKBUILD_BUILD_DIR": "build",
            "TMPDIR": str(folder),
        }

    def run(self, script, folder=None, **environment):
        """What a script prints, which must succeed."""
        result = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=folder or self.folder,
            env={**self.environment, **{name: str(value) for name, value in environment.items()}},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, f"{script}\n{result.stdout[-3000:]}{result.stderr[-3000:]}"
        return result.stdout

    @contextmanager
    def checkout(self):
        """A clone that is gone afterwards, so that nothing made from it can lean on it."""
        self.run(f"git clone -q {self.url} checkout")
        try:
            yield self.folder / "checkout"
        finally:
            shutil.rmtree(self.folder / "checkout")


@pytest.fixture(scope="session")
def stranger(tmp_path_factory):
    stranger = Stranger(tmp_path_factory.mktemp("stranger"))

    for name in stranger.run("git ls-files -z -co --exclude-standard", ROOT).split("\0"):
        if (ROOT / name).is_file():
            copy = stranger.folder / "repository" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy)

    commit = "git -c user.name=test -c user.email=test@example.org commit -qm Snapshot"
    stranger.run(f"git init -qb main && git add -A && {commit}", stranger.folder / "repository")
    return stranger


@pytest.fixture(scope="session")
def products(stranger):
    """A folder with the .deb, unpacked into deb/, and an installation that was moved to moved/."""
    with stranger.checkout() as checkout:
        stranger.run(packaging_block("build"), checkout)
        stranger.run(packaging_block("install"), checkout, HOME=stranger.folder)
        stranger.run(packaging_block("deb"), checkout)
        stranger.run("mv .local moved && mv checkout/build/*.deb . && dpkg -x runnel_*.deb deb")
    return stranger.folder

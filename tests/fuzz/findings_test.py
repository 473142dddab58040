"""Each input that a fuzzer once found a fault with now passes its target."""

import subprocess
from pathlib import Path

import pytest
from build_folder import BUILD, ROOT

FINDINGS = Path(__file__).parent / "findings"


@pytest.mark.parametrize("target", sorted(folder.name for folder in FINDINGS.iterdir()))
def test_past_findings_stay_mended(target):
    command = [BUILD / "tests" / f"fuzz_{target}", *sorted((FINDINGS / target).iterdir())]
    result = subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=600
    )
    assert result.returncode == 0, result.stderr

"""Runs the operator families' seeded tests, round after round, until enough cases are drawn."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

OPERATORS = Path(__file__).parent.parent / "ops"
NOT_FAMILIES = {"kernels", "model", "rewrites"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=20_000)
    count = parser.parse_args().count

    families = sorted(
        {test.parent for test in OPERATORS.glob("*/*.py") if test.parent.name not in NOT_FAMILIES}
    )
    failed_rounds = []

    with tempfile.NamedTemporaryFile("r") as tally:
        digests = set()
        for number in itertools.count():
            settings = {"RUNNEL_ROUND": str(number), "RUNNEL_TALLY": tally.name}
            command = [sys.executable, "-m", "pytest", "-q", "--numprocesses", "auto", *families]
            if subprocess.run(command, env=os.environ | settings, check=False).returncode != 0:
                failed_rounds.append(number)

            before = len(digests)
            digests.update(tally)
            print(f"{len(digests)} different cases after round {number}", flush=True)
            if len(digests) >= count or len(digests) == before:
                break

    if failed_rounds:
        sys.exit(f"Rounds {failed_rounds} failed; RUNNEL_ROUND=N pytest repeats one.")
    if len(digests) < count:
        sys.exit("The tests draw no more cases.")


if __name__ == "__main__":
    main()

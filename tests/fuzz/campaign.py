"""Runs each fuzz target until it has gone so many minutes without a finding."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from seeds import LARGEST_SEED, ROOT, gather

TARGETS = [
    "graph",
    "stream",
    "loader",
    "npy",
    "card",
    "folder",
    "tokenizer",
    "template",
    "table",
    "statistics",
    "vocabulary",
    "picture",
    "vision",
]
STORE = ROOT / ".cache/fuzz"

# The targets set limits on memory and time, so an input that passes these is a finding.
LIMITS = [f"-max_len={LARGEST_SEED}", "-timeout=20", "-rss_limit_mb=3072", "-malloc_limit_mb=512"]

# A picture within its own limits can take more.
OWN_LIMITS = {"picture": ["-malloc_limit_mb=2048"]}


def fuzz(target, minutes):
    """Returns whether it found nothing. The corpus stays, so that the next run goes on from it."""
    folder = STORE / target
    program = ROOT / "build-fuzz/tests" / f"fuzz_{target}"

    # With a corpus this large, libFuzzer's entropic schedule takes half of the time.
    options = [*LIMITS, *OWN_LIMITS.get(target, []), f"-artifact_prefix={folder}/", "-entropic=0"]
    corpus = folder / "corpus"

    with open(folder / "log", "w") as log:
        steps = [[f"-max_total_time={round(minutes * 60)}", corpus]]
        if not corpus.exists():
            corpus.mkdir()
            steps.insert(0, ["-merge=1", corpus, folder / "seeds"])
        for step in steps:
            result = subprocess.run([program, *options, *step], cwd=ROOT, stderr=log, check=False)

    text = (folder / "log").read_text(errors="replace")
    if result.returncode != 0:
        print(f"{target}: a finding, described in {folder / 'log'}", flush=True)
        return False

    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", text)[-1]
    print(f"{target}: no finding in {minutes:g} minutes, {runs} inputs, {edges} edges", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--minutes", type=float, default=20, help="for each target (default: 20)")
    arguments = parser.parse_args()

    targets = arguments.targets or TARGETS
    if unknown := set(targets) - set(TARGETS):
        parser.error(f"there is no target {', '.join(unknown)}")
    if not all((STORE / target / "seeds").exists() for target in targets):
        gather(STORE)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda target: fuzz(target, arguments.minutes), targets))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()

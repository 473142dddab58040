"""Runs ONNX's own test suite, and holds it to the list of exceptions.

Usage: python -m tests.conformance.suite RUNNEL [OPTION ...], where the options go to
`runnel test`. RUNNEL_EMULATOR may name a program that runs RUNNEL.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tests.conformance.cases import FOLDERS, suite_folder

EXCEPTIONS = Path(__file__).with_name("exceptions.txt")


def read_exceptions(path):
    """The cases that are known to fail. A line with # gives the reason for those under it."""
    lines = (line.strip() for line in path.read_text().splitlines())
    return {line for line in lines if line and not line.startswith("#")}


def run_cases(runnel, options, suite):
    """Each case's message, which is None if it passed. A crash leaves the later cases out."""
    emulator = os.environ.get("RUNNEL_EMULATOR", "").split()

    # With a fixed seed, no case whose reference is random can pass by chance.
    command = [*emulator, Path(runnel).resolve(), "test", "--seed", "0", *options, *FOLDERS]
    result = subprocess.run(command, cwd=suite, stdout=subprocess.PIPE, text=True, check=False)

    lines = re.findall(r"^(ok|FAIL) +([^:\s]+):? *(.*)$", result.stdout, re.MULTILINE)
    return {case: message if verdict == "FAIL" else None for verdict, case, message in lines}


def cause_of(message):
    """A message without what is particular to its case."""
    if "elements differ" in message:
        return "the results differ"
    message = re.sub(r"\S*model\.onnx: |test_data_set_\d+: ", "", message)
    return re.sub(r'"[^"]*"', "…", message)


def find_problems(cases, results, exceptions):
    """The cases that did not do as expected, by cause."""
    problems = defaultdict(list)
    for case in sorted(cases | exceptions):
        if case not in cases:
            problems["it is listed as an exception, but the suite has no such case"].append(case)
        elif case not in results:
            problems["it was not reached, because runnel stopped early"].append(case)
        elif case in exceptions and results[case] is None:
            problems["it passes, so take it off the list of exceptions"].append(case)
        elif case not in exceptions and results[case] is not None:
            problems[cause_of(results[case])].append(case)
    return problems


def list_cases(suite):
    return {
        str(model.parent.relative_to(suite))
        for folder in FOLDERS
        for model in (suite / folder).glob("*/model.onnx")
    }


def report(cases, results, exceptions):
    """Prints what was unexpected, and says whether all went well."""
    problems = find_problems(cases, results, exceptions)

    for cause, found in sorted(problems.items(), key=lambda problem: -len(problem[1])):
        print(f"{len(found)}: {cause}", *found, sep="\n    ")

    for folder in FOLDERS:
        own = [case for case in cases if case.startswith(f"{folder}/")]
        passed = sum(case in results and results[case] is None for case in own)
        print(f"{folder}: {passed} of {len(own)} passed")
    print(f"{sum(map(len, problems.values()))} unexpected results")
    return bool(cases) and not problems


def main(runnel, *options, suite=None, exceptions=EXCEPTIONS):
    suite = suite or suite_folder()
    results = run_cases(runnel, options, suite)
    return 0 if report(list_cases(suite), results, read_exceptions(exceptions)) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)

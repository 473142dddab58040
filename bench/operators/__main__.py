"""Checks and times models of one node in Runnel and in ONNX Runtime."""

import argparse
import sys

from bench.arguments import positive
from bench.contest import Effort
from bench.engines import BenchError
from bench.markdown import number, table, two_decimals
from bench.operators.cases import CASES
from bench.operators.race import race, sum_up

TURNS = 4


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench-operators", description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="only the cases whose names hold one of these")
    add("--threads", type=positive, default=1, metavar="N", help="(default: 1)")
    add("--rounds", type=positive, default=1, metavar="N", help="of fresh processes (default: 1)")
    add("--seconds", type=float, default=0.06, help="of runs in each process (default: 0.06)")
    arguments = parser.parse_intermixed_args()

    for word in arguments.words:
        if not any(word in name for name in CASES):
            parser.error(f'no case has "{word}" in its name; there are {", ".join(CASES)}')
    return arguments


def main() -> int:
    arguments = parse_arguments()
    effort = Effort(arguments.rounds, TURNS, arguments.seconds)
    names = [name for name in CASES if any(word in name for word in arguments.words or [""])]

    print(table(["Operator", "Runnel, ms", "ONNX Runtime, ms", "Ratio"], []))
    ratios, faults = {}, []
    for name in names:
        try:
            ours, theirs = race(CASES[name], arguments.threads, effort)
        except BenchError as error:
            faults.append(f"{name}: {error}")
            continue

        ratios[name] = theirs / ours
        cells = name, number(ours), number(theirs), two_decimals(ratios[name])
        print(f"| {' | '.join(cells)} |", flush=True)

    if ratios:
        print(f"\n{sum_up(ratios)}")
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

"""Checks Runnel's results on real models, then times it against ONNX Runtime."""

import argparse
import sys

from bench.engines import BenchError, Engine, Figures, check_runnel, find_engines
from bench.report import Report, Row, cpu_name
from bench.workloads import WORKLOADS, Workload


def parse_arguments() -> argparse.Namespace:
    by_name = {workload.name: workload for workload in WORKLOADS}
    defaults = [workload.name for workload in WORKLOADS if workload.default]

    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=defaults,
        metavar="NAME",
        help=f"all, or some of: {', '.join(by_name)} (default: {', '.join(defaults)})",
    )
    parser.add_argument(
        "--threads", type=int, action="append", metavar="N", help="may repeat (default: 1 and 2)"
    )
    parser.add_argument("--rounds", type=int, default=5, help="processes per time (default: 5)")
    parser.add_argument("--seconds", type=float, default=1.0, help="per process (default: 1)")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    arguments = parser.parse_args()

    names = list(by_name) if arguments.names == ["all"] else arguments.names
    for name in names:
        if name not in by_name:
            parser.error(f'there is no workload "{name}"; choose from {", ".join(by_name)}')
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    arguments.workloads = [by_name[name] for name in names]
    arguments.threads = arguments.threads or [1, 2]
    return arguments


def measure(
    engines: list[Engine], workload: Workload, threads: int, rounds: int, seconds: float
) -> Row:
    """The engines take turns in alternating order, so that drift affects them alike."""
    print(f"Timing {workload.name} with --threads {threads}", file=sys.stderr)

    figures: dict[str, list[Figures]] = {engine.name: [] for engine in engines}
    for number in range(rounds):
        for engine in reversed(engines) if number % 2 else engines:
            figures[engine.name].append(engine.time(workload, threads, seconds))
    return Row(workload.name, threads, figures)


def main() -> None:
    arguments = parse_arguments()
    engines = find_engines()

    for case in dict.fromkeys(workload.case for workload in arguments.workloads):
        case.prepare()
        for threads in arguments.threads:
            check_runnel(case, threads)
        print(f"Runnel matches unoptimized ONNX Runtime on {case.name}", file=sys.stderr)

    rows = [
        measure(engines, workload, threads, arguments.rounds, arguments.seconds)
        for workload in arguments.workloads
        for threads in arguments.threads
    ]

    report = Report(cpu_name(), {engine.name: engine.version for engine in engines}, rows)
    print(report.as_json() if arguments.json else report.as_markdown())


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))

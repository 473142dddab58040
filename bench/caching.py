"""Times file to first result from a warm cache, and weighs processes that share one model."""

import argparse
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import geometric_mean

from bench.arguments import positive
from bench.contest import Effort, Entrant, hold_contest
from bench.engines import ONNX_RUNTIME, RUNNEL, BenchError, Engine
from bench.markdown import number, table, two_decimals
from bench.subject import Subject
from bench.workloads import BY_NAME, ONE_NODE, SET_ASIDE, WORKLOADS, Workload, prepare_folder
from models.zoo.catalog import ZooError

CACHED = Engine("From the cache", "runnel_cached")
LONGEST_RUN_MS = 20
PROCESSES = 8
WEIGHED = ["minilm-16", "vit-b16", "distilgpt2-decode", "resnet50", "resnet18", "int4-decode"]
WEIGHED += ["mobilenetv2", "whisper-tiny-encoder"]
KIB_PER_MIB = 1024

# The cache knows a file without reading it only once it is this old.
SETTLING_SECONDS = 2.1


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench-cache", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="workloads of ./dev bench")
    add("--cases", type=Path, metavar="DIR", help="holds the cases that are not in the zoo")
    add("--part", choices=["start", "memory"], action="append", help="repeats (default: both)")
    add("--threads", type=positive, default=1, metavar="N", help="(default: 1)")
    add("--rounds", type=positive, default=5, metavar="N", help="of fresh processes (default: 5)")

    arguments = parser.parse_intermixed_args()
    for name in set(arguments.names) - set(BY_NAME):
        parser.error(f'there is no workload "{name}"; choose from {", ".join(BY_NAME)}')
    return arguments


def warm_up(workload: Workload, cases: Path | None, threads: int) -> tuple[Subject, float]:
    """Fills the cache. Also gives the milliseconds of a run."""
    folder = prepare_folder(workload, cases)
    changed = max(path.stat().st_ctime for path in folder.iterdir())
    time.sleep(max(changed + SETTLING_SECONDS - time.time(), 0))

    subject = Subject(folder, workload.data_set)
    with closing(subject.start(CACHED, threads)) as worker:
        return subject, min(worker.take_turn(0.1))


def time_start(subject: Subject, threads: int, rounds: int) -> list[float]:
    """Runnel's run, and then the first results: from the cache, without it, and the peer's."""
    entrants = [Entrant(engine, subject) for engine in (CACHED, RUNNEL, ONNX_RUNTIME)]
    outcomes = hold_contest(entrants, threads, Effort(rounds, turns=1, seconds=0.05))
    if failure := next((outcome.failure for outcome in outcomes if outcome.failure), None):
        raise BenchError(failure)
    return [outcomes[0].typical(), *(outcome.typical("first_result_ms") for outcome in outcomes)]


def report_starts(workloads: list[Workload], arguments: argparse.Namespace) -> None:
    headings = ["Workload", "Run, ms", CACHED.name, "Without it", ONNX_RUNTIME.name, "Ratio"]
    print(table([*headings, "If loading were free"], []))

    ratios, bounds = {}, []
    for workload in workloads:
        subject, run = warm_up(workload, arguments.cases, arguments.threads)
        if run >= LONGEST_RUN_MS:
            continue

        run, cached, _, peer = times = time_start(subject, arguments.threads, arguments.rounds)
        ratios[workload.name] = peer / cached
        bounds.append(peer / run)
        cells = [workload.name, *map(number, [*times, peer / cached, peer / run])]
        print(f"| {' | '.join(cells)} |", flush=True)

    set_aside = [ratio for name, ratio in ratios.items() if name in SET_ASIDE]
    for title, values in [
        ("Geometric mean", list(ratios.values())),
        ("Of those that are set aside", set_aside),
        ("If loading were free", bounds),
    ]:
        if values:
            print(f"\n{title}: {two_decimals(geometric_mean(values))} ({len(values)} workloads)")


def proportional_mib(subject: Subject, engine: Engine, processes: int, threads: int) -> float:
    """Of that many processes together, each of which has run the model."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(closing(subject.start(engine, threads))) for _ in range(processes)
        ]
        texts = [Path(f"/proc/{worker.pid}/smaps_rollup").read_text() for worker in workers]
    return sum(int(re.findall(r"Pss:\s*(\d+)", text)[0]) for text in texts) / KIB_PER_MIB


def report_memory(workloads: list[Workload], arguments: argparse.Namespace) -> None:
    """What the same processes take with a model of one node is Python's, and is taken off."""
    print()
    print(table(["Workload", "One, MiB", "Eight", "Ratio", "Eight without the cache"], []))

    setups = [(CACHED, 1), (CACHED, PROCESSES), (RUNNEL, PROCESSES)]
    idle, _ = warm_up(ONE_NODE, None, arguments.threads)
    floors = [proportional_mib(idle, *setup, arguments.threads) for setup in setups]

    for workload in workloads:
        subject, _ = warm_up(workload, arguments.cases, arguments.threads)
        one, eight, plain = (
            proportional_mib(subject, *setup, arguments.threads) - floor
            for setup, floor in zip(setups, floors, strict=True)
        )
        cells = workload.name, number(one), number(eight), two_decimals(eight / one), number(plain)
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    arguments = parse_arguments()
    named = [BY_NAME[name] for name in arguments.names]
    wide = [each for each in WORKLOADS if each.in_means and (arguments.cases or not each.published)]
    parts = arguments.part or ["start", "memory"]

    with tempfile.TemporaryDirectory() as folder:
        os.environ["RUNNEL_BENCH_CACHE"] = folder
        if "start" in parts:
            report_starts(named or wide, arguments)
        if "memory" in parts:
            report_memory(named or [BY_NAME[name] for name in WEIGHED], arguments)


if __name__ == "__main__":
    try:
        main()
    except (BenchError, ZooError, OSError) as error:
        sys.exit(str(error))

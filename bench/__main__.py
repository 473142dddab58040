"""Checks and times Runnel and its peers on real models. docs/benchmark.md has the method."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from bench.arguments import positive
from bench.contest import Effort
from bench.devices import compare_on_device
from bench.engines import PEERS, RUNNEL, BenchError
from bench.measure import PARTS, Plan, cpu_name
from bench.publish import write_docs
from bench.report import as_markdown
from bench.results import Results
from bench.workloads import BY_NAME, WORKLOADS, prepare_folder
from models.zoo.catalog import ZooError

FULL = Effort(rounds=3, turns=3, seconds=0.3)
QUICK = Effort(rounds=1, turns=4, seconds=0.3)
PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
PEER_KEYS = [peer.key for peer in PEERS]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"of {', '.join(BY_NAME)} (default: all)")
    add("--cases", type=Path, metavar="DIR", help="holds the cases that are not in the zoo")
    add("--peers", metavar="A,B", help=f"none, or some of {','.join(PEER_KEYS)} (default: all)")
    add("--threads", type=positive, action="append", metavar="N", help="repeats (default: 1, 2)")
    add("--part", choices=PARTS, action="append", help="repeats (default: all; with a NAME, times)")
    add("--quick", action="store_true", help="only medians, from one round against ONNX Runtime")
    add("--rounds", type=positive, metavar="N", help=f"of fresh processes (default: {FULL.rounds})")
    add("--seconds", type=float, help=f"of runs in each process (default: {FULL.seconds})")
    add("--device", nargs="?", const="opencl", help="time six models there instead, beside PyTorch")
    add("--json", type=Path, metavar="FILE", help="write every figure there")
    add("--from-json", type=Path, metavar="FILE", help="report those figures, and measure nothing")
    add("--write-docs", action="store_true", help="rewrite docs/performance.md and its chart")
    return parser


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_intermixed_args(words)

    peers = arguments.peers or ",".join(PEER_KEYS[:1] if arguments.quick else PEER_KEYS)
    arguments.peers = [] if peers == "none" else peers.split(",")
    for kind, chosen, known in (
        ("workload", arguments.names, BY_NAME),
        ("peer", arguments.peers, PEER_KEYS),
    ):
        for name in chosen:
            if name not in known:
                parser.error(f'there is no {kind} "{name}"; choose from {", ".join(known)}')

    if arguments.device and (arguments.json or arguments.from_json or arguments.write_docs):
        parser.error("--device only prints its table")
    if arguments.json and not arguments.json.parent.is_dir():
        parser.error(f"there is no folder {arguments.json.parent}")
    return arguments


def make_plan(arguments: argparse.Namespace) -> Plan:
    effort = QUICK if arguments.quick else FULL
    effort = replace(effort, rounds=arguments.rounds or effort.rounds)
    effort = replace(effort, seconds=arguments.seconds or effort.seconds)

    peers = [peer for peer in PEERS if peer.key in arguments.peers]
    return Plan([RUNNEL, *peers], sorted(set(arguments.threads or [1, 2])), effort)


def measure(arguments: argparse.Namespace) -> Results:
    plan = make_plan(arguments)
    results = Results(cpu_name(), {engine.name: engine.version for engine in plan.engines})

    workloads = [BY_NAME[name] for name in arguments.names]
    if not workloads:
        workloads = [each for each in WORKLOADS if arguments.cases or not each.published]
    folders = {workload: prepare_folder(workload, arguments.cases) for workload in workloads}

    for part in arguments.part or (["times"] if arguments.names or arguments.quick else PARTS):
        for workload, folder in folders.items():
            print(f"{part}: {workload.name}", file=sys.stderr)
            try:
                PARTS[part](workload, folder, plan, results)
            except BenchError as error:
                results.faults.append(f"{RUNNEL.name} failed on {workload.name} ({part}): {error}")
    return results


def main(words: list[str]) -> None:
    arguments = parse_arguments(words)
    if arguments.device:
        compare_on_device(
            arguments.device,
            arguments.names,
            max(arguments.threads or [os.cpu_count() or 1]),
            make_plan(arguments).effort,
        )
        return

    saved = arguments.from_json
    results = Results.from_json(saved.read_text()) if saved else measure(arguments)

    if arguments.json:
        arguments.json.write_text(results.to_json())
    print(as_markdown(results, is_brief=arguments.quick))

    if results.faults:
        raise BenchError("\n".join(results.faults))
    if arguments.write_docs:
        write_docs(results, PAGE)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (BenchError, ZooError, OSError) as error:
        sys.exit(str(error))

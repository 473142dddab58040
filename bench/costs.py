"""Measures what the engine itself costs, apart from its kernels. Run it through `./dev costs`."""

import argparse
import ctypes
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto

from bench.engines import RUNNEL, find_engines, output_of
from bench.large_graphs import SHAPE, STEPS, Builder, large_graph
from bench.workloads import MINILM, MINILM_DYNAMO, MINILM_TORCHSCRIPT, RESNET50, Workload
from models.zoo.case import Case
from models.zoo.reference import Arrays

SMALL_GRAPH, LARGE_GRAPH = 10_000, 100_000
MEMORY_RUNS = 10_000


def _print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _print_heading(*cells: str) -> None:
    print()
    _print_row(*cells)
    _print_row("---", *["---:"] * (len(cells) - 1))


def _report(*words: object) -> Any:
    return json.loads(output_of(RUNNEL, *map(str, words), "--json"))


def count_nodes(arguments: argparse.Namespace) -> None:
    cases = [MINILM, MINILM_TORCHSCRIPT, MINILM_DYNAMO, RESNET50]
    for case in cases:
        case.prepare()

    _print_heading("Model", "Nodes in the file", "Nodes that do work")
    for path in [case.model for case in cases] + arguments.model:
        report = _report("info", path)
        _print_row(path.parent.name, report["nodes"], report["optimized_nodes"])


def _make_one_node(path: Path) -> list[Arrays]:
    g = Builder()
    onnx.save(g.model(g.node("Relu", "x")), path)
    return [{"x": np.ones(SHAPE, np.float32)}]


def time_one_node(arguments: argparse.Namespace) -> None:
    """`runnel bench` calls the C API. Both times include one reading of the clock."""
    workload = Workload("one-node", Case("one-node", _make_one_node))
    workload.case.prepare()

    engines = find_engines()
    rounds = [
        [engine.time(workload, threads=1, seconds=0.5)["median_ms"] for engine in engines]
        for _ in range(arguments.rounds)
    ]
    times = [median(column) * 1e6 for column in zip(*rounds, strict=True)]

    _print_heading("One Relu of 64 elements", "ns per run", "Against Runnel")
    for engine, time in zip(engines, times, strict=True):
        _print_row(engine.name, f"{time:.0f}", f"{time / times[0]:.1f}")


def _resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def watch_memory(arguments: argparse.Namespace) -> None:
    """Nothing is reserved, so the first rows show the arena growing to the longest input."""
    MINILM.prepare()
    library = ctypes.CDLL(str(Path(RUNNEL).with_name("librunnel.so")))
    library.rn_last_error.restype = ctypes.c_char_p

    def call(function: str, *operands: object) -> None:
        if getattr(library, function)(*operands) != 0:
            sys.exit(library.rn_last_error().decode())

    model, session = ctypes.c_void_p(), ctypes.c_void_p()
    call("rn_model_load", bytes(MINILM.model), None, ctypes.byref(model))
    call("rn_session_create", model, ctypes.byref(session))
    call("rn_session_set_threads", session, 1)

    input_names = list(MINILM.inputs(0))
    ones = (ctypes.c_int64 * arguments.longest)(*[1] * arguments.longest)
    lengths = np.random.default_rng(0).integers(1, arguments.longest + 1, MEMORY_RUNS)

    _print_heading(f"MiniLM runs at 1 to {arguments.longest} tokens", "Resident KiB")
    for run, length in enumerate(lengths, 1):
        shape = (ctypes.c_int64 * 2)(1, length)
        for name in input_names:
            call("rn_session_bind", session, name.encode(), TensorProto.INT64, shape, 2, ones)
        call("rn_session_run", session)

        if run in (1, 100, 1000, MEMORY_RUNS // 2, MEMORY_RUNS):
            _print_row(run, _resident_kib())


def _time_start(kind: str, node_count: int, rounds: int) -> tuple[float, float]:
    """The fastest load, and the fastest first run, which plans and lays out memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(large_graph(kind, node_count), path)
        flags = ["--threads=1", "--seconds=0.01", "--dim=batch=1"]
        reports = [_report("bench", path, *flags) for _ in range(rounds)]
    return min(r["load_ms"] for r in reports), min(r["first_run_ms"] for r in reports)


def time_large_graphs(arguments: argparse.Namespace) -> None:
    sizes = [f"{SMALL_GRAPH:,} nodes", f"{LARGE_GRAPH:,} nodes", "Ratio"]
    _print_heading(
        "Graph", *[f"{step}, {size}" for step in ("Load", "First run") for size in sizes]
    )

    for kind in STEPS:
        times = [_time_start(kind, count, arguments.rounds) for count in (SMALL_GRAPH, LARGE_GRAPH)]
        cells = []
        for small, large in zip(*times, strict=True):
            cells += [f"{small:.1f} ms", f"{large:.1f} ms", f"{large / small:.1f}"]
        _print_row(kind, *cells)


MEASUREMENTS = {
    "nodes": count_nodes,
    "overhead": time_one_node,
    "memory": watch_memory,
    "scaling": time_large_graphs,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev costs", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"some of: {', '.join(MEASUREMENTS)} (default: all)",
    )
    parser.add_argument(
        "--model", type=Path, action="append", default=[], help="one more to count the nodes of"
    )
    parser.add_argument("--rounds", type=int, default=3, help="processes per time (default: 3)")
    parser.add_argument(
        "--longest", type=int, default=16, help="tokens in a MiniLM run (default: 16)"
    )
    arguments = parser.parse_args()

    if unknown := set(arguments.names) - set(MEASUREMENTS):
        parser.error(f"there is no measurement {', '.join(sorted(unknown))}")
    for name in arguments.names or MEASUREMENTS:
        MEASUREMENTS[name](arguments)


if __name__ == "__main__":
    main()

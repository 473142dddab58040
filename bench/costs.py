"""Measures what the engine itself costs, apart from its kernels. Run it through `./dev costs`."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import onnx

from bench.adapters.runnel import LIBRARY, bind, call, open_session
from bench.engines import BUILD, output_of, runnel_report
from bench.large_graphs import STEPS, large_graph
from bench.workloads import ONE_NODE, prepare_folder
from models.zoo.catalog import prepared_case

COUNTED_MODELS = ["minilm", "minilm-torchscript", "minilm-dynamo", "resnet50"]
SMALL_GRAPH, LARGE_GRAPH = 10_000, 100_000
MEMORY_RUNS = 10_000
DETECTOR = Path(__file__).parents[1] / "models/vad/vad.onnx"
SAMPLE_RATE = 16_000
STREAMED_MINUTES = 600


def _print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def _print_heading(*cells: str) -> None:
    print()
    _print_row(*cells)
    _print_row("---", *["---:"] * (len(cells) - 1))


def count_nodes(arguments: argparse.Namespace) -> None:
    paths = [prepared_case(name).model for name in COUNTED_MODELS] + arguments.model

    _print_heading("Model", "Nodes in the file", "Nodes that do work")
    for path in paths:
        report = runnel_report("info", path)
        _print_row(path.parent.name, report["nodes"], report["optimized_nodes"])


def time_one_node(arguments: argparse.Namespace) -> None:
    """`runnel bench` calls the C API. The time includes one reading of the clock."""
    model = prepare_folder(ONE_NODE, None) / "model.onnx"
    reports = [runnel_report("bench", model, "--threads=1") for _ in range(arguments.rounds)]

    _print_heading("Model", "ns per run")
    _print_row("One Relu of 64 elements", f"{median(r['median_ms'] for r in reports) * 1e6:.0f}")


def _resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def watch_memory(arguments: argparse.Namespace) -> None:
    """Nothing is reserved, so the first rows show the arena growing to the longest input."""
    minilm = prepared_case("minilm")
    _, session = open_session(minilm.model, threads=1)

    input_names = list(minilm.inputs(0))
    ones = np.ones((1, arguments.longest), np.int64)
    lengths = np.random.default_rng(0).integers(1, arguments.longest + 1, MEMORY_RUNS)

    _print_heading(f"MiniLM runs at 1 to {arguments.longest} tokens", "Resident KiB")
    for run, length in enumerate(lengths, 1):
        for name in input_names:
            bind(session, name, ones[:, :length])
        call(LIBRARY.rn_session_run, session)

        if run in (1, 100, 1000, MEMORY_RUNS // 2, MEMORY_RUNS):
            _print_row(run, _resident_kib())


def watch_stream(arguments: argparse.Namespace) -> None:
    """Pipes the same minute of noise through the bundled detector, over and over."""
    minute = np.random.default_rng(0).integers(-1000, 1000, 60 * SAMPLE_RATE, np.int16).tobytes()
    flags = ["--axis=samples", "--input=-", f"--pcm=s16:{SAMPLE_RATE}", "--raw"]
    command = [str(BUILD / "runnel"), "stream", str(DETECTOR), *flags]

    _print_heading("Minutes of streamed audio", "Peak resident KiB")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as stream:
        assert stream.stdin is not None
        for minutes in range(1, STREAMED_MINUTES + 1):
            stream.stdin.write(minute)
            if minutes in (1, STREAMED_MINUTES):
                status = Path(f"/proc/{stream.pid}/status").read_text()
                _print_row(minutes, *re.findall(r"VmHWM:\s*(\d+)", status))


def weigh_library(arguments: argparse.Namespace) -> None:
    with tempfile.NamedTemporaryFile() as stripped:
        output_of("strip", "-o", stripped.name, BUILD / "librunnel.so")
        size = os.path.getsize(stripped.name)

    _print_heading("Library", "MB after strip")
    _print_row("librunnel.so", f"{size / 1e6:.2f}")


def _time_start(kind: str, node_count: int, rounds: int) -> tuple[float, float]:
    """The fastest load, and the fastest first run, which plans and lays out memory."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        onnx.save(large_graph(kind, node_count), path)
        flags = ["--threads=1", "--seconds=0.01", "--dim=batch=1"]
        reports = [runnel_report("bench", path, *flags) for _ in range(rounds)]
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
    "stream": watch_stream,
    "size": weigh_library,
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

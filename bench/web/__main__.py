"""Times the npm package against ONNX Runtime Web, in Node and on one thread."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.engines import BenchError
from bench.markdown import number, table, two_decimals
from bench.workloads import BY_NAME, prepare_folder
from models.zoo.case import read_data_set

IN_THE_MEAN = [
    *["mobilenetv2", "resnet18", "yolo", "yunet"],
    *["minilm-128", "minilm-int8", "conv-gru", "dfn3-enc"],
]
TIMER = Path(__file__).with_name("time.mjs")
HEADINGS = ["Workload", "ONNX Runtime Web, ms", "SIMD128, ms", "Ratio", "Relaxed, ms", "Ratio"]


def write_tensors(case: Path, data_set: int, side: str, scratch: Path) -> list[dict[str, object]]:
    tensors: list[dict[str, object]] = []
    for index, (name, array) in enumerate(read_data_set(case, data_set, side).items()):
        path = scratch / f"{side}_{index}"
        path.write_bytes(array.tobytes())
        tensors.append({"name": name, "type": array.dtype.name, "dims": array.shape, "path": path})
    return tensors


def measure(name: str, arguments: argparse.Namespace) -> dict[str, float]:
    """Each engine's median milliseconds, in a process of their own."""
    workload = BY_NAME[name]
    case = prepare_folder(workload, arguments.cases)

    with tempfile.TemporaryDirectory() as scratch:
        job = {
            "runnel": arguments.package.resolve() / "src/index.js",
            "peer": arguments.peer.resolve(),
            "model": case / "model.onnx",
            "externalData": list(case.glob("model.onnx?*")),
            "inputs": write_tensors(case, workload.data_set, "input", Path(scratch)),
            "outputs": write_tensors(case, workload.data_set, "output", Path(scratch)),
            "tolerance": json.loads((case / "data.json").read_bytes())["atol"],
            "seconds": arguments.seconds,
        }
        command = [
            *os.environ.get("RUNNEL_NODE", "node").split(),
            str(TIMER),
            json.dumps(job, default=str),
        ]
        times: dict[str, float] = json.loads(subprocess.check_output(command))
    return times


def row(name: str, times: dict[str, float]) -> list[str]:
    cells = [f"`{name}`", number(times["peer"])]
    for simd in ("fixed", "relaxed"):
        cells += [number(times[simd]), two_decimals(times["peer"] / times[simd])]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-web", description=__doc__)
    parser.add_argument("peer", type=Path, help="onnxruntime-web's dist/ort.node.min.mjs")
    parser.add_argument("names", nargs="*", default=[*IN_THE_MEAN, "silero-vad"], metavar="NAME")
    parser.add_argument("--cases", type=Path, help="the published cases, as for ./dev bench")
    parser.add_argument("--package", type=Path, default=Path("build-wasm/web"))
    parser.add_argument("--seconds", type=float, default=3, help="for each workload")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in BY_NAME]:
        parser.error(f"{unknown[0]} is not among the workloads of docs/benchmark.md")

    results = {name: measure(name, arguments) for name in arguments.names}
    rows = [row(name, times) for name, times in results.items()]

    if counted := [times for name, times in results.items() if BY_NAME[name].in_means]:
        means = {key: statistics.geometric_mean(own[key] for own in counted) for key in counted[0]}
        rows.append([f"Geometric mean of {len(counted)}", *row("", means)[1:]])
    print(table(HEADINGS, rows))


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench-web: {error}")

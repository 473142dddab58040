"""Times models on a device, beside PyTorch and beside Runnel on the CPU."""

import importlib
import os

from bench.contest import Effort, Entrant, hold_contest
from bench.engines import RUNNEL, BenchError, Engine, runnel_report
from bench.markdown import number, table, two_decimals
from bench.subject import Subject
from bench.workloads import BY_NAME, prepare_folder

WORKLOADS = ["resnet50", "mobilenetv2", "vit-b16", "minilm-128", "whisper-tiny-encoder", "yolo"]

ON_DEVICE = Engine("Runnel on the device", "runnel_on_device")
PYTORCH = Engine("PyTorch", "torch")
ENGINES = [ON_DEVICE, PYTORCH, RUNNEL]
HEADINGS = ["Workload", "Regions", "Nodes on the CPU", "On the device, ms", PYTORCH.name]
HEADINGS += ["On the CPU", "PyTorch / device", "CPU / device"]


def compare_on_device(device: str, names: list[str], threads: int, effort: Effort) -> None:
    if others := set(names) - set(WORKLOADS):
        raise BenchError(f"--device times {', '.join(WORKLOADS)}, but not {', '.join(others)}")

    os.environ["RUNNEL_BENCH_DEVICE"] = device
    peer = importlib.import_module("bench.adapters.torch")
    rows, description = [], ""

    for workload in (BY_NAME[name] for name in names or WORKLOADS):
        folder = prepare_folder(workload, None)
        subject = Subject(folder, workload.data_set)
        placement = runnel_report("info", subject.model, "--device", device)["device"]
        description = placement["description"]

        # A worker has no time to wait for downloads, or for the driver's compiler.
        peer.build_network(folder.name)
        runnel_report("bench", subject.model, "-i", subject.inputs, "--runs=1", "--device", device)

        outcomes = hold_contest([Entrant(engine, subject) for engine in ENGINES], threads, effort)
        for engine, outcome in zip(ENGINES, outcomes, strict=True):
            if outcome.failure:
                raise BenchError(f"{engine.name} failed on {workload.name}: {outcome.failure}")

        own, *rivals = times = [outcome.typical() for outcome in outcomes]
        counts = [str(placement[key]) for key in ("regions", "cpu_nodes")]
        ratios = [two_decimals(rival / own) for rival in rivals]
        rows.append([workload.name, *counts, *map(number, times), *ratios])

    print(
        f"Runnel ran on {description}, and PyTorch {PYTORCH.version} on {peer.describe_device()}."
    )
    print(f"Work on the CPU had {threads} threads.\n\n{table(HEADINGS, rows)}")

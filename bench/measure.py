"""The parts of the benchmark: times against the peers, loading, scaling, and thread counts."""

import platform
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from bench.contest import Effort, Entrant, hold_contest
from bench.engines import (
    BUILD,
    ONNX_RUNTIME,
    ONNX_RUNTIME_EXACT,
    RUNNEL,
    RUNNEL_IN_FLOATS,
    RUNNEL_MAPPED,
    BenchError,
    Engine,
    output_of,
)
from bench.results import Results, Row, Scaling
from bench.subject import Subject
from bench.workloads import BY_NAME, Workload, prepare_folder

CHECKED_THREADS = (1, 3, 8, 16)


@dataclass(frozen=True)
class Plan:
    engines: list[Engine]
    threads: list[int]
    effort: Effort


def cpu_name() -> str:
    """AArch64 kernels give no model name, so there it is the architecture."""
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def measure_peak(threads: int) -> float:
    """In GFLOP/s, from that many processes at once, since they may share a core or its power."""
    with ThreadPoolExecutor(threads) as pool:
        return sum(map(float, pool.map(output_of, [BUILD / "bench" / "fma_peak"] * threads)))


def _list_entrants(workload: Workload, subject: Subject, plan: Plan) -> list[Entrant]:
    """A quantized network's other runs take turns with the rest, so that drift cancels out."""
    entrants = [Entrant(engine, subject) for engine in plan.engines]
    if workload.unsigned and ONNX_RUNTIME in plan.engines:
        entrants.append(Entrant(ONNX_RUNTIME_EXACT, subject))
    if workload.in_floats:
        folder = prepare_folder(BY_NAME[workload.in_floats], None)
        entrants.append(Entrant(RUNNEL_IN_FLOATS, Subject(folder, workload.data_set)))
    return entrants


def measure_times(workload: Workload, folder: Path, plan: Plan, results: Results) -> None:
    subject = Subject(folder, workload.data_set)
    entrants = _list_entrants(workload, subject, plan)
    flops = None

    for threads in plan.threads if workload.in_means else [1]:
        if threads not in results.peak_gflops:
            results.peak_gflops[threads] = measure_peak(threads)

        able = [entrant for entrant in entrants if entrant.engine.has_threads or threads == 1]
        by_name = {}
        for entrant, outcome in zip(able, hold_contest(able, threads, plan.effort), strict=True):
            if entrant.engine.is_runnel and outcome.failure:
                raise BenchError(outcome.failure)
            by_name[entrant.engine.name] = outcome

        flops = subject.count_flops() if flops is None else flops
        results.rows.append(Row(workload.name, threads, flops, by_name))


def measure_loading(workload: Workload, folder: Path, plan: Plan, results: Results) -> None:
    """Only the costs of starting count here, so each process is timed for a single run."""
    subject = Subject(folder, workload.data_set)
    engines = RUNNEL, RUNNEL_MAPPED
    threads = min(plan.threads)

    effort = replace(plan.effort, turns=1, seconds=0)
    read, mapped = hold_contest([Entrant(engine, subject) for engine in engines], threads, effort)
    if failure := read.failure or mapped.failure:
        raise BenchError(failure)

    outcomes = {RUNNEL.name: read, RUNNEL_MAPPED.name: mapped}
    results.loading.append(Row(workload.name, threads, 0, outcomes))


def measure_scaling(workload: Workload, folder: Path, plan: Plan, results: Results) -> None:
    if not workload.larger:
        return

    usual, larger = Subject(folder, 0), Subject(folder, 1)
    work = larger.count_flops() / usual.count_flops()

    for threads in plan.threads:
        entrants = [Entrant(RUNNEL, usual), Entrant(RUNNEL, larger)]
        short, long = hold_contest(entrants, threads, plan.effort)
        if failure := short.failure or long.failure:
            raise BenchError(failure)

        ratio = long.typical() / short.typical() / work
        results.scaling.append(Scaling(workload.name, threads, ratio))


def check_threads(workload: Workload, folder: Path, plan: Plan, results: Results) -> None:
    subject = Subject(folder, workload.data_set)

    distinct = set()
    for threads in CHECKED_THREADS:
        with closing(subject.start(RUNNEL, threads)) as worker:
            distinct.add(tuple(array.tobytes() for array in worker.outputs))

    results.same_bits[workload.name] = len(distinct) == 1
    if len(distinct) > 1:
        raise BenchError("the results depend on the number of threads")


PARTS = {
    "times": measure_times,
    "loading": measure_loading,
    "scaling": measure_scaling,
    "threads": check_threads,
}

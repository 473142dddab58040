"""The ratios and geometric means that the targets are about. Above 1, Runnel is ahead."""

from dataclasses import dataclass
from statistics import geometric_mean

from bench.engines import ONNX_RUNTIME, PEERS, RUNNEL
from bench.results import Results, Row
from bench.workloads import WORKLOADS

SCALING_LIMIT = 1.2

# Memory is counted in pages, and a ratio needs a divisor.
SMALLEST_FIGURE = {"memory_mib": 4 / 1024}


@dataclass(frozen=True)
class Mean:
    """`counted` of the `wanted` workloads had a ratio."""

    title: str
    threads: int
    target: float
    value: float
    counted: int
    wanted: int


def ratio(row: Row, key: str = "median_ms") -> float | None:
    """ONNX Runtime's figure over ours."""
    theirs, ours = row.figure(ONNX_RUNTIME.name, key), row.figure(RUNNEL.name, key)
    if theirs is None or ours is None:
        return None

    smallest = SMALLEST_FIGURE.get(key, 0)
    return max(theirs, smallest) / max(ours, smallest)


def ratio_to_fastest(results: Results, row: Row) -> float | None:
    """A peer that cannot use the threads competes with its time on one."""
    times = [row.figure(peer.name) for peer in PEERS]
    times += [
        alone.figure(peer.name)
        for alone in results.rows
        for peer in PEERS
        if (alone.workload, alone.threads) == (row.workload, 1) and not peer.has_threads
    ]

    fastest, ours = min(filter(None, times), default=None), row.figure(RUNNEL.name)
    return fastest / ours if fastest and ours else None


def find_means(results: Results) -> list[Mean]:
    means = []
    for threads in sorted({row.threads for row in results.rows}):
        wanted = {w.name for w in WORKLOADS if w.in_means and (threads == 1 or not w.one_thread)}
        rows = [row for row in results.rows if row.threads == threads and row.workload in wanted]

        for title, target, ratios in (
            ("Time", 1.35, [ratio(row) for row in rows]),
            ("Time, against the fastest peer", 1.15, [ratio_to_fastest(results, r) for r in rows]),
            ("File to first result", 3.0, [ratio(row, "first_result_ms") for row in rows]),
            ("Peak memory", 1.5, [ratio(row, "memory_mib") for row in rows]),
        ):
            if known := list(filter(None, ratios)):
                value = geometric_mean(known)
                means.append(Mean(title, threads, target, value, len(known), len(wanted)))
    return means

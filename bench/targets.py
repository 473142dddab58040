"""The ratios and geometric means that the targets are about. Above 1, Runnel is ahead."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

from bench.engines import ONNX_RUNTIME, PEERS, RUNNEL, Engine
from bench.results import Results, Row
from bench.workloads import SET_ASIDE, WIDE_SET

# The least that each workload's ratio should be, and a quantized network's gain over its floats.
WORKLOAD_TARGET = 1.0
QUANTIZED_TARGET = 1.5

# The least for each single operator, and for their mean.
OPERATOR_TARGET = 0.9
OPERATORS_MEAN_TARGET = 1.6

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


def ratio(row: Row, key: str = "median_ms", other: Engine = ONNX_RUNTIME) -> float | None:
    """The other's figure over ours."""
    theirs, ours = row.figure(other.name, key), row.figure(RUNNEL.name, key)
    if theirs is None or ours is None:
        return None

    smallest = SMALLEST_FIGURE.get(key, 0)
    return max(theirs, smallest) / max(ours, smallest)


def ratio_to_fastest(results: Results, row: Row) -> float | None:
    """None unless several peers ran. One that cannot use the threads has its time on one."""
    if not results.has_several_peers:
        return None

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
    to_fastest = partial(ratio_to_fastest, results)
    kinds: list[tuple[str, float, set[str], Callable[[Row], float | None]]] = [
        ("Time", 1.5, WIDE_SET, ratio),
        ("Time, set aside", 1.5, SET_ASIDE, ratio),
        ("Time, against the fastest peer", 1.3, WIDE_SET, to_fastest),
        ("Time, set aside, against the fastest peer", 1.3, SET_ASIDE, to_fastest),
        ("File to first result", 3.0, WIDE_SET, partial(ratio, key="first_result_ms")),
        ("Peak memory", 1.5, WIDE_SET, partial(ratio, key="memory_mib")),
    ]

    means = []
    for threads in sorted({row.threads for row in results.rows}):
        for title, target, wanted, find_ratio in kinds:
            rows = [r for r in results.rows if r.threads == threads and r.workload in wanted]
            if known := list(filter(None, map(find_ratio, rows))):
                value = geometric_mean(known)
                means.append(Mean(title, threads, target, value, len(known), len(wanted)))
    return means

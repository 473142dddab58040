"""All the results of a benchmark in Markdown, beside their targets."""

import textwrap

from bench.engines import ONNX_RUNTIME_EXACT, RUNNEL, RUNNEL_IN_FLOATS, RUNNEL_MAPPED
from bench.markdown import number, paragraph, table, two_decimals
from bench.measure import CHECKED_THREADS
from bench.results import Results, Row
from bench.targets import (
    QUANTIZED_TARGET,
    SCALING_LIMIT,
    WORKLOAD_TARGET,
    find_means,
    ratio,
    ratio_to_fastest,
)
from bench.workloads import BY_NAME, SET_ASIDE

LONGEST_REASON = 160


def _verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def against_target(value: float | None, target: float) -> str:
    return f"{target:g}: {_verdict(value >= target)}" if value else ""


def label(workload: str) -> str:
    return f"{workload} (set aside)" if workload in SET_ASIDE else workload


def _with_spread(row: Row, engine: str, key: str) -> str:
    outcome = row.outcomes.get(engine)
    if outcome is None:
        return "one thread only"
    if outcome.failure:
        return "cannot run"

    values, typical = outcome.values(key), outcome.typical(key)
    if len(values) == 1 or typical == 0:
        return number(typical)
    return f"{number(typical)} ±{(max(values) - min(values)) / 2 / typical:.0%}"


def _peak_share(results: Results, row: Row, engine: str) -> str:
    milliseconds = row.figure(engine)
    if not milliseconds or not row.flops:
        return ""
    return f"{row.flops / (milliseconds * 1e6) / results.peak_gflops[row.threads]:.0%}"


def describe_machine(results: Results) -> str:
    versions = ", ".join(f"{engine} {version}" for engine, version in results.versions.items())
    return f"{results.cpu}; {versions}."


def _means(results: Results) -> list[str]:
    rows = []
    for mean in find_means(results):
        is_whole = mean.counted == mean.wanted
        verdict = _verdict(mean.value >= mean.target) if is_whole else "incomplete"
        count = f"{mean.counted} of {mean.wanted}"
        target = f"{mean.target:g}: {verdict}"
        rows.append([mean.title, str(mean.threads), count, two_decimals(mean.value), target])

    return (
        [table(["Geometric mean", "Threads", "Workloads", "Ratio", "Target"], rows)] if rows else []
    )


def _times(results: Results) -> list[str]:
    rows = []
    for row in results.rows:
        value = ratio(row)
        verdict = against_target(value, WORKLOAD_TARGET)
        times = [_with_spread(row, engine, "median_ms") for engine in results.versions]
        ratios = [two_decimals(value), verdict, two_decimals(ratio_to_fastest(results, row))]
        rows.append([label(row.workload), str(row.threads), *times, *ratios])

    headings = ["Median, ms", "Threads", *results.versions, "Ratio", "Target", "To the fastest"]
    return [
        paragraph(
            "A ratio is ONNX Runtime's figure over Runnel's, unless it says otherwise. Each "
            "figure is the median of the rounds, and ± is half of their range."
        ),
        *_means(results),
        table(headings, rows),
    ]


def quantized_table(results: Results, has_targets: bool) -> list[str]:
    """Empty if no quantized network was timed."""
    headings = ["Quantized network", "Threads", "Ratio", "To its exact mode", "To our float run"]
    rows = []
    for row in results.rows:
        if gain := ratio(row, other=RUNNEL_IN_FLOATS):
            ratios = ratio(row), ratio(row, other=ONNX_RUNTIME_EXACT), gain
            verdict = [against_target(gain, QUANTIZED_TARGET)] * has_targets
            rows.append([row.workload, str(row.threads), *map(two_decimals, ratios), *verdict])

    explanation = paragraph(
        "With unsigned activations ONNX Runtime's default uses a multiply that can saturate, so "
        "its exact mode is shown too. The last ratio is Runnel's time on the network in floats "
        "over its time on the quantized one."
    )
    return [explanation, table(headings + ["Target"] * has_targets, rows)] if rows else []


def _failures(results: Results) -> list[str]:
    reasons = {
        (engine, row.workload): textwrap.shorten(outcome.failure, LONGEST_REASON).replace("`", "'")
        for row in results.rows
        for engine, outcome in row.outcomes.items()
        if outcome.failure
    }
    lines = [f"- {engine} on {name}: `{reason}`" for (engine, name), reason in reasons.items()]
    return ["\n".join(lines)] if lines else []


def _details(results: Results) -> list[str]:
    tables = []
    for title, key in (
        ("p99, ms", "p99_ms"),
        ("File to first result, ms", "first_result_ms"),
        ("Peak memory, MiB", "memory_mib"),
    ):
        rows = [
            [row.workload, str(row.threads)]
            + [_with_spread(row, engine, key) for engine in results.versions]
            + [two_decimals(ratio(row, key))]
            for row in results.rows
        ]
        tables.append(table([title, "Threads", *results.versions, "Ratio"], rows))

    rows = [
        [row.workload, str(row.threads), number(results.peak_gflops[row.threads])]
        + [_peak_share(results, row, engine) for engine in results.versions]
        for row in results.rows
    ]
    headings = ["Share of the FMA peak", "Threads", "Peak, GFLOP/s", *results.versions]
    return [*tables, table(headings, rows)]


def _loading(results: Results) -> str:
    rows = [
        [row.workload, str(row.threads)]
        + [
            _with_spread(row, engine.name, key)
            for key in ("first_result_ms", "memory_mib")
            for engine in (RUNNEL, RUNNEL_MAPPED)
        ]
        for row in results.loading
    ]
    headings = ["First result, ms", "With `map_files`", "Peak memory, MiB", "With `map_files`"]
    return table(["Reading or mapping the files", "Threads", *headings], rows)


def _scaling(results: Results) -> str:
    rows = [
        [
            f"{found.workload}, {BY_NAME[found.workload].larger}",
            str(found.threads),
            two_decimals(found.ratio),
            f"{SCALING_LIMIT:g}: {_verdict(found.ratio <= SCALING_LIMIT)}",
        ]
        for found in results.scaling
    ]
    return table(["Time per FLOP", "Threads", "Over the usual size's", "Limit"], rows)


def _same_bits(results: Results) -> str:
    counts = f"{', '.join(map(str, CHECKED_THREADS[:-1]))} and {CHECKED_THREADS[-1]}"
    same = f"{sum(results.same_bits.values())} of {len(results.same_bits)}"
    return f"{RUNNEL.name}'s results have the same bits at {counts} threads in {same} workloads."


def as_markdown(results: Results, is_brief: bool = False) -> str:
    """A brief report leaves out the figures other than the median, but for their means."""
    blocks = [paragraph(describe_machine(results))]
    if results.rows:
        blocks += _times(results) + quantized_table(results, has_targets=True) + _failures(results)
    if results.rows and not is_brief:
        blocks += _details(results)
    if results.loading:
        blocks.append(_loading(results))
    if results.scaling:
        blocks.append(_scaling(results))
    if results.same_bits:
        blocks.append(_same_bits(results))
    return "\n\n".join(blocks)

"""The few figures of a benchmark that the manual shows."""

from statistics import geometric_mean

from bench.engines import RUNNEL, RUNNEL_MAPPED
from bench.markdown import number, paragraph, table, two_decimals
from bench.report import describe_machine, label, quantized_table
from bench.results import Results, Row
from bench.targets import find_means, ratio, ratio_to_fastest
from bench.workloads import SET_ASIDE, WIDE_SET

# Ratios closer to 1 than this are within the noise of a shared machine.
LOSS = 0.95


def _thread_counts(results: Results) -> list[int]:
    return sorted({row.threads for row in results.rows})


def _threads(count: int) -> str:
    return f"{count} thread{'s' * (count > 1)}"


def _means(results: Results) -> list[str]:
    """A mean that lacks some of its workloads is left out."""
    values: dict[str, dict[int, float]] = {}
    for mean in find_means(results):
        if mean.counted == mean.wanted:
            values.setdefault(mean.title, {})[mean.threads] = mean.value

    counts = _thread_counts(results)
    rows = [[title, *(two_decimals(by.get(n)) for n in counts)] for title, by in values.items()]
    return [table(["Geometric mean of the ratios", *map(_threads, counts)], rows)] if rows else []


def _method(results: Results) -> str:
    peers = list(results.versions)[1:]
    if results.has_several_peers:
        rivals = f'"To the fastest" takes the best of {", ".join(peers)} in its place.'
    else:
        rivals = f"{peers[0]} was the only peer in this run." if peers else "This run had no peer."

    rounds = (
        "from one round" if results.rounds == 1 else f"the median of up to {results.rounds} rounds"
    )
    return paragraph(
        "A ratio is ONNX Runtime's figure over Runnel's, so above 1 Runnel is ahead. "
        f"{rivals} Each figure is {rounds}. The means are over {len(WIDE_SET)} workloads, "
        f"and leave out the steps of streams and `one-node`. {len(SET_ASIDE)} of the workloads are "
        "set aside: Runnel is not profiled or tuned on them."
    )


def _time_cells(results: Results, row: Row | None) -> list[str]:
    milliseconds = row.figure(RUNNEL.name) if row else None
    if row is None or milliseconds is None:
        return ["", "", ""]
    ratios = ratio(row), ratio_to_fastest(results, row)
    return [number(milliseconds), *map(two_decimals, ratios)]


def _times(results: Results) -> str:
    found = {(row.workload, row.threads): row for row in results.rows}
    columns = 3 if results.has_several_peers else 2

    headings = ["Workload"]
    cells = {row.workload: [label(row.workload)] for row in results.rows}
    for count in _thread_counts(results):
        headings += [f"{_threads(count)}, ms", "Ratio", "To the fastest"][:columns]
        for name, line in cells.items():
            line += _time_cells(results, found.get((name, count)))[:columns]
    return table(headings, list(cells.values()))


def _losses(results: Results) -> list[str]:
    lines = []
    for title, ratios in (
        ("is slower than ONNX Runtime", [ratio(r) for r in results.rows]),
        ("is slower than the fastest peer", [ratio_to_fastest(results, r) for r in results.rows]),
        ("gives its first result later", [ratio(r, "first_result_ms") for r in results.rows]),
        ("needs more memory", [ratio(r, "memory_mib") for r in results.rows]),
    ):
        worst: dict[str, float] = {}
        for row, value in zip(results.rows, ratios, strict=True):
            if value is not None and value < worst.get(row.workload, LOSS):
                worst[row.workload] = value
        if worst:
            listed = ", ".join(f"`{name}` ({value:.2f})" for name, value in worst.items())
            lines.append(paragraph(f"- Runnel {title} on {listed}.").replace("\n", "\n  "))

    return (
        [f"Each ratio below {LOSS}, at its worst thread count:", "\n".join(lines)] if lines else []
    )


def _mapping(results: Results) -> str:
    def saving(key: str) -> str:
        shares = {
            row.workload: mapped / read
            for row in results.loading
            if (read := row.figure(RUNNEL.name, key))
            and (mapped := row.figure(RUNNEL_MAPPED.name, key))
        }
        best = min(shares, key=lambda name: shares[name])
        mean = geometric_mean(shares.values())
        return f"{mean:.0%} in the geometric mean, and {shares[best]:.0%} on `{best}`"

    return paragraph(
        "These figures are with the files read, as by default. With `map_files`, the time to the "
        f"first result falls to {saving('first_result_ms')}. Peak memory falls to "
        f"{saving('memory_mib')}."
    )


def summarize(results: Results) -> str:
    blocks = [
        paragraph(describe_machine(results)),
        _method(results),
        *_means(results),
        _times(results),
        *quantized_table(results, has_targets=False),
        *_losses(results),
    ]
    if results.loading:
        blocks.append(_mapping(results))
    return "\n\n".join(blocks)

"""The few figures of a benchmark that the manual shows."""

from statistics import geometric_mean

from bench.engines import RUNNEL, RUNNEL_MAPPED
from bench.markdown import number, paragraph, table, two_decimals
from bench.report import describe_machine
from bench.results import Results, Row
from bench.targets import find_means, ratio, ratio_to_fastest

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


def _time_cells(results: Results, row: Row | None) -> list[str]:
    milliseconds = row.figure(RUNNEL.name) if row else None
    if row is None or milliseconds is None:
        return ["", "", ""]
    ratios = ratio(row), ratio_to_fastest(results, row)
    return [number(milliseconds), *map(two_decimals, ratios)]


def _times(results: Results) -> str:
    counts = _thread_counts(results)
    found = {(row.workload, row.threads): row for row in results.rows}

    headings = ["Workload"]
    for count in counts:
        headings += [f"{_threads(count)}, ms", "Ratio", "To the fastest"]

    rows = [
        [name, *(cell for n in counts for cell in _time_cells(results, found.get((name, n))))]
        for name in dict.fromkeys(row.workload for row in results.rows)
    ]
    return table(headings, rows)


def _losses(results: Results) -> list[str]:
    lines = []
    for title, ratios in (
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
        paragraph(
            "A ratio is ONNX Runtime's figure over Runnel's, so above 1 Runnel is ahead. \"To the "
            'fastest" takes the best of all the peers in place of ONNX Runtime.'
        ),
        *_means(results),
        _times(results),
        *_losses(results),
    ]
    if results.loading:
        blocks.append(_mapping(results))
    return "\n\n".join(blocks)

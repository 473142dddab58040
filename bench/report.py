"""The results of a benchmark, as a Markdown table or as JSON."""

import json
import platform
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Row:
    """One workload at one thread count. `rounds` has each engine's figures from every round."""

    workload: str
    threads: int
    rounds: dict[str, list[dict[str, float]]]

    def medians(self, engine: str) -> list[float]:
        return [figures["median_ms"] for figures in self.rounds[engine]]

    def time(self, engine: str) -> float:
        return median(self.medians(engine))


@dataclass(frozen=True)
class Report:
    """`versions` is by engine, with Runnel first."""

    cpu: str
    versions: dict[str, str]
    rows: list[Row]

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def as_markdown(self) -> str:
        ours, *peers = self.versions
        headings = ["Workload", "Threads"]
        headings += [f"{engine}, ms" for engine in self.versions]
        headings += [f"{peer} / {ours}" for peer in peers]
        table = [headings, ["---"] + ["---:"] * (len(headings) - 1)]

        for row in self.rows:
            times = [_time_with_range(row, engine) for engine in self.versions]
            ratios = [f"{row.time(peer) / row.time(ours):.2f}" for peer in peers]
            table.append([row.workload, str(row.threads), *times, *ratios])

        versions = ", ".join(f"{engine} {version}" for engine, version in self.versions.items())
        lines = [f"| {' | '.join(cells)} |" for cells in table]
        lines += [
            "",
            f"{self.cpu}; {versions}.",
            "Each time is the median of the rounds' medians, with their range in brackets.",
            f"A ratio above 1 means that {ours} is faster.",
        ]
        return "\n".join(lines)


def cpu_name() -> str:
    """AArch64 kernels give no model name, so there it is the architecture."""
    match = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def _time_with_range(row: Row, engine: str) -> str:
    medians = row.medians(engine)
    return f"{row.time(engine):.2f} ({min(medians):.2f} to {max(medians):.2f})"

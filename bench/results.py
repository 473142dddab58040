"""Everything that a benchmark measured, in the form that it has in JSON."""

import json
from dataclasses import asdict, dataclass, field
from statistics import median
from typing import Self

# From one process: median_ms, p99_ms, runs, first_result_ms and memory_mib.
Figures = dict[str, float]


@dataclass
class Outcome:
    """How one engine did: figures for each round, or else why there are none."""

    rounds: list[Figures] = field(default_factory=list)
    failure: str | None = None
    static_shapes: bool = False

    def values(self, key: str) -> list[float]:
        return [figures[key] for figures in self.rounds]

    def typical(self, key: str = "median_ms") -> float:
        return median(self.values(key))


@dataclass
class Row:
    """One workload at one thread count. An engine that cannot use the threads has no outcome."""

    workload: str
    threads: int
    flops: float
    outcomes: dict[str, Outcome]

    def figure(self, engine: str, key: str = "median_ms") -> float | None:
        outcome = self.outcomes.get(engine)
        return outcome.typical(key) if outcome and outcome.rounds else None


@dataclass
class Scaling:
    """Runnel's time per FLOP on a larger input, over that on the usual one."""

    workload: str
    threads: int
    ratio: float


@dataclass
class Results:
    cpu: str
    versions: dict[str, str]  # by engine, with Runnel first
    peak_gflops: dict[int, float] = field(default_factory=dict)  # by thread count
    rows: list[Row] = field(default_factory=list)
    loading: list[Row] = field(default_factory=list)  # Runnel alone, reading and mapping
    scaling: list[Scaling] = field(default_factory=list)
    same_bits: dict[str, bool] = field(default_factory=dict)  # by workload, at any thread count
    faults: list[str] = field(default_factory=list)  # where Runnel failed or was wrong

    @property
    def has_several_peers(self) -> bool:
        return len(self.versions) > 2

    @property
    def rounds(self) -> int:
        """The most that any engine had."""
        return max((len(o.rounds) for row in self.rows for o in row.outcomes.values()), default=0)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Self:
        results = json.loads(text)
        for table in "rows", "loading":
            for row in results[table]:
                row["outcomes"] = {name: Outcome(**each) for name, each in row["outcomes"].items()}
            results[table] = [Row(**row) for row in results[table]]

        results["scaling"] = [Scaling(**found) for found in results["scaling"]]
        results["peak_gflops"] = {int(key): peak for key, peak in results["peak_gflops"].items()}
        return cls(**results)

"""Times one node in both engines, and sums up the ratios."""

import tempfile
from pathlib import Path
from statistics import geometric_mean

from bench.contest import Effort, Entrant, hold_contest
from bench.engines import ONNX_RUNTIME, RUNNEL, BenchError
from bench.markdown import paragraph
from bench.operators.node import Node
from bench.report import against_target
from bench.subject import Subject
from bench.targets import OPERATOR_TARGET, OPERATORS_MEAN_TARGET

ENGINES = RUNNEL, ONNX_RUNTIME


def race(node: Node, threads: int, effort: Effort) -> tuple[float, float]:
    """Runnel's median time and ONNX Runtime's, in milliseconds."""
    with tempfile.TemporaryDirectory() as folder:
        node.write_case(Path(folder))
        subject = Subject(Path(folder), 0)
        outcomes = hold_contest([Entrant(engine, subject) for engine in ENGINES], threads, effort)

    for engine, outcome in zip(ENGINES, outcomes, strict=True):
        if outcome.failure:
            raise BenchError(f"{engine.name} failed: {outcome.failure}")
    return outcomes[0].typical(), outcomes[1].typical()


def sum_up(ratios: dict[str, float]) -> str:
    mean = geometric_mean(ratios.values())
    verdict = against_target(mean, OPERATORS_MEAN_TARGET)

    losses = sorted((value, name) for name, value in ratios.items() if value < OPERATOR_TARGET)
    listed = ", ".join(f"`{name}` ({value:.2f})" for value, name in losses)
    return paragraph(
        f"The geometric mean of {len(ratios)} ratios is {mean:.2f} ({verdict}). "
        f"Below {OPERATOR_TARGET}: {f'{len(losses)}, namely {listed}' if losses else 'none'}."
    )

"""Times several processes in short turns, so that a machine's drift affects them alike."""

import math
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bench.engines import ONNX_RUNTIME, RUNNEL, BenchError, Engine, Worker
from bench.results import Figures, Outcome

# A peer that takes this many times as long as both engines of the main ratio gets no more rounds.
HOPELESS_RATIO = 3

# A process whose runs are longer than its turns takes only this many.
FEWEST_TURNS = 2


@dataclass(frozen=True)
class Effort:
    """Each round has fresh processes, and in it each takes `turns` that add up to `seconds`."""

    rounds: int
    turns: int
    seconds: float


class Work(Protocol):
    def start(self, engine: Engine, threads: int, static: bool = False) -> Worker:
        """A fresh process that has given the right results."""


@dataclass(frozen=True)
class Entrant:
    engine: Engine
    subject: Work


Player = tuple[Entrant, Outcome]


def _start(entrant: Entrant, threads: int, outcome: Outcome) -> Worker:
    """A peer that fails with static shapes gets a second chance with the file's own."""
    try:
        return entrant.subject.start(entrant.engine, threads, outcome.static_shapes)
    except BenchError as error:
        if outcome.rounds or not outcome.static_shapes:
            raise

        outcome.static_shapes = False
        with suppress(BenchError):
            return entrant.subject.start(entrant.engine, threads)
        raise error


def _figures(worker: Worker, times: list[float]) -> Figures:
    median, p99 = np.quantile(times, [0.5, 0.99]).tolist()
    return {"median_ms": median, "p99_ms": p99, "runs": len(times), **worker.costs}


def _fail(outcome: Outcome, error: BenchError) -> None:
    outcome.rounds.clear()
    outcome.failure = str(error)


def _has_had_enough(times: list[float], effort: Effort) -> bool:
    return len(times) >= FEWEST_TURNS and min(times) > effort.seconds * 1000


def _play_round(players: list[Player], threads: int, effort: Effort) -> None:
    with ExitStack() as stack:
        running: list[tuple[Worker, Outcome, list[float]]] = []
        for entrant, outcome in players:
            try:
                worker = stack.enter_context(closing(_start(entrant, threads, outcome)))
                running.append((worker, outcome, []))
            except BenchError as error:
                _fail(outcome, error)

        for worker, outcome, times in running * effort.turns:
            try:
                if outcome.failure is None and not _has_had_enough(times, effort):
                    times += worker.take_turn(effort.seconds / effort.turns)
            except BenchError as error:
                _fail(outcome, error)

        for worker, outcome, times in running:
            if outcome.failure is None:
                outcome.rounds.append(_figures(worker, times))


def _still_competing(players: list[Player]) -> list[Player]:
    able = [(entrant, outcome) for entrant, outcome in players if not outcome.failure]
    main = [o.typical() for entrant, o in able if entrant.engine in (RUNNEL, ONNX_RUNTIME)]
    limit = HOPELESS_RATIO * max(main, default=math.inf)
    return [(entrant, outcome) for entrant, outcome in able if outcome.typical() <= limit]


def hold_contest(entrants: list[Entrant], threads: int, effort: Effort) -> list[Outcome]:
    """One outcome for each entrant. Their order alternates from round to round."""
    outcomes = [Outcome(static_shapes=entrant.engine.wants_static_shapes) for entrant in entrants]

    players = list(zip(entrants, outcomes, strict=True))
    for _ in range(effort.rounds):
        _play_round(players, threads, effort)
        players = _still_competing(players)[::-1]
    return outcomes

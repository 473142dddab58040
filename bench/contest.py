"""Times several processes in short turns, so that a machine's drift affects them alike."""

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

import numpy as np

from bench.engines import BenchError, Engine, Worker
from bench.results import Figures, Outcome
from bench.subject import Subject


@dataclass(frozen=True)
class Effort:
    """Each round has fresh processes, and in it each takes `turns` that add up to `seconds`."""

    rounds: int
    turns: int
    seconds: float


@dataclass(frozen=True)
class Entrant:
    engine: Engine
    subject: Subject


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


def _play_round(players: list[tuple[Entrant, Outcome]], threads: int, effort: Effort) -> None:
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
                if outcome.failure is None:
                    times += worker.take_turn(effort.seconds / effort.turns)
            except BenchError as error:
                _fail(outcome, error)

        for worker, outcome, times in running:
            if outcome.failure is None:
                outcome.rounds.append(_figures(worker, times))


def hold_contest(entrants: list[Entrant], threads: int, effort: Effort) -> list[Outcome]:
    """One outcome for each entrant. Their order alternates from round to round."""
    outcomes = [Outcome(static_shapes=entrant.engine.wants_static_shapes) for entrant in entrants]

    for number in range(effort.rounds):
        players = [pair for pair in zip(entrants, outcomes, strict=True) if not pair[1].failure]
        _play_round(players[::-1] if number % 2 else players, threads, effort)
    return outcomes

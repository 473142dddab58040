"""The benchmark checks every engine's results before it times them, in processes of their own."""

import os
from contextlib import closing
from importlib import metadata
from pathlib import Path

import numpy as np
import onnx
import pytest
from build_folder import IS_SANITIZED
from graphs import Graph

from bench import engines, measure
from bench.contest import Effort, Entrant, hold_contest
from bench.engines import (
    ONNX_RUNTIME,
    ONNX_RUNTIME_EXACT,
    PEERS,
    RUNNEL,
    RUNNEL_MAPPED,
    BenchError,
    Engine,
)
from bench.operators.cases import CASES
from bench.operators.race import race, sum_up
from bench.results import Results
from bench.subject import Subject
from bench.worker import time_runs
from bench.workloads import BY_NAME, Workload, prepare_folder
from models.zoo.case import Case

BRIEFLY = Effort(rounds=2, turns=2, seconds=1e-9)
SIDE = 1024
WEIGHTS_MIB = 4


def make_product(path):
    g = Graph()
    weights = np.random.default_rng(0).normal(0, 0.03, (SIDE, SIDE)).astype(np.float32)
    g.output(g.MatMul(g.input(g.random(4, SIDE)), weights))
    onnx.save(g.model(), path)
    return [g.feeds]


@pytest.fixture
def folder(runnel, tmp_path, monkeypatch):
    if IS_SANITIZED:
        pytest.skip("Python cannot load a library that was built with sanitizers")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("RUNNEL_BUILD", str(runnel.parent))
    monkeypatch.setattr(engines, "BUILD", runnel.parent)
    monkeypatch.chdir(Path(__file__).parents[2])

    case = Case("product", make_product)
    case.prepare()
    return case.folder


def shift_reference(folder, share):
    path = folder / "test_data_set_0/output_0.pb"
    tensor = onnx.load_tensor(path)
    array = onnx.numpy_helper.to_array(tensor)
    shifted = array + share * np.abs(array).max()
    onnx.save_tensor(onnx.numpy_helper.from_array(shifted, tensor.name), path)


def contest(folder, *entrants):
    subject = Subject(folder, 0)
    return hold_contest([Entrant(engine, subject) for engine in entrants], 1, BRIEFLY)


@pytest.mark.parametrize(
    "engine", [RUNNEL, RUNNEL_MAPPED, ONNX_RUNTIME_EXACT, *PEERS], ids=lambda engine: engine.key
)
def test_an_engine_is_timed_in_every_turn_of_every_round(folder, engine):
    if engine in PEERS and not any(metadata.distributions(name=engine.key)):
        pytest.skip(f"{engine.name} is installed only for the benchmark")

    [outcome] = contest(folder, engine)
    assert (outcome.failure, outcome.values("runs")) == (None, [2, 2])
    assert outcome.static_shapes == engine.wants_static_shapes
    assert min(outcome.values("memory_mib")) >= WEIGHTS_MIB


def test_wrong_results_are_never_timed(folder):
    shift_reference(folder, 0.1)

    for outcome in contest(folder, RUNNEL, ONNX_RUNTIME):
        assert outcome.rounds == []
        assert "4096 of 4096" in outcome.failure


def test_only_a_peer_may_miss_the_tolerance_by_a_little(folder):
    shift_reference(folder, 0.005)

    ours, theirs = contest(folder, RUNNEL, ONNX_RUNTIME)
    assert "wrong results" in ours.failure
    assert theirs.failure is None


def test_a_peer_that_fails_does_not_stop_the_others(folder):
    absent, ours = contest(folder, Engine("Absent", "absent", wants_static_shapes=True), RUNNEL)
    assert "No module named" in absent.failure
    assert len(ours.rounds) == 2


def test_only_a_hopeless_third_engine_loses_its_later_rounds(monkeypatch):
    times = {RUNNEL: 1, ONNX_RUNTIME: 10, PEERS[1]: 29, PEERS[2]: 31}

    def play(players, threads, effort):
        for entrant, outcome in players:
            outcome.rounds.append({"median_ms": times[entrant.engine]})

    monkeypatch.setattr("bench.contest._play_round", play)
    outcomes = hold_contest([Entrant(engine, None) for engine in times], 1, BRIEFLY)
    assert [len(outcome.rounds) for outcome in outcomes] == [2, 2, 2, 1]


def test_a_process_is_stopped_between_its_turns(folder):
    with closing(Subject(folder, 0).start(RUNNEL, 2)) as worker:
        assert os.WIFSTOPPED(os.waitpid(worker._process.pid, os.WUNTRACED)[1])
        assert len(worker.take_turn(0)) == 1


def test_a_product_counts_two_operations_for_each_multiply_add(folder):
    assert Subject(folder, 0).count_flops() == 2 * 4 * SIDE * SIDE


def test_bits_that_change_with_the_threads_are_a_fault(folder, monkeypatch):
    results = Results("A CPU", {})
    measure.check_threads(Workload("product"), folder, None, results)
    assert results.same_bits == {"product": True}

    def start_unsteadily(subject, engine, threads, start=Subject.start):
        worker = start(subject, engine, threads)
        worker.outputs[0].view(np.uint32)[0, 0] ^= threads == 16
        return worker

    monkeypatch.setattr(Subject, "start", start_unsteadily)
    with pytest.raises(BenchError, match="depend on the number of threads"):
        measure.check_threads(Workload("product"), folder, None, results)
    assert results.same_bits == {"product": False}


def test_a_quantized_network_takes_turns_with_its_other_runs(folder, monkeypatch):
    monkeypatch.setattr(measure, "prepare_folder", lambda workload, cases: folder)
    workload = Workload("product", in_floats="yolo", unsigned=True)
    results = Results("A CPU", {}, peak_gflops={1: 1})
    plan = measure.Plan([RUNNEL, ONNX_RUNTIME], [1], Effort(1, 1, 0))
    measure.measure_times(workload, folder, plan, results)

    [row] = results.rows
    assert all(map(row.figure, ["ONNX Runtime", "ONNX Runtime, exact", "Runnel, in floats"]))


def test_a_single_operator_is_checked_and_timed_in_both_engines(folder, monkeypatch):
    assert min(race(CASES["softmax-of-2"], 1, Effort(1, 1, 0))) > 0

    monkeypatch.setattr("bench.operators.node.TOLERANCE", -1)
    with pytest.raises(BenchError, match="Runnel failed: wrong results"):
        race(CASES["softmax-of-2"], 1, Effort(1, 1, 0))


def test_the_operators_losses_are_listed_from_the_worst():
    text = " ".join(sum_up({"a": 0.5, "b": 8, "c": 0.25, "d": 1}).split())
    assert (
        "4 ratios is 1.00 (1.6: **missed**)" in text and "2, namely `c` (0.25), `a` (0.50)." in text
    )


def test_a_turn_leaves_out_its_first_run(monkeypatch):
    monkeypatch.setattr("bench.worker.perf_counter", iter([0, 5, 6, 8]).__next__)
    assert time_runs(lambda: None, 7) == [1000, 2000]


def test_a_published_model_must_be_given(tmp_path):
    with pytest.raises(BenchError, match="yunet needs --cases"):
        prepare_folder(BY_NAME["yunet"], None)
    with pytest.raises(BenchError, match=r"has no yunet/model\.onnx"):
        prepare_folder(BY_NAME["yunet"], tmp_path)

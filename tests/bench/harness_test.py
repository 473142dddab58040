"""The benchmark checks results before it times them, and reports ratios the right way up."""

from pathlib import Path

import onnx
import pytest
from graphs import Graph

from bench import engines
from bench.__main__ import measure
from bench.report import Report, Row
from bench.workloads import Workload
from models.zoo.case import Case


def make_product(path):
    g = Graph()
    g.output(g.MatMul(g.input(g.random(4, 8)), g.input(g.random(8, 2))))
    onnx.save(g.model(), path)
    return [g.feeds]


@pytest.fixture
def case(runnel, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(engines, "RUNNEL", str(runnel))
    monkeypatch.chdir(Path(__file__).parents[2])

    case = Case("product", make_product)
    case.prepare()
    return case


def test_every_engine_is_timed_in_every_round(case):
    row = measure(engines.find_engines(), Workload("product", case), 1, rounds=2, seconds=1e-9)

    runs = {name: [figures["runs"] for figures in rounds] for name, rounds in row.rounds.items()}
    assert runs == {"Runnel": [10, 10], "ONNX Runtime": [10, 10]}


def test_wrong_results_stop_the_benchmark(case):
    engines.check_runnel(case, threads=1)

    reference = case.folder / "test_data_set_0/output_0.pb"
    array = onnx.numpy_helper.to_array(onnx.load_tensor(reference))
    onnx.save_tensor(onnx.numpy_helper.from_array(array + 1), reference)

    with pytest.raises(engines.BenchError, match="8 of 8 elements differ"):
        engines.check_runnel(case, threads=1)


def test_an_interrupted_export_is_not_cached(case):
    def fail_halfway(path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Case("broken", fail_halfway).prepare()
    assert list(case.folder.parent.iterdir()) == [case.folder]


def test_the_ratio_is_the_peer_s_median_over_ours():
    rounds = {
        "Runnel": [{"median_ms": time} for time in (2, 1, 9)],
        "Peer": [{"median_ms": time} for time in (3, 3, 4)],
    }
    text = Report("A CPU", {"Runnel": "1", "Peer": "2"}, [Row("work", 2, rounds)]).as_markdown()

    assert "| work | 2 | 2.00 (1.00 to 9.00) | 3.00 (3.00 to 4.00) | 1.50 |" in text
    assert "A CPU; Runnel 1, Peer 2." in text

"""The benchmark's ratios are the right way up, and its verdicts and pages follow from them."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.engines import BenchError
from bench.publish import BEGIN, END, write_docs
from bench.report import as_markdown
from bench.results import Outcome, Results, Row, Scaling
from bench.summary import summarize
from bench.workloads import SET_ASIDE, WIDE_SET, WORKLOADS

VERSIONS = {"Runnel": "1", "ONNX Runtime": "2", "OpenVINO": "3", "tract": "4"}
KEYS = ["median_ms", "p99_ms", "first_result_ms", "memory_mib"]


def outcome(*times):
    return Outcome([dict.fromkeys(KEYS, time) for time in times])


def results_of(*rows):
    return Results("A CPU", VERSIONS, {1: 100.0, 2: 200.0}, list(rows))


@pytest.fixture
def results():
    ours, theirs, failed = outcome(2, 1, 3), outcome(3, 3, 3), Outcome(failure="no\nsuch `op`")
    shared = {"Runnel": ours, "ONNX Runtime": theirs, "OpenVINO": failed}
    return results_of(
        Row("resnet18", 1, 1e8, {**shared, "tract": outcome(1)}), Row("resnet18", 2, 1e8, shared)
    )


def test_a_row_has_spreads_ratios_and_the_peers_that_could_not_run(results):
    text = as_markdown(results)

    shared = "2.00 ±50% | 3.00 ±0% | cannot run"
    assert f"| resnet18 | 1 | {shared} | 1.00 | 1.50 | 1: met | 0.50 |" in text
    assert f"| resnet18 | 2 | {shared} | one thread only | 1.50 | 1: met | 0.50 |" in text
    assert "- OpenVINO on resnet18: `no such 'op'`" in text
    assert "| resnet18 | 2 | 200 | 25% | 17% |  |  |" in text
    assert "A CPU; Runnel 1, ONNX Runtime 2, OpenVINO 3, tract 4." in text


def test_a_mean_over_some_workloads_gets_no_verdict(results):
    assert f"| Time | 1 | 1 of {len(WIDE_SET)} | 1.50 | 1.5: incomplete |" in as_markdown(results)


def test_means_are_geometric_and_leave_out_the_steps_of_streams():
    def theirs(name):
        if name in ("silero-vad", "gtcrn-stream", "one-node"):
            return 1000
        return 1.25 if name in SET_ASIDE else 2

    rows = [
        Row(each.name, 1, 0, {"Runnel": outcome(1), "ONNX Runtime": outcome(theirs(each.name))})
        for each in WORKLOADS
    ]
    text = as_markdown(results_of(*rows))

    # 1.25 ** (15 / 58) * 2 ** (43 / 58)
    assert "| Time | 1 | 58 of 58 | 1.77 | 1.5: met |" in text
    assert "| Time, set aside | 1 | 15 of 15 | 1.25 | 1.5: **missed** |" in text
    assert "| File to first result | 1 | 58 of 58 | 1.77 | 3: **missed** |" in text
    assert "| Time, set aside | 1.25 |" in summarize(results_of(*rows))


def test_the_manual_lists_the_wide_set_and_marks_the_quarter_that_is_set_aside():
    page = (Path(__file__).parents[2] / "docs/benchmark.md").read_text()
    listing = page[page.index("| Kind |") :].partition("\n\n")[0]

    assert set(re.findall(r"`([\w-]+)`", listing)) == WIDE_SET
    assert set(re.findall(r"\*\*`([\w-]+)`", listing)) == SET_ASIDE


def test_a_quantized_network_is_compared_with_the_exact_mode_and_with_its_floats():
    times = {"Runnel": 4, "ONNX Runtime": 3, "ONNX Runtime, exact": 6, "Runnel, in floats": 5}
    results = results_of(Row("yolo-qdq-u8", 1, 0, {name: outcome(t) for name, t in times.items()}))

    assert "| yolo-qdq-u8 | 1 | 0.75 | 1.50 | 1.25 | 1.5: **missed** |" in as_markdown(results)
    assert "| yolo-qdq-u8 | 1 | 0.75 | 1.50 | 1.25 |\n" in summarize(results)


def test_the_manual_names_the_peers_and_the_rounds(results):
    text = " ".join(summarize(results).split())
    assert "the best of ONNX Runtime, OpenVINO, tract" in text and "up to 3 rounds" in text


def test_a_lone_peer_is_not_called_the_fastest():
    row = Row("resnet18", 1, 0, {"Runnel": outcome(2), "ONNX Runtime": outcome(1)})
    results = Results("A CPU", {"Runnel": "1", "ONNX Runtime": "2"}, rows=[row])
    text = " ".join(summarize(results).split())

    assert "ONNX Runtime was the only peer" in text and "from one round" in text
    assert "slower than ONNX Runtime on `resnet18` (0.50)" in text and "fastest" not in text


def test_scaling_has_an_upper_limit(results):
    results.scaling = [Scaling("resnet18", 1, 0.9), Scaling("conv-gru", 1, 1.3)]
    text = as_markdown(results)

    assert "| resnet18, batch 8 | 1 | 0.90 | 1.2: met |" in text
    assert "| conv-gru, 10 times the frames | 1 | 1.30 | 1.2: **missed** |" in text


def test_loading_is_shown_both_ways(results):
    read, mapped = ({"first_result_ms": ms, "memory_mib": mib} for ms, mib in [(4, 30), (3, 20)])
    outcomes = {"Runnel": Outcome([read]), "Runnel, mapped": Outcome([mapped])}
    results.loading = [Row("resnet18", 1, 0, outcomes)]
    assert "| resnet18 | 1 | 4.00 | 3.00 | 30.0 | 20.0 |" in as_markdown(results)


def test_the_manual_gets_one_row_for_a_workload_and_its_losses_but_no_targets(results):
    text = summarize(results)

    assert "| resnet18 | 2.00 | 1.50 | 0.50 | 2.00 | 1.50 | 0.50 |" in text
    assert "- Runnel is slower than the fastest peer on `resnet18` (0.50)." in text
    assert "memory" not in text and "Target" not in text and "Geometric mean" not in text


def test_the_manual_says_what_mapping_saves(results):
    def row(name, read, mapped):
        return Row(name, 1, 0, {"Runnel": outcome(read), "Runnel, mapped": outcome(mapped)})

    results.loading = [row("resnet18", 8, 2), row("yunet", 1, 1)]
    text = " ".join(summarize(results).split())
    assert "memory falls to 50% in the geometric mean, and 25% on `resnet18`." in text


def test_results_survive_json(results):
    results.loading = results.rows
    results.scaling = [Scaling("resnet18", 1, 0.9)]
    assert Results.from_json(results.to_json()) == results


def test_only_the_marked_part_of_the_page_is_rewritten(results, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"before\n{BEGIN}stale\n{END}after\n")
    write_docs(results, page)

    text = page.read_text()
    assert text.startswith(f"before\n{BEGIN}") and text.endswith(f"{END}after\n")
    assert "stale" not in text and "(page.svg)" in text and summarize(results) in text

    labels = "".join(ElementTree.parse(tmp_path / "page.svg").getroot().itertext())
    assert all(word in labels for word in ("A CPU", "resnet18", "2 threads", "tract"))


def test_a_run_with_faults_is_not_published(results, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(BEGIN + END)
    results.faults = ["wrong results"]

    with pytest.raises(BenchError, match="left as it is"):
        write_docs(results, page)
    assert (list(tmp_path.iterdir()), page.read_text()) == ([page], BEGIN + END)

"""runnel bench reports its figures, a profile and a trace. No test here asserts a speed."""

import itertools
import json
import re

import numpy as np
import pytest
import soundfile
from detector import FOLDER, MODEL
from graphs import Graph


@pytest.fixture
def model(shell):
    g = Graph()
    x = g.input(g.random(1, 64), ["batch", 64], "x")
    g.output(g.MatMul(g.Softmax(g.MatMul(x, g.random(64, 32))), g.random(32, 8)))
    return shell.save_model(g)


def test_json_has_the_keys_that_scripts_read(shell, model):
    figures = json.loads(shell("bench", model, "--json", "--runs", 7).stdout)

    assert figures["runs"] == 7
    assert 0 < figures["median_ms"] <= figures["p99_ms"]
    assert min(figures["load_ms"], figures["first_run_ms"], figures["peak_rss_mib"]) > 0


def test_even_the_shortest_time_gives_ten_runs(shell, model):
    assert re.search(r"timed +10 +runs", shell("bench", model, "--seconds", 1e-9).stdout)


@pytest.mark.parametrize(
    ("declared", "dtype", "flags", "shape"),
    [
        (["batch", "tokens"], np.int64, [], [1, 128]),
        (["batch", "tokens"], np.int64, ["--dim", "batch=4"], [4, 128]),
        (["batch", 1, "samples"], np.float32, [], [1, 1, 16000]),
        (["batch", 3, "height", "width"], np.float16, [], [1, 3, 128, 128]),
    ],
)
def test_made_up_inputs_get_sensible_shapes(shell, declared, dtype, flags, shape):
    result = shell("bench", shell.save_echo(declared, dtype), "--runs", 1, *flags)
    assert f"with shape {shape}" in result.stderr


def test_the_profile_adds_nodes_up_by_operator(shell, model):
    array = shell.save_array("x.npy", np.ones((5, 64), np.float32))
    text = shell("bench", model, "-i", array, "--profile", "--json", "--runs", 3).stdout
    profile = json.loads(text)["profile"]

    products = max(profile["operators"], key=lambda row: row["flops"])
    times = [node["ms"] for node in profile["nodes"]]
    assert products["count"] == 2
    assert products["flops"] == 2 * 5 * (64 * 32 + 32 * 8)
    assert times == sorted(times, reverse=True)
    assert sum(row["ms"] for row in profile["operators"]) == pytest.approx(sum(times))


def test_the_profile_is_printed_by_operator_and_by_node(shell, model):
    text = shell("bench", model, "--profile", "--runs", 3).stdout

    for section in text.split("\nBy ")[1:]:
        shares = [float(share) for share in re.findall(r"([\d.]+)%", section)]
        assert sum(shares) == pytest.approx(100, abs=0.2)
    assert text.count("GFLOP/s") == 2


def test_the_trace_has_one_event_after_another(shell, model):
    shell("bench", model, "--trace", "trace.json", "--runs", 1)
    events = json.loads((shell.folder / "trace.json").read_text())["traceEvents"]

    assert [event["ph"] for event in events] == ["X"] * 3
    assert events[1]["name"] == "Softmax"
    for earlier, later in itertools.pairwise(events):
        assert earlier["ts"] + earlier["dur"] <= later["ts"] + 1e-3


def test_a_trace_that_cannot_be_saved_is_a_failure(shell, model):
    assert "cannot write" in shell.error("bench", model, "--trace", "absent/t.json", "--runs", 1)


@pytest.mark.parametrize(
    ("words", "rate"),
    [
        ([FOLDER / "vad.yaml"], 16000),
        ([MODEL, "--axis=samples", "-i", "sound.wav"], 8000),
        ([MODEL, "--axis=samples", "--sample-rate=32000", "--spread"], 32000),
        ([FOLDER / "vad.yaml", "--block", "--spread", "--host-rate=44100"], 44100),
    ],
)
def test_a_stream_has_its_worst_call_and_its_share_of_real_time(shell, words, rate):
    soundfile.write(shell.folder / "sound.wav", np.zeros(999), 8000)
    figures = json.loads(shell("bench", *words, "--chunk=32", "--runs=50", "--json").stdout)

    assert figures["p99_ms"] <= figures["p999_ms"] <= figures["worst_ms"]
    assert ("latency_frames" in figures) == ("--block" in words)
    for share, time in ("real_time_percent", "mean_ms"), ("worst_real_time_percent", "worst_ms"):
        assert figures[share] == pytest.approx(100 * figures[time] / (32 * 1000 / rate))


def test_without_a_rate_there_is_no_share_and_no_resampling(shell):
    printed = shell("bench", MODEL, "--axis=samples", "--runs=3").stdout
    assert re.search(r"p99\.9 .*\n +worst ", printed)
    assert "real time" not in printed

    message = shell.error("bench", MODEL, "--axis=samples", "--block", "--host-rate=48000")
    assert "needs the model's rate" in message

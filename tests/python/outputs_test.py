"""Outputs are handed over without a copy, and are the caller's alone."""

import gc
import itertools
import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
from build_folder import ROOT
from detector import MODEL
from graphs import Graph, Sequence, strings

import runnel

ROWS, COLUMNS = 128, 256


def load(graph, options=None, engine=runnel):
    return engine.InferenceSession(graph.model().SerializeToString(), options)


def address(array):
    return array.__array_interface__["data"][0]


def rows_by_data(g, x):
    return g.Compress(x, g.Greater(g.Gather(x, 0, axis=1), np.float32(-1)), axis=0)


def result_and_its_view(g, x):
    y = g.Exp(x)
    return y, g.Reshape(y, [-1]), g.Identity(y)


def pieces_and_their_join(g, x):
    first, second = g.Exp(x), g.Neg(x)
    return first, g.Concat(first, second, axis=0), second


def views_after_data(g, x):
    y = g.Exp(rows_by_data(g, x))
    return y, g.Reshape(y, [-1]), g.Concat(y, x, axis=0), g.Neg(y)


def scanned(g, x):
    body = g.body()
    turn, condition = body.input(np.int64(0)), body.input(True)
    body.output(body.Identity(condition), body.Gather(x, turn))
    return [g.Loop(ROWS // 2, True, body=body)]


PLACES = {
    "in place": lambda g, x: [g.Neg(g.Softmax(x))],
    "the input": lambda g, x: [g.Identity(x), g.Flatten(x, axis=0)],
    "a weight": lambda g, x: [g.Neg(x), g.Identity(g.random(ROWS, COLUMNS))],
    "split": lambda g, x: g.Split(g.Exp(x), axis=0, num_outputs=2, outputs=2),
    "views": result_and_its_view,
    "joined": pieces_and_their_join,
    "dynamic": views_after_data,
    "loop": scanned,
}


@pytest.mark.parametrize("optimize", [0, 99])
@pytest.mark.parametrize("place", PLACES)
def test_held_outputs_share_no_memory_and_never_change(place, optimize):
    g = Graph()
    g.output(*PLACES[place](g, g.input(g.random(ROWS, COLUMNS), ["rows", COLUMNS], "x")))
    ours = load(g, runnel.SessionOptions(graph_optimization_level=optimize))
    theirs = load(g, engine=onnxruntime)

    held = []
    for _ in range(30):
        x = g.random(g.rng.choice([ROWS // 2, ROWS, ROWS, 5 * ROWS]), COLUMNS)
        if held and held[-1][0].shape == (ROWS, COLUMNS) and place == "the input":
            x = held[-1][0]
        held = [pair for pair in held if g.rng.random() < 0.6 and pair[0] is not x]
        expected = [array.copy() for array in theirs.run(None, {"x": x})]
        held += zip(ours.run(None, {"x": x}), expected, strict=True)

        for first, second in itertools.combinations([x, *(array for array, _ in held)], 2):
            assert not np.may_share_memory(first, second)
        for array, wanted in held:
            np.testing.assert_allclose(array, wanted, rtol=1e-5, atol=1e-7, strict=True)
            assert array.flags.writeable and array.flags.c_contiguous

    del ours
    gc.collect()
    for array, wanted in held:
        np.testing.assert_allclose(array, wanted, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("is_dynamic", [False, True])
def test_a_loop_takes_turns_in_two_blocks(is_dynamic):
    g = Graph()
    x = g.input(g.random(ROWS, COLUMNS))
    session = load(g.output(g.Exp(rows_by_data(g, x) if is_dynamic else x)))

    addresses, others = [], []
    for _ in range(10):
        (result,) = session.run(None, g.feeds)
        addresses.append(address(result))
        others.append(result.copy())
    assert addresses == addresses[:2] * 5
    assert not result.flags.owndata


def test_outputs_that_the_caller_holds_do_not_count_towards_the_memory_limit():
    g = Graph()
    x = g.random(ROWS, COLUMNS)
    session = load(g.output(g.Neg(g.input(x))), runnel.SessionOptions(memory_limit=10 * x.nbytes))
    results = [session.run(None, g.feeds)[0] for _ in range(30)]
    assert all(np.array_equal(result, -x) for result in results)


@pytest.mark.parametrize("labels", [{"int64s": [7, 1000, -1]}, {"strings": ["a", "", "é"]}])
def test_each_row_of_a_zip_map_is_a_dict_of_its_own(labels):
    g = Graph()
    attrs = {f"classlabels_{kind}": keys for kind, keys in labels.items()}
    g.output(g.ZipMap(g.input(g.random(50, 3)), domain="ai.onnx.ml", **attrs))
    assert load(g).run(None, g.feeds) == load(g, engine=onnxruntime).run(None, g.feeds)


def test_maps_keep_their_own_keys_and_values_of_any_dtype():
    g = Graph()
    maps = [{1: 0.1}, {2: 0.2, 3: 0.3}]
    model = g.output(g.Identity(g.container(Sequence(maps)))).model()
    values = model.graph.input[0].type.sequence_type.elem_type.map_type.value_type
    values.tensor_type.elem_type = onnx.TensorProto.DOUBLE

    session = runnel.InferenceSession(model.SerializeToString())
    assert session.run(None, dict.fromkeys(g.feeds, maps)) == [maps]


def test_runs_leak_no_objects_whether_they_succeed_or_fail():
    g = Graph()
    x = g.input(g.random(ROWS, COLUMNS), name="x")
    words = g.input(strings(["a", "b"]), name="words")
    scores = g.Slice(x, [0, 0], [4, 2])
    rows = g.ZipMap(scores, domain="ai.onnx.ml", classlabels_strings=["yes", "no"])
    session = load(g.output(g.Neg(x), scores, rows, g.Identity(words)))

    def work(rounds):
        for _ in range(rounds):
            feed = {"x": g.feeds["x"].copy(), "words": ["one", "two"]}
            session.run(None, feed)
            for mistake in {"words": [1, 2]}, {"x": feed["x"][0]}, {"y": 1}:
                with pytest.raises(runnel.InputError):
                    session.run(None, feed | mistake)
        gc.collect()
        sys._clear_type_cache()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = work(50)
        assert work(500) - before < 500 * 8
    finally:
        tracemalloc.stop()


def test_a_program_exits_while_a_daemon_thread_runs_a_model():
    script = f"""
import threading, numpy, runnel
session, has_run = runnel.InferenceSession("{MODEL}"), threading.Event()
def work():
    while True:
        session.run(None, {{"audio": numpy.zeros((1, 800000), "f4")}})
        has_run.set()
threading.Thread(target=work, daemon=True).start()
has_run.wait()
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "python", check=True, timeout=60)

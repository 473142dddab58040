"""InferenceSession behaves as ONNX Runtime's does."""

import copy
import gc
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pytest
from detector import MODEL, clip_samples, reference_speech
from graphs import Graph, Optional, Sequence, strings

import runnel

AUDIO = clip_samples()[None, :16000]
MOST_ROUNDS = 200_000_000


def load(graph, options=None, engine=runnel):
    return engine.InferenceSession(graph.model().SerializeToString(), options)


def assert_detects_speech(session, audio=AUDIO):
    (speech,) = session.run(None, {"audio": audio})
    np.testing.assert_allclose(speech, reference_speech(audio[0]), atol=1e-4, strict=True)


def ordinary_script(ort):
    ort.set_default_logger_severity(3)
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    options.inter_op_num_threads = 1
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_free_dimension_override_by_name("batch", 1)

    providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = ort.InferenceSession(str(MODEL), sess_options=options, providers=providers)

    (audio,), (speech,) = session.get_inputs(), session.get_outputs()
    (result,) = session.run(
        output_names=[speech.name], input_feed={audio.name: AUDIO}, run_options=ort.RunOptions()
    )
    facts = [
        (audio.name, audio.type, audio.shape, speech.name, speech.type),
        (session.get_providers(), session.get_provider_options(), ort.get_device()),
        session.get_session_options().intra_op_num_threads,
        "CPUExecutionProvider" in ort.get_available_providers(),
    ]
    return facts, result


def test_a_script_for_onnx_runtime_needs_only_another_import():
    facts, result = ordinary_script(runnel)
    expected_facts, expected = ordinary_script(onnxruntime)
    assert facts == expected_facts
    np.testing.assert_allclose(result, expected, atol=1e-4, strict=True)


@pytest.mark.parametrize("form", [str, lambda path: path, lambda path: path.read_bytes()])
def test_a_model_is_a_path_or_bytes(form):
    assert_detects_speech(runnel.InferenceSession(form(MODEL)))


def test_ports_are_spelled_as_onnx_runtime_spells_them():
    g = Graph()
    for dtype in [np.float16, np.float32, np.float64, np.int8, np.uint64, bool]:
        g.output(g.Identity(g.input(np.zeros((), dtype), ["batch", None, 3])))
    g.output(g.Identity(g.input(strings("a"))))
    g.output(g.Identity(g.container(Sequence([g.random(2)]))))
    g.output(g.Identity(g.container(Optional(g.random(2)))))
    scores = g.input(g.random(1, 2))
    g.output(g.ZipMap(scores, classlabels_int64s=[3, 4], domain="ai.onnx.ml"))
    g.container({"a": 1.0})

    def describe(session):
        ports = session.get_inputs() + session.get_outputs()
        return [(port.name, port.type, port.shape) for port in ports]

    assert describe(load(g)) == describe(load(g, engine=onnxruntime))


def test_metadata_keeps_a_property_apart_from_the_field_of_its_name():
    g = Graph()
    model = g.output(g.Relu(g.input(g.random(2)))).model()
    model.producer_name, model.domain, model.doc_string, model.model_version = "me", "org", "é", 7
    onnx.helper.set_model_props(model, {"model_version": "v2", "labels": "a,b"})

    metadata = runnel.InferenceSession(model.SerializeToString()).get_modelmeta()
    expected = onnxruntime.InferenceSession(model.SerializeToString()).get_modelmeta()
    assert vars(metadata) == {name: getattr(expected, name) for name in vars(metadata)}


def test_outputs_come_in_the_order_asked_for_and_outlive_the_session():
    g = Graph()
    x = g.input(g.random(3), name="x")
    negated, same = g.Neg(x), g.Identity(x)
    session = load(g.output(negated, same))

    given = np.float32([1, 2, 3])
    first = session.run([same, negated], {"x": given})
    given[:] = 7
    assert np.array_equal(session.run([], {"x": given}), [[-7] * 3, [7] * 3])

    del session
    gc.collect()
    assert np.array_equal(first, [[1, 2, 3], [-1, -2, -3]])
    assert first[0].flags.writeable


def test_threads_share_a_session():
    session = runnel.InferenceSession(MODEL)
    feeds = [{"audio": AUDIO[:, : 1600 * n]} for n in range(1, 11)]
    expected = [session.run(None, feed)[0] for feed in feeds]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda feed: session.run(None, feed)[0], feeds * 10))
    assert all(map(np.array_equal, results, expected * 10))


def waiting_model():
    """Counts its rounds until the input "flag" is 0, or for a minute or so."""
    g = Graph()
    flag = g.input(np.ones(1, np.int64), name="flag")
    body = g.body()
    count, _, _ = (body.input(value) for value in [np.int64(0), True, np.int64(0)])
    seen = body.Gather(flag, body.Min(count, 0))
    body.output(body.Cast(seen, to=onnx.TensorProto.BOOL), body.Identity(count))
    return g.output(g.Loop(MOST_ROUNDS, True, 0, body=body))


def test_a_run_releases_the_gil_and_reads_its_input_in_place():
    session = load(waiting_model())

    flag = np.ones(1, np.int64)
    threading.Timer(0.05, flag.fill, [0]).start()
    (rounds,) = session.run(None, {"flag": flag})
    assert rounds < MOST_ROUNDS - 1


def test_another_thread_terminates_a_run():
    session, run_options = load(waiting_model()), runnel.RunOptions()
    threading.Timer(0.05, setattr, [run_options, "terminate", True]).start()

    for _ in range(2):
        with pytest.raises(runnel.CancelledError):
            session.run(None, {"flag": [1]}, run_options)
    assert session.run(None, {"flag": [0]}) == [0]


def test_limits_on_time_and_memory():
    session = load(waiting_model(), runnel.SessionOptions(time_limit=0.01))
    with pytest.raises(runnel.CancelledError):
        session.run(None, {"flag": [1]})

    with pytest.raises(runnel.OutOfMemoryError):
        runnel.InferenceSession(MODEL, runnel.SessionOptions(memory_limit=1000))
    with pytest.raises(runnel.CancelledError, match="the load reached its time limit"):
        runnel.InferenceSession(MODEL, runnel.SessionOptions(load_time_limit=1e-9))


class NamedSession(runnel.InferenceSession):
    name = None


@pytest.mark.parametrize("is_bytes", [False, True])
def test_a_session_pickles_with_its_options(is_bytes, monkeypatch, tmp_path):
    monkeypatch.chdir(MODEL.parent)
    options = runnel.SessionOptions(intra_op_num_threads=1)
    options.add_free_dimension_override_by_name("batch", 1)
    session = NamedSession(MODEL.read_bytes() if is_bytes else MODEL.name, options)
    session.name = "mine"
    options.intra_op_num_threads = 2

    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(session)
    assert (len(pickled) > MODEL.stat().st_size) == is_bytes
    assert b"runnel._" not in pickled

    for twin in pickle.loads(pickled), copy.deepcopy(session):
        assert twin.name == "mine"
        assert twin.get_inputs()[0].shape == [1, "samples"]
        assert twin.get_session_options().intra_op_num_threads == 1
        assert_detects_speech(twin)


def test_a_session_survives_a_fork():
    session = runnel.InferenceSession(MODEL, runnel.SessionOptions(intra_op_num_threads=2))
    (expected,) = session.run(None, {"audio": AUDIO})

    def check():
        assert np.array_equal(session.run(None, {"audio": AUDIO})[0], expected)

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
    check()


def test_the_file_may_be_overwritten_after_loading(tmp_path):
    g = Graph()
    table = g.random(1000, 8)
    path = tmp_path / "model.onnx"
    onnx.save(g.output(g.Gather(table, g.input(np.int64(0), name="row"))).model(), path)

    session = runnel.InferenceSession(path)
    path.write_bytes(b"")
    assert np.array_equal(session.run(None, {"row": 999})[0], table[999])


def test_external_data_is_found_beside_the_file_or_where_the_options_say(tmp_path):
    g = Graph()
    weights = g.random(1000)
    path = tmp_path / "módel one.onnx"
    model = g.output(g.Add(g.input(weights, name="x"), weights)).model()
    onnx.save(model, path, save_as_external_data=True, location="weights")

    options = runnel.SessionOptions()
    key = "session.model_external_initializers_file_folder_path"
    options.add_session_config_entry(key, str(tmp_path))
    for arguments in [path], [path.read_bytes(), options]:
        (total,) = runnel.InferenceSession(*arguments).run(None, g.feeds)
        assert np.array_equal(total, 2 * weights)


def test_a_card_brings_its_pins_and_the_options_win(tmp_path):
    g = Graph()
    product = g.Mul(g.input(g.random(2), ["n"], "x"), g.input(np.float32(0), name="gain"))
    onnx.save(g.output(product).model(), tmp_path / "gain.onnx")
    card = tmp_path / "gain.yaml"
    card.write_text("version: 1\nmodel: gain.onnx\ndims: {n: 2}\npins: {gain: 3}\n")

    session = pickle.loads(pickle.dumps(runnel.InferenceSession(card)))
    assert session.get_inputs() == [runnel.NodeArg("x", "tensor(float)", [2])]
    assert session.run(None, {"x": [1, 2]})[0].tolist() == [3, 6]

    options = runnel.SessionOptions()
    options.pin_input("gain", 0.5)
    assert runnel.InferenceSession(card, options).run(None, {"x": [1, 2]})[0].tolist() == [0.5, 1]

    card.write_text("version: 1\nmodle: gain.onnx\n")
    with pytest.raises(runnel.InvalidModelError, match=r"gain\.yaml:2"):
        runnel.InferenceSession(card)


def test_gradients_are_further_outputs():
    g = Graph()
    x = g.input(g.random(2), name="x")
    square = g.Mul(x, x)

    options = runnel.SessionOptions()
    options.add_gradient(square, x)
    options.add_gradient(square, x, name="picked", seed="pick")
    session = load(g.output(square), options)

    gradients = session.run(["x_grad", "picked"], {"x": [3, 4], "pick": [0, 1]})
    assert np.array_equal(gradients, [[6, 8], [0, 8]])


def test_a_seed_repeats_the_random_operators():
    g = Graph()
    g.output(g.RandomNormal(shape=[8]))
    first, same, other = (load(g, runnel.SessionOptions(seed=n)).run(None, {}) for n in (1, 1, 2))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


def test_a_failed_load_says_why(tmp_path):
    with pytest.raises(runnel.FileError, match=r"No such file.*absent\.onnx"):
        runnel.InferenceSession(tmp_path / "absent.onnx")

    (tmp_path / "page.onnx").write_text("<html>")
    with pytest.raises(runnel.InvalidModelError, match=r"page\.onnx: "):
        runnel.InferenceSession(tmp_path / "page.onnx")

    g = Graph()
    with pytest.raises(runnel.UnsupportedError, match="Frobnicate"):
        load(g.output(g.Frobnicate(g.input(g.random(1)), domain="org.example")))

    for threads in -1, 2**32 + 1:
        with pytest.raises(runnel.InputError, match=str(threads)):
            runnel.InferenceSession(MODEL, runnel.SessionOptions(intra_op_num_threads=threads))


def test_options_that_would_be_lost_are_not_silent():
    with pytest.raises(AttributeError):
        runnel.SessionOptions().intra_op_threads = 1
    with pytest.warns(UserWarning, match="enable_profiling"):
        runnel.InferenceSession(MODEL, runnel.SessionOptions(enable_profiling=True))


@pytest.mark.parametrize(
    ("outputs", "feed", "message"),
    [
        (None, {}, 'input "audio" is missing'),
        (None, AUDIO, "as a dict"),
        (None, {"sound": AUDIO}, 'no input "sound": the model has "audio"'),
        (["talk"], {"audio": AUDIO}, 'no output "talk": the model has "speech"'),
        ("speech", {"audio": AUDIO}, "as a list"),
        (None, {"audio": AUDIO[0]}, "has rank 1"),
        (None, {"audio": AUDIO.astype(float)}, "is float64, but the model needs float32"),
    ],
)
def test_a_failed_run_says_why_and_leaves_the_session_usable(outputs, feed, message):
    session = runnel.InferenceSession(MODEL)
    assert_detects_speech(session)

    with pytest.raises(runnel.InputError, match=message):
        session.run(outputs, feed)
    assert_detects_speech(session)


def test_plans_after_a_shape_that_depends_on_data_follow_each_change():
    g = Graph()
    x = g.input(g.random(12, 6), name="x")
    rows = g.Compress(x, g.input(np.ones(12, bool), name="keeps"), axis=0)
    hidden = g.Softmax(g.MatMul(rows, g.random(6, 8)), axis=0)
    columns = g.Slice(hidden, g.input([0], name="start"), g.input([1], name="end"), [1])
    flat = g.Reshape(g.Exp(columns), g.Concat([-1], g.Shape(rows, end=1), axis=0))
    model = g.output(g.ReduceSum(hidden, [0]), g.Concat(flat, flat, axis=0)).model()

    ours = runnel.InferenceSession(model.SerializeToString())
    theirs = onnxruntime.InferenceSession(model.SerializeToString())
    for _ in range(60):
        start, width, count = (g.rng.choice(sizes) for sizes in ([0, 1, 2], [2, 2, 5], [3, 3, 7]))
        keeps = g.rng.permutation(12) < count
        feed = {"x": g.random(12, 6), "keeps": keeps, "start": [start], "end": [start + width]}
        for actual, expected in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)

"""What runnel.ort does beyond what a snippet can compare: caches, pickles, seeds and files."""

import json
import multiprocessing
import pickle
import queue

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import Graph
from microsoft import microsoft

from runnel import ort
from runnel.ort.capi import onnxruntime_pybind11_state as state
from runnel.ort.transformers.io_binding_helper import TypeHelper

HEADS, SIZE, STEPS = 2, 8, 40
CACHES = "keys", "values"


def decoder_model():
    g = Graph()
    x = g.input(g.random(1, 1, HEADS * SIZE), name="x")
    pasts = [g.input(g.random(1, HEADS, 0, SIZE), [1, HEADS, "past", SIZE], n) for n in CACHES]
    total = g.input(np.int32(1), name="total")
    last_keys = g.Unsqueeze(g.Sub(total, np.int32(1)), [0])
    attrs = {"num_heads": HEADS, "kv_num_heads": HEADS, "outputs": 3}
    outputs = microsoft(g, "GroupQueryAttention", x, x, g.Neg(x), *pasts, last_keys, total, **attrs)
    return g.output(*outputs).model().SerializeToString()


def step_by_values(session, feed):
    return session.run_with_ort_values(None, feed)


def step_by_binding(session, feed, shares_buffers=False):
    binding = session.io_binding()
    for name, value in feed.items():
        binding.bind_ortvalue_input(name, value)
    for output, past in zip(session.get_outputs(), [None, *CACHES], strict=True):
        if shares_buffers and past:
            binding.bind_ortvalue_output(output.name, feed[past])
        else:
            binding.bind_output(output.name)
    session.run_with_iobinding(binding)
    return binding.get_outputs()


def ort_value(session, array):
    module = ort if isinstance(session, ort.InferenceSession) else onnxruntime
    return module.OrtValue.ortvalue_from_numpy(array)


def decode(module, step, room=0):
    """The results of all steps, the last caches, and the addresses that the keys have had."""
    session, rng = module.InferenceSession(decoder_model()), np.random.default_rng(0)

    # ONNX Runtime's outputs do not keep the arrays that they are bound to alive.
    buffers = [np.zeros((1, HEADS, room, SIZE), np.float32) for _ in CACHES]
    caches = [ort_value(session, buffer) for buffer in buffers]

    results, keys = [], []
    for total in range(1, STEPS + 1):
        x = rng.standard_normal((1, 1, HEADS * SIZE), np.float32)
        feed = {"x": ort_value(session, x), "total": ort_value(session, np.array(total, np.int32))}
        result, *caches = step(session, {**feed, **dict(zip(CACHES, caches, strict=True))})
        results.append(result.numpy().copy())
        keys.append(caches[0].numpy())
    return (
        results,
        [cache.numpy().copy() for cache in caches],
        {array.ctypes.data for array in keys},
    )


def assert_decodes_the_same(step, room=0):
    *actual, addresses = decode(ort, step, room)
    *expected, _ = decode(onnxruntime, step, room)
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    return addresses


@pytest.mark.parametrize("step", [step_by_values, step_by_binding])
def test_a_cache_in_ort_values_grows_in_place(step):
    assert len(assert_decodes_the_same(step)) <= 4


def test_one_buffer_may_be_both_past_and_present():
    addresses = assert_decodes_the_same(lambda *given: step_by_binding(*given, True), room=64)
    assert len(addresses) == 1


def decode_with_history():
    history = []

    def step(session, feed):
        history.append(step_by_values(session, feed))
        return history[-1]

    decode(ort, step)
    return history


def test_run_extends_a_cache_that_comes_in_an_ort_value():
    _, keys, values = decode_with_history()[-1]
    feed = {"x": [[[0] * HEADS * SIZE]], "total": STEPS + 1, "keys": keys, "values": values}
    _, more_keys, _ = ort.InferenceSession(decoder_model()).run(None, feed)
    assert np.shares_memory(more_keys, keys.numpy())


def test_writing_to_a_cache_leaves_its_earlier_lengths_alone():
    history = decode_with_history()
    earlier, last = history[-2][1], history[-1][1]
    expected = earlier.numpy().copy()
    last.update_inplace(np.zeros(last.shape(), np.float32))
    assert np.array_equal(earlier.numpy(), expected)
    assert not last.numpy().any()


def weighted_model():
    g = Graph()
    total = g.Add(g.input(g.random(1000), name="x"), np.ones(1000, np.float32))
    return g.output(total).model(), g.weights[0].name


def test_sessions_and_their_errors_pickle(tmp_path):
    model, weight = weighted_model()
    feed = {"x": np.ones(1000, np.float32)}
    options = ort.SessionOptions(enable_profiling=True, profile_file_prefix=str(tmp_path / "p"))
    options.add_initializer(weight, ort.OrtValue.ortvalue_from_numpy(feed["x"] * 4))
    session = ort.InferenceSession(model.SerializeToString(), options)
    session.run_async(None, feed, print, None)

    twin = pickle.loads(pickle.dumps(session))
    assert twin.run(None, feed)[0][0] == 5
    with open(twin.end_profiling()) as file:
        assert [event["name"] for event in json.load(file)].count("model_run") == 1

    with pytest.raises(state.InvalidArgument) as caught:
        twin.run(["absent"], feed)
    assert repr(pickle.loads(pickle.dumps(caught.value))) == repr(caught.value)


def test_run_async_works_after_a_fork():
    session = ort.InferenceSession(weighted_model()[0].SerializeToString())

    def check():
        results = queue.Queue()
        session.run_async(None, {"x": [1] * 1000}, lambda y, *_: results.put(y), None)
        assert results.get(timeout=30)[0][0] == 2

    check()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_process_has_a_seed_and_shared_workers(monkeypatch):
    monkeypatch.setattr("runnel.ort._environment.settings.seed", None)
    g = Graph()
    model = g.output(g.RandomNormal(shape=[8])).model().SerializeToString()
    options = ort.SessionOptions(use_per_session_threads=False)
    ort.set_global_thread_pool_sizes(2)

    def draw(seed):
        ort.set_seed(seed)
        return ort.InferenceSession(model, options).run(None, {})[0].tolist()

    assert draw(1) == draw(1) != draw(2)


def test_a_saved_model_is_never_left_without_its_data(tmp_path):
    path, (model, _) = tmp_path / "model.onnx", weighted_model()
    onnx.save(model, path, save_as_external_data=True, location="weights")
    (tmp_path / "elsewhere").mkdir()

    def save(name):
        ort.InferenceSession(path, ort.SessionOptions(optimized_model_filepath=tmp_path / name))
        return onnxruntime.InferenceSession(tmp_path / name).run(None, {"x": [1] * 1000})[0][0]

    assert save("beside.onnx") == save("model.onnx") == 2
    for name in "elsewhere/model.onnx", "model.ort":
        with pytest.raises(state.NotImplemented):
            save(name)
        assert not (tmp_path / name).exists()


def test_the_tables_of_types_agree_with_onnx():
    for name in "FLOAT", "DOUBLE", "FLOAT16", "INT64", "UINT8", "BOOL":
        number, ort_type = getattr(onnx.TensorProto, name), f"tensor({name.lower()})"
        assert TypeHelper.ort_type_to_onnx_type(ort_type) == number
        expected = onnx.helper.tensor_dtype_to_np_dtype(number)
        assert TypeHelper.ort_type_to_numpy_type(ort_type) == expected

    for ort_type in "tensor(bfloat16)", "seq(tensor(float))":
        with pytest.raises(ValueError, match="no element type"):
            TypeHelper.ort_type_to_numpy_type(ort_type)

"""Devices and their tensors from Python."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal
from on_device import DEVICE

import runnel
from runnel import InputError, Tensor

COUNTING = np.arange(6, dtype=np.float32).reshape(2, 3)
WEIGHTS = np.linspace(-1, 1, 9, dtype=np.float32).reshape(3, 3)


def open_session(device=DEVICE):
    g = Graph()
    x = g.input(COUNTING, ["rows", 3], name="x")
    model = g.output(g.MatMul(x, WEIGHTS)).model().SerializeToString()
    return runnel.InferenceSession(model, runnel.SessionOptions(device=device))


def test_devices_are_listed():
    cpu, first, *_ = runnel.devices()
    assert (cpu.name, first.name) == ("cpu", "opencl:0")
    assert first.description and first.memory > 0


def test_a_missing_device_is_an_error():
    with pytest.raises(runnel.UnsupportedError, match="opencl:99"):
        open_session("opencl:99")
    with pytest.raises(InputError, match="give cpu, opencl or opencl:N"):
        Tensor([1.0], "cuda")


def test_a_tensor_moves_and_changes_its_dtype():
    x = Tensor(COUNTING.T * 1.5, DEVICE, np.float16)

    assert (x.shape, x.dtype) == ((3, 2), np.float16)
    assert x.device.startswith("opencl:")
    assert_array_equal(np.asarray(x.to("cpu", np.int32)), [[0, 4], [1, 6], [3, 7]])
    assert pickle.loads(pickle.dumps(x)).device == x.device
    assert_array_equal(Tensor.zeros((2, 1), DEVICE, bool).numpy(), [[False], [False]])


@pytest.mark.parametrize("device", ["cpu", DEVICE])
def test_arithmetic_runs_where_tensors_lie(device):
    x = Tensor(COUNTING, device)
    y = (1 + x @ Tensor(WEIGHTS, device)).reshape(-1)

    assert y.device == x.device
    assert_allclose(y.numpy(), (1 + COUNTING @ WEIGHTS).ravel())
    assert_array_equal(x.sum(0, keepdims=True).numpy(), [[3, 5, 7]])
    assert_array_equal([x.mean().numpy(), x.max().numpy(), x.min((0, 1)).numpy()], [2.5, 5, 0])


def test_every_operator_takes_its_operands_in_order():
    x, y = Tensor([2.0, -4.0]), np.float32([2, -4])
    for formula in [
        "x - 1",
        "1 - x",
        "x / 8",
        "8 / x",
        "3 * x * 2",
        "x**2 + 1",
        "-abs(x)",
        "y @ x",
    ]:
        assert_array_equal(eval(formula, {"x": x, "y": y}).numpy(), eval(formula, {"x": y, "y": y}))


def test_mixing_devices_says_how_to_move():
    x = Tensor(COUNTING, DEVICE)
    for mix in (lambda: x + Tensor(COUNTING), lambda: COUNTING + x):
        with pytest.raises(InputError, match=r"move .*\.to\("):
            mix()
    with pytest.raises(InputError, match=r"\.numpy\(\)"):
        np.asarray(x)
    with pytest.raises(InputError, match="the model runs on the CPU"):
        open_session("cpu").run(None, {"x": x})


def test_outputs_stay_on_the_device_and_feed_the_next_run():
    session = open_session()
    (once,) = session.run_on_device(None, {"x": COUNTING})
    (twice,) = session.run_on_device(None, {"x": once})
    (thrice,) = session.run(None, {"x": twice})
    assert once.device == session.device != "cpu"
    del session

    for power, result in enumerate([once.numpy(), twice.numpy(), thrice], 1):
        assert_allclose(result, COUNTING @ np.linalg.matrix_power(WEIGHTS, power), atol=1e-5)


def test_threads_share_a_model_and_its_shapes_change():
    session = open_session()

    def run(seed):
        x = np.random.default_rng(seed).standard_normal((seed % 5, 3), np.float32)
        assert_allclose(session.run(None, {"x": x})[0], x @ WEIGHTS, atol=1e-5)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(200)))

"""Times streaming on the reference TCN, against ONNX Runtime on a graph rewritten with caches.

The TCN is eight residual blocks x + relu(conv(pad(x))): 64 channels, kernel 3, dilations 1 to 128.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from bench.engines import BUILD, output_of, runnel_report

CHANNELS = 64
KERNEL = 3
DILATIONS = [2**block for block in range(8)]
HISTORIES = [(KERNEL - 1) * dilation for dilation in DILATIONS]
WHOLE_FRAMES = 1000
GROUP = 64
ROUNDS = 7


def _port(name: str, frames: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, CHANNELS, frames])


def make_tcn(with_caches: bool) -> onnx.ModelProto:
    """With caches, each block takes its history as an input in place of padding."""
    rng = np.random.default_rng(0)
    frames = 1 if with_caches else "time"
    inputs, outputs = [_port("x0", frames)], [_port(f"x{len(DILATIONS)}", frames)]
    nodes = []
    constants = {"end": np.array([2**62]), "one": np.array([1]), "axis": np.array([2])}

    for i, (dilation, history) in enumerate(zip(DILATIONS, HISTORIES, strict=True)):
        constants[f"w{i}"] = rng.normal(0, 0.04, (CHANNELS, CHANNELS, KERNEL)).astype(np.float32)
        constants[f"b{i}"] = rng.normal(0, 0.04, CHANNELS).astype(np.float32)

        if with_caches:
            inputs.append(_port(f"cache{i}", history))
            outputs.append(_port(f"next{i}", history))
            nodes += [
                helper.make_node("Concat", [f"cache{i}", f"x{i}"], [f"p{i}"], axis=2),
                helper.make_node("Slice", [f"p{i}", "one", "end", "axis"], [f"next{i}"]),
            ]
        else:
            constants[f"pads{i}"] = np.array([0, 0, history, 0, 0, 0])
            nodes.append(helper.make_node("Pad", [f"x{i}", f"pads{i}"], [f"p{i}"]))

        nodes += [
            helper.make_node("Conv", [f"p{i}", f"w{i}", f"b{i}"], [f"c{i}"], dilations=[dilation]),
            helper.make_node("Relu", [f"c{i}"], [f"r{i}"]),
            helper.make_node("Add", [f"x{i}", f"r{i}"], [f"x{i + 1}"]),
        ]

    weights = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "tcn", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def _session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def _median_us(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1000


def _zeros(frames: int) -> np.ndarray:
    return np.zeros((1, CHANNELS, frames), np.float32)


def _cached_step(session: onnxruntime.InferenceSession) -> Callable[[], object]:
    """Binds inputs and outputs beforehand, which leaves Python's share of the time smallest."""
    binding = session.io_binding()
    for port in session.get_inputs():
        value = onnxruntime.OrtValue.ortvalue_from_numpy(_zeros(port.shape[2]) + 0.5)
        binding.bind_ortvalue_input(port.name, value)
    for port in session.get_outputs():
        value = onnxruntime.OrtValue.ortvalue_from_numpy(_zeros(port.shape[2]).copy())
        binding.bind_ortvalue_output(port.name, value)
    return lambda: session.run_with_iobinding(binding)


def check_agreement(model: Path, cached: onnxruntime.InferenceSession) -> None:
    """The stream and the rewritten graph must compute the same before they are compared."""
    signal = np.random.default_rng(1).standard_normal((1, CHANNELS, 600), np.float32)
    given, made = model.with_suffix(".npy"), model.with_suffix(".npz")
    np.save(given, signal)
    output_of(
        BUILD / "runnel", "stream", model, "-i", given, "--axis=time", "--chunk=1", "-o", made
    )

    caches = [_zeros(history) for history in HISTORIES]
    frames = []
    for step in range(signal.shape[2]):
        feeds = {f"cache{i}": cache for i, cache in enumerate(caches)}
        frame, *caches = cached.run(None, {"x0": signal[:, :, step : step + 1], **feeds})
        frames.append(frame)

    (streamed,) = np.load(made).values()
    np.testing.assert_allclose(streamed, np.concatenate(frames, axis=2), rtol=1e-4, atol=1e-4)


def measure(model: Path) -> dict[str, float]:
    whole, cached = _session(onnx.load(model)), _session(make_tcn(with_caches=True))
    check_agreement(model, cached)

    def time_streams(count: int) -> float:
        return float(output_of(BUILD / "bench/time_streams", model, "time", count))

    def time_whole() -> float:
        report = runnel_report("bench", model, f"--dim=time={WHOLE_FRAMES}", "--threads=1")
        return report["median_ms"] * 1000 / WHOLE_FRAMES

    signal = {"x0": _zeros(WHOLE_FRAMES) + 0.5}
    step = _cached_step(cached)
    timers: dict[str, Callable[[], float]] = {
        "ONNX Runtime, one frame with caches": lambda: _median_us(step, 2000),
        "Runnel, one-frame push and pull": lambda: time_streams(1),
        f"Runnel, {GROUP} grouped streams": lambda: time_streams(GROUP),
        "Runnel, whole signal": time_whole,
        "ONNX Runtime, whole signal": lambda: (
            _median_us(lambda: whole.run(None, signal), 100) / WHOLE_FRAMES
        ),
    }

    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(times[name] for times in rounds) for name in timers}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "tcn.onnx"
        onnx.save(make_tcn(with_caches=False), model)
        results = measure(model)

    print("| Reference TCN, one thread | Microseconds per frame |\n|---|---|")
    for name, microseconds in results.items():
        print(f"| {name} | {microseconds:.2f} |")


if __name__ == "__main__":
    main()

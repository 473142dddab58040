"""Times fully optimized ONNX Runtime on one model, in the way that `runnel bench` times Runnel."""

import argparse
import json
import time

import numpy as np
import onnx
import onnxruntime

WARM_UP_RUNS = 2
MIN_TIMED_RUNS = 10


def milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--input", action="append", default=[], metavar="NAME=FILE.pb")
    arguments = parser.parse_args()

    files = dict(word.split("=", 1) for word in arguments.input)
    inputs = {name: onnx.numpy_helper.to_array(onnx.load_tensor(files[name])) for name in files}

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = arguments.threads

    start = time.perf_counter()
    session = onnxruntime.InferenceSession(arguments.model, options, ["CPUExecutionProvider"])
    load_ms = milliseconds_since(start)

    def time_run() -> float:
        start = time.perf_counter()
        session.run(None, inputs)
        return milliseconds_since(start)

    first_run_ms = time_run()
    for _ in range(WARM_UP_RUNS):
        time_run()

    samples: list[float] = []
    deadline = time.perf_counter() + arguments.seconds
    while len(samples) < MIN_TIMED_RUNS or time.perf_counter() < deadline:
        samples.append(time_run())

    figures = {
        "load_ms": load_ms,
        "first_run_ms": first_run_ms,
        "median_ms": np.median(samples),
        "p99_ms": np.quantile(samples, 0.99),
        "runs": len(samples),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()

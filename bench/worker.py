"""The fresh process in which one engine runs one model. It answers in lines of JSON.

The first answer has the costs of starting, and by then the outputs are in a file. After that, each
line of input is a number of seconds, and is answered with the times of the runs that fill them.
"""

import argparse
import gc
import importlib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np

from bench.adapters import OpenModel, Request

KIB_PER_MIB = 1024
RESET_PEAK_MEMORY = "5"


def _memory_mib(field: str) -> float:
    kibibytes = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return int(kibibytes) / KIB_PER_MIB


def _start(adapter: str, request: Request) -> tuple[OpenModel, dict[str, float]]:
    module = importlib.import_module(f"bench.adapters.{adapter}")
    Path("/proc/self/clear_refs").write_text(RESET_PEAK_MEMORY)
    baseline = _memory_mib("VmRSS")

    start = perf_counter()
    model = module.open_model(request)
    model.run()
    first_result = perf_counter() - start

    # Some engines lay out their memory only in the second run.
    model.run()
    memory = _memory_mib("VmHWM") - baseline
    return model, {"first_result_ms": first_result * 1000, "memory_mib": memory}


def time_runs(run: Callable[[], object], seconds: float) -> list[float]:
    """In milliseconds. The first run refills the caches, and counts only if it is the only one."""
    moments = [perf_counter()]
    deadline = moments[0] + seconds
    while len(moments) == 1 or moments[-1] < deadline:
        run()
        moments.append(perf_counter())

    times: list[float] = (np.diff(moments) * 1000).tolist()
    return times[1:] or times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adapter")
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("outputs", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--static", action="store_true")
    arguments = parser.parse_args()

    # Whatever an engine prints must not come between the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    inputs = dict(np.load(arguments.inputs))
    request = Request(arguments.model, inputs, arguments.threads, arguments.static)
    try:
        model, costs = _start(arguments.adapter, request)
        np.savez(arguments.outputs, *model.outputs())
    except Exception as error:
        print(
            json.dumps({"error": str(error).partition("Stack backtrace")[0] or repr(error)}),
            file=answers,
        )
        return
    print(json.dumps(costs), file=answers)

    gc.disable()
    for line in sys.stdin:
        print(json.dumps({"times": time_runs(model.run, float(line))}), file=answers)


if __name__ == "__main__":
    main()

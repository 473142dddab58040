"""Times compiled models against the library, in turns in one process, on one thread.

The bundled detector is streamed in three chunkings. Each CASE, in ONNX's test layout, runs whole.
"""

import argparse
import ctypes
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from bench.adapters import Array
from bench.adapters.runnel import LIBRARY, bind, call, open_session
from bench.engines import BenchError, output_of, runnel_report
from bench.markdown import number, table, two_decimals

DETECTOR = Path(__file__).parent.parent / "models/vad/vad.onnx"
SAMPLES = 160_000
TURNS = 21
TURN_SECONDS = 0.03

Work = Callable[[], object]


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class Compiled:
    """A model that is compiled for this processor, built as its CMake file would, and started."""

    def __init__(self, folder: Path, model: Path, *flags: object) -> None:
        report = runnel_report("compile", model, "-o", folder, "--name=it", *flags)
        sources = folder / "it.c", folder / "it_weights.c"
        options = "-O2", "-fno-math-errno", "-shared", "-fPIC"
        output_of("cc", *options, *sources, "-o", folder / "libit.so", "-lm")

        self.library = ctypes.CDLL(str(folder / "libit.so"))
        self.memory = [np.zeros(report[f"{part}_bytes"], np.uint8) for part in ("state", "scratch")]
        self.state = address(self.memory[0])
        if self.library.it_init(self.state, address(self.memory[1])) != 0:
            raise BenchError(f"{model} did not start")


def take_turn(work: Work) -> float:
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        if work():
            raise BenchError("a call failed")
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(name: str, library: Work, compiled: Work) -> float:
    turns = [(take_turn(library), take_turn(compiled)) for _ in range(TURNS)]
    milliseconds = (1000 * statistics.median(side) for side in zip(*turns, strict=True))
    ratio = statistics.median(theirs / ours for theirs, ours in turns)

    print(
        f"| {name} | {' | '.join(map(number, milliseconds))} | {two_decimals(ratio)} |", flush=True
    )
    return ratio


@dataclass
class Stream:
    """The library's functions take the same arguments as a compiled model's."""

    library: Any
    prefix: str
    handle: ctypes.c_void_p

    def work(self, signal: Array, ends: list[int]) -> Work:
        reset, push, pull = (
            getattr(self.library, f"{self.prefix}_{name}") for name in ("reset", "push", "pull")
        )
        size = ctypes.c_size_t
        chunks = [(address(signal[start:]), size(end - start)) for start, end in pairwise(ends)]
        first, room, moved = size(0), size(SAMPLES), ctypes.byref(size())

        def run() -> int:
            reset(self.handle)
            status = 0
            for frames, count in chunks:
                status |= push(self.handle, first, frames, count, moved)
                status |= pull(self.handle, first, None, room, moved)
            return status

        return run


def time_detector(folder: Path) -> list[float]:
    compiled = Compiled(folder, DETECTOR, "--axis=samples")
    model, _ = open_session(DETECTOR, threads=1)
    options, stream = ctypes.c_void_p(), ctypes.c_void_p()
    call(LIBRARY.rn_stream_options_create, ctypes.byref(options))
    call(LIBRARY.rn_stream_options_add_axis, options, b"samples")
    call(LIBRARY.rn_stream_open, model, options, ctypes.byref(stream))
    sides = Stream(LIBRARY, "rn_stream", stream), Stream(compiled.library, "it", compiled.state)

    rng = np.random.default_rng(0)
    signal = rng.normal(0, 0.1, SAMPLES).astype(np.float32)
    chunkings = {
        "160": list(range(0, SAMPLES + 1, 160)),
        "1,600": list(range(0, SAMPLES + 1, 1600)),
        "random sizes": [0, *sorted(rng.choice(SAMPLES, 500, replace=False).tolist()), SAMPLES],
    }
    return [
        compare(f"Detector, chunks of {name}", *(side.work(signal, ends) for side in sides))
        for name, ends in chunkings.items()
    ]


def read_feeds(case: Path) -> dict[str, Array]:
    graph = onnx.load(case / "model.onnx", load_external_data=False).graph
    weights = {weight.name for weight in graph.initializer}
    names = [port.name for port in graph.input if port.name not in weights]
    return {
        name: numpy_helper.to_array(onnx.load_tensor(case / f"test_data_set_0/input_{index}.pb"))
        for index, name in enumerate(names)
    }


def time_case(folder: Path, case: Path) -> float:
    feeds = read_feeds(case)
    np.savez(folder / "feeds.npz", allow_pickle=False, **feeds)
    compiled = Compiled(folder, case / "model.onnx", "-i", folder / "feeds.npz")

    model, session = open_session(case / "model.onnx", threads=1)
    for name, array in feeds.items():
        bind(session, name, array)
    call(LIBRARY.rn_session_run, session)

    outputs = (
        ctypes.c_void_p(LIBRARY.rn_session_output_at(session, ctypes.c_size_t(index)))
        for index in range(LIBRARY.rn_model_output_count(model))
    )
    rooms = [np.empty(LIBRARY.rn_tensor_bytes(output), np.uint8) for output in outputs]
    run = partial(compiled.library.it_run, compiled.state, *map(address, [*feeds.values(), *rooms]))
    return compare(f"`{case.name}`", partial(LIBRARY.rn_session_run, session), run)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench-compiled", description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path, metavar="CASE")
    cases = parser.parse_args().cases

    print(table(["Workload", "Library, ms", "Compiled, ms", "Ratio"], []))
    with tempfile.TemporaryDirectory() as top:
        ratios = time_detector(Path(top))
        ratios += [time_case(Path(tempfile.mkdtemp(dir=top)), case) for case in cases]
    print(f"\nGeometric mean: {two_decimals(statistics.geometric_mean(ratios))}")


if __name__ == "__main__":
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(str(error))

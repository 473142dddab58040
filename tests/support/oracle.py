"""Checking the runnel command against unoptimized ONNX Runtime."""

import hashlib
import itertools
import json
import os
import subprocess

import numpy as np
import onnxruntime
from graphs import Optional, Sequence
from onnx import MapProto, OptionalProto, SequenceProto, TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator

# Between them these cover both kernel tables, threads, and the optimizer on and off.
CONFIGURATIONS = (
    ("--threads", "1"),
    ("--threads", "2", "--isa", "scalar"),
    ("--threads", "2", "--no-optimize"),
)

# With this, all of those tests check a device instead.
if DEVICE := os.environ.get("RUNNEL_TEST_DEVICE"):
    CONFIGURATIONS = (("--device", DEVICE), ("--device", DEVICE, "--no-optimize"))


def reference_session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def specified(graph):
    """A graph's outputs by ONNX's own reference code, for where ONNX Runtime has no kernel."""
    return ReferenceEvaluator(graph.model()).run(None, graph.feeds)


def value_message(value):
    """A dict is a map, in which Python's floats are float32. What is no container is a tensor."""
    if isinstance(value, Optional):
        kind = OptionalProto.TENSOR if value.item is None else None
        return numpy_helper.from_optional(value.item, dtype=kind)
    if isinstance(value, dict):
        single = {k: np.float32(v) if isinstance(v, float) else v for k, v in value.items()}
        return map_message(single)
    if isinstance(value, Sequence):
        messages = [value_message(item) for item in value]
        is_map = bool(value) and isinstance(value[0], dict)
        return SequenceProto(**{"map_values" if is_map else "tensor_values": messages})
    return numpy_helper.from_array(np.asarray(value))


def map_message(entries):
    values = value_message(Sequence(np.asarray(value) for value in entries.values()))
    if any(isinstance(key, str) for key in entries):
        keys = [key.encode() for key in entries]
        return MapProto(key_type=TensorProto.STRING, string_keys=keys, values=values)
    return MapProto(key_type=TensorProto.INT64, keys=entries, values=values)


def reference_outputs(session, names, values):
    feeds = [value.item if isinstance(value, Optional) else value for value in values]
    outputs = session.run(None, dict(zip(names, feeds, strict=True)))
    return [Sequence(output) if isinstance(output, list) else output for output in outputs]


def write_case(folder, model, data_sets, rtol, atol):
    """Writes ONNX's test layout. A data set is a list of inputs and a list of outputs."""
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "data.json").write_text(json.dumps({"rtol": rtol, "atol": atol}))

    for number, data_set in enumerate(data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for role, arrays in zip(("input", "output"), data_set, strict=True):
            for index, array in enumerate(arrays):
                message = value_message(array)
                (data / f"{role}_{index}.pb").write_bytes(message.SerializeToString())


def tally(cases):
    """Notes a digest of each case for the differential run, which counts those that differ."""
    if path := os.environ.get("RUNNEL_TALLY"):
        with open(path, "a") as digests:
            for case in cases:
                files = [case / "model.onnx", *sorted(case.glob("*/input_*.pb"))]
                contents = b"".join(file.read_bytes() for file in files)
                print(hashlib.sha256(contents).hexdigest(), file=digests)


class Checker:
    """The `check` fixture. `check(graph)` compares one graph; `add` and `run` compare many."""

    def __init__(self, runnel, folder):
        self.runnel = runnel
        self.folder = folder
        self.numbers = itertools.count()
        self.pending = []

    def command(self, *arguments):
        command = [self.runnel, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)

    def write(self, graph, expected=None, also=(), rtol=1e-4, atol=1e-5):
        """A case's folder. `expected` stands in for ONNX Runtime; `also` lists more input lists."""
        model = graph.model()
        inputs = list(graph.feeds.values())
        if expected is not None:
            data_sets = [(inputs, expected)]
        else:
            session = reference_session(model)
            data_sets = [
                (arrays, reference_outputs(session, graph.feeds, arrays))
                for arrays in [inputs, *also]
            ]

        case = self.folder / f"case_{next(self.numbers)}"
        write_case(case, model, data_sets, rtol, atol)
        return case

    def add(self, graph, expected=None, **options):
        """Writes a case, and queues it for `run`."""
        self.pending.append(self.write(graph, expected, **options))
        return self.pending[-1]

    def run(self, *flags, configurations=CONFIGURATIONS):
        """Runs the queued cases, all in one process for each configuration."""
        cases, self.pending = self.pending, []
        assert cases, "no case was queued"
        tally(cases)
        for configuration in configurations:
            result = self.command("test", *cases, *configuration, *flags)
            assert result.returncode == 0, f"{configuration}\n{result.stdout}\n{result.stderr}"
            assert result.stdout.endswith(f"{len(cases)} passed, 0 failed\n")

    def finish(self):
        """Cases that were queued and never run have checked nothing."""
        assert not self.pending, f"{len(self.pending)} cases were queued, but never run"

    def __call__(self, graph, **options):
        self.add(graph, **options)
        self.run()

    def info(self, graph, *flags):
        """What `runnel info --json` says."""
        path = self.folder / f"model_{next(self.numbers)}.onnx"
        path.write_bytes(graph.model().SerializeToString())
        result = self.command("info", path, "--json", *flags)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def optimizes(self, graph, ops, **options):
        """The results hold, and the optimized graph has just these operators and counts."""
        assert self.info(graph)["optimized_ops"] == ops
        self(graph, **options)

    def fires(self, graph, rule, ops, **options):
        """The same, and `rule` had a part in it."""
        assert self.info(graph)["rules"][rule] > 0
        self.optimizes(graph, ops, **options)

    def refuses(self, graph, fragment):
        """Loading or running fails, with a message that holds `fragment`."""
        case = self.write(graph, expected=[np.zeros(1)] * len(graph.outputs))
        result = self.command("test", case)
        assert result.returncode == 1, result.stderr
        assert fragment in result.stdout + result.stderr

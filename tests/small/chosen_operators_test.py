"""Builds that hold only the operators which `runnel ops MODEL` lists. `./dev small` runs these."""

import json
import os
import platform
import re
import subprocess

import numpy as np
import onnx
import pytest
from build_folder import ROOT
from random_graphs import RandomGraph

from tests.runtime.stream.random_test import MOST_FRAMES, random_case

FOLDER = ROOT / "build-small"
TABLE = "neon" if platform.machine() == "aarch64" else "avx2"
DETECTOR, CLIP = ROOT / "models/vad/vad.onnx", ROOT / "models/vad/clip.wav"
LARGEST_LIBRARY = 700_000
GRAPH_COUNT = int(os.environ.get("RUNNEL_SMALL_GRAPHS", "25"))


def call(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def output_of(*command):
    result = call(*command)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


def configure(operators, tables=TABLE):
    choices = [f"-DRUNNEL_OPERATORS={operators.strip()}", f"-DRUNNEL_KERNEL_TABLES={tables}"]
    return ["cmake", "-S", ROOT, "-B", FOLDER, "-DRUNNEL_WERROR=ON", *choices]


def build(operators):
    """The command of a build with those operators. Only a few files depend on the choice."""
    output_of(*configure(operators))
    jobs = len(os.sched_getaffinity(0))
    output_of("cmake", "--build", FOLDER, "-j", jobs, "--target", "runnel", "runnel_shared")
    return FOLDER / "runnel"


def saved_bytes(folder, *command):
    output_of(*command, "-o", folder / "outputs.npz")
    with np.load(folder / "outputs.npz") as outputs:
        return {name: (array.shape, array.tobytes()) for name, array in outputs.items()}


def save(graph, folder):
    onnx.save(graph.model(), folder / "model.onnx")
    np.savez(folder / "inputs.npz", **graph.feeds)
    return folder / "model.onnx", "-i", folder / "inputs.npz"


def test_a_build_for_the_detector_is_small_and_streams_it(runnel, tmp_path):
    small = build(output_of(runnel, "ops", DETECTOR))

    output_of("strip", "-o", tmp_path / "stripped.so", FOLDER / "librunnel.so")
    size = (tmp_path / "stripped.so").stat().st_size
    print(f"\nlibrunnel.so takes {size:,} bytes")
    assert size < LARGEST_LIBRARY

    stream = ["stream", DETECTOR, "--axis", "samples", "-i", CLIP, "--isa", TABLE]
    assert saved_bytes(tmp_path, small, *stream) == saved_bytes(tmp_path, runnel, *stream)
    assert "this build has no devices" in call(small, "info", DETECTOR, "--device=opencl").stderr


@pytest.mark.parametrize("seed", range(GRAPH_COUNT))
def test_a_build_for_a_stream_gives_the_bits_of_the_whole_build(runnel, tmp_path, seed):
    model, *inputs = save(random_case(seed)[0], tmp_path)
    flags = [*inputs, "--axis=time", "--capacity", MOST_FRAMES]
    small = build(output_of(runnel, "ops", model, *flags))

    stream = ["stream", model, *flags, "--isa", TABLE]
    assert saved_bytes(tmp_path, small, *stream) == saved_bytes(tmp_path, runnel, *stream)


def test_it_names_all_that_another_model_needs(runnel, tmp_path):
    small = build(output_of(runnel, "ops", DETECTOR))
    text = "other (float[3] x) => (float[3] y) { a = Erf(x)  b = Relu(a)  y = Softmax(b) }"
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {text}')
    onnx.save(model, tmp_path / "other.onnx")

    result = call(small, "info", tmp_path / "other.onnx")
    assert result.returncode == 1
    assert "2 operators that this build of Runnel lacks: Erf, Softmax" in result.stderr

    result = call(small, "info", DETECTOR, "--isa", "scalar")
    assert result.returncode == 1
    assert "cannot use the scalar kernels: this build has none" in result.stderr


def test_a_rule_declines_without_its_operator_unless_the_graph_needs_it(tmp_path):
    small = build("Gemm;Mul;Sigmoid")
    header = '<ir_version: 10, opset_import: ["": 18]> g (float[2, 2] x) => (float[2, 2] y)'
    for name, body in ("swish", "s = Sigmoid(x)  y = Mul(x, s)"), ("gemm", "y = Gemm(x, x)"):
        onnx.save(onnx.parser.parse_model(f"{header} {{ {body} }}"), tmp_path / f"{name}.onnx")

    report = json.loads(output_of(small, "info", tmp_path / "swish.onnx", "--json"))
    assert report["optimized_ops"] == {"Sigmoid": 1, "Mul": 1}

    result = call(small, "info", tmp_path / "gemm.onnx")
    assert result.returncode == 1
    assert "leaves out MatMul: add it to RUNNEL_OPERATORS" in result.stderr


@pytest.mark.parametrize("seed", range(GRAPH_COUNT))
def test_a_build_for_a_graph_gives_the_bits_of_the_whole_build(runnel, tmp_path, seed):
    model, *inputs = save(RandomGraph(seed), tmp_path)
    small = build(output_of(runnel, "ops", model))

    fired = [json.loads(output_of(each, "info", model, "--json")) for each in (small, runnel)]
    ours, whole = ({rule: n for rule, n in report["rules"].items() if n} for report in fired)
    assert ours == whole

    for flags in [], ["--no-optimize"]:
        run = ["run", model, *inputs, "--isa", TABLE, *flags]
        assert saved_bytes(tmp_path, small, *run) == saved_bytes(tmp_path, runnel, *run)


def test_no_other_operator_calls_a_family_of_kernels_that_is_left_out():
    rules = (ROOT / "cmake/operators.cmake").read_text()
    lists = re.findall(r"^(?:family_serves\(\w+|set\(pools) ([^)]+)\)", rules, re.M)
    callers = " ".join(lists).replace("${pools}", "").split()
    listed = re.findall(r', "(.*)", "(.+)"\)', (ROOT / "ops/shared/operators.def").read_text())
    names = {f"{domain}.{name}".lstrip(".") for domain, name in listed}
    assert callers and set(callers) < names

    build(";".join(sorted(names - set(callers))))
    linked = set(output_of("nm", "--just-symbols", FOLDER / "librunnel.so").split())
    assert "rn_conv_run" in linked
    assert not {"rn_attention_run", "rn_block_multiply", "rn_pooling_run"} & linked


@pytest.mark.parametrize(
    ("choice", "message"),
    [(("Conv;Convolution",), "does not have: Convolution"), (("Conv", "avx3"), "has avx3, but")],
)
def test_a_mistaken_choice_is_refused_by_name(choice, message):
    result = call(*configure(*choice))
    assert result.returncode != 0
    assert message in " ".join(result.stderr.split())


def test_a_small_build_says_that_it_has_no_cache(runnel, tmp_path):
    small = build(output_of(runnel, "ops", DETECTOR))
    assert "this build has no cache" in call(small, "info", DETECTOR, "--cache", tmp_path).stderr

"""runnel ops, against ONNX's schemas and the manual."""

import json
import re
from pathlib import Path

import onnx
import pytest
from onnx import defs
from onnxruntime.capi.onnxruntime_pybind11_state import (
    get_all_operator_schema,
    get_all_opkernel_def,
)

MANUAL = Path(__file__).parents[3] / "docs" / "operators.md"


@pytest.fixture
def operators(check):
    report = json.loads(check.command("ops", "--json").stdout)
    return {(op["domain"], op["name"]): op for op in report["operators"]}


def test_each_operator_is_one_of_onnx_or_onnx_runtime_and_begins_in_its_opset(operators):
    first = {}
    for schema in defs.get_all_schemas_with_history():
        key = schema.domain, schema.name
        first[key] = min(schema.since_version, first.get(key, schema.since_version))

    for schema in get_all_operator_schema():
        first.setdefault((schema.domain, schema.name), schema.since_version)

    # Both began as experiments. That form of Upsample is not run, and that of the other is.
    first["", "Upsample"], first["", "ThresholdedRelu"] = 7, 1

    # ONNX Runtime has an experimental form of this one.
    first["", "MeanVarianceNormalization"] = 1

    # ONNX Runtime's optimizer writes this into models of any opset.
    first["", "LayerNormalization"] = 1

    wrong = {
        key: op["opsets"] for key, op in operators.items() if op["opsets"][0] != first.get(key)
    }
    assert not wrong, sorted(wrong)


def test_the_manual_says_why_for_each_of_onnx_runtime_s_operators_that_is_left_out(operators):
    table = MANUAL.read_text().split("### Those that are left out")[1].split("\n## ")[0]
    listed = set(re.findall(r"\w+", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))))

    kernels = [kernel for kernel in get_all_opkernel_def() if "nchwc" not in kernel.domain]
    lacking = {k.op_name for k in kernels if (k.domain, k.op_name) not in operators}
    assert lacking <= listed

    supported = {name for _, name in operators}
    assert not listed & supported - lacking, "the manual lists operators that Runnel runs"


def test_inputs_have_their_dtypes_and_fused_ones_are_left_out(operators):
    assert operators["", "MatMulInteger"]["inputs"] == [["uint8", "int8"]] * 4
    assert len(operators["", "Conv"]["inputs"]) == 3
    assert operators["", "RandomNormal"]["inputs"] == []


def test_the_manual_holds_the_table(check):
    table = check.command("ops").stdout
    assert MANUAL.read_text().endswith(f"```text\n{table}```\n"), "run ./dev format"


def save_model(path, body):
    header = '<ir_version: 10, opset_import: ["": 18]> g (float[2, 2] x) => (float[2, 2] y)'
    onnx.save(onnx.parser.parse_model(f"{header} {{ {body} }}"), path)
    return path


def test_models_need_their_own_operators_and_those_that_rules_make_of_them(check, tmp_path):
    swish = save_model(tmp_path / "swish.onnx", "s = Sigmoid(x)  y = Mul(x, s)")
    gemm = save_model(tmp_path / "gemm.onnx", "s = Sigmoid(x)  y = Gemm(x, s)")

    assert check.command("ops", swish).stdout == "Mul;Sigmoid;Swish\n"
    report = json.loads(check.command("ops", swish, gemm, "--json").stdout)
    assert sorted(report["needed"]) == ["Gemm", "MatMul", "Mul", "Sigmoid", "Swish"]


def test_a_gradient_adds_to_what_a_model_needs(check, tmp_path):
    model = save_model(tmp_path / "sine.onnx", "y = Sin(x)")
    needed = check.command("ops", model, "--gradient", "y,x").stdout.strip().split(";")
    assert {"Sin", "Cos", "ai.onnx.preview.training.Gradient"} <= set(needed)


def test_no_list_is_printed_when_one_model_cannot_be_read(check, tmp_path):
    result = check.command("ops", save_model(tmp_path / "a.onnx", "y = Sin(x)"), "absent.onnx")
    assert (result.returncode, result.stdout) == (1, "")
    assert "absent.onnx" in result.stderr

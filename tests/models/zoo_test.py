"""The zoo's catalog is well formed, and its verdicts can fail. Nothing here downloads a model."""

import ast
import math
from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from models.zoo.case import Case
from models.zoo.catalog import CATALOG, EXPORTERS, ZooError, find_case, read_catalog
from models.zoo.check import Match, compare
from models.zoo.noise import measure_noise, nudge
from models.zoo.reference import distance

ENTRY = "tiny: {source: here, licence: MIT, recipe: text.encoder, %s}"
WEIGHT = 1.5


def make_scaler(path):
    """y = x * 1.5, where x is one number, so that only the weights can be nudged."""
    graph = helper.make_graph(
        [helper.make_node("Mul", ["x", "weights"], ["y"])],
        "scaler",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [64])],
        [numpy_helper.from_array(np.full(64, WEIGHT, np.float32), "weights")],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 18)])
    onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)
    return [{"x": np.float32([1])}, {"x": np.float32([4])}]


# The last bit of the weights, scaled by the larger input.
SCALER_NOISE = 4 * float(np.spacing(np.float32(WEIGHT)))


@pytest.fixture
def case(runnel, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("RUNNEL_BUILD", str(runnel.parent))

    case = Case("scaler", make_scaler, tolerance=10 * SCALER_NOISE)
    case.prepare()
    return case


@pytest.mark.parametrize("entry", read_catalog().values(), ids=read_catalog())
def test_each_entry_fits_its_recipe(entry):
    module, _, function = entry.recipe.partition(".")
    tree = ast.parse((CATALOG.parent / "zoo/recipes" / f"{module}.py").read_text())
    (recipe,) = [node for node in tree.body if getattr(node, "name", None) == function]

    parameters = [parameter.arg for parameter in recipe.args.args[2:]]
    required = parameters[: len(parameters) - len(recipe.args.defaults)]
    assert set(required) <= set(entry.options) <= set(parameters)
    assert entry.options.get("base", entry.name) in read_catalog()


def test_both_exporters_are_used():
    assert {entry.exporter for entry in read_catalog().values()} >= set(EXPORTERS)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("noise: 1.0e-5, tolerance: 1.1e-4", "at most 10 times the noise"),
        ("noise: 1e-5, tolerance: 2e-5", "with a point"),
        ("noise: 1.0e-5", "tolerance"),
        ("noise: 1.0e-5, tolerance: 1.0e-5, license: MIT", "license"),
        ("noise: 1.0e-5, tolerance: 1.0e-5, exporter: jit", "torchscript or dynamo"),
    ],
)
def test_a_bad_entry_is_refused_by_name(tmp_path, fields, message):
    path = tmp_path / "zoo.yaml"
    path.write_text(ENTRY % fields)

    with pytest.raises(ZooError, match=f"tiny: .*{message}"):
        read_catalog(path)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ZooError, match=r"no model 'resnet'.*resnet18"):
        find_case("resnet")


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_nudge_reaches_only_the_neighbours(dtype):
    value = dtype(-0.3)
    nudged = nudge(np.full(100, value), np.random.default_rng(0))

    assert set(nudged) == {np.nextafter(value, dtype(-1)), value, np.nextafter(value, dtype(0))}


@pytest.mark.parametrize(
    "exact",
    [
        np.float32([0, -np.inf, np.finfo(np.float32).min] * 30),
        np.float32([2, 0.5] * 4),
        np.arange(100),
    ],
    ids=["masks", "settings", "integers"],
)
def test_a_nudge_leaves_exact_numbers_alone(exact):
    np.testing.assert_array_equal(nudge(exact, np.random.default_rng(0)), exact)


@pytest.mark.parametrize(
    "actual",
    [
        {"y": np.float32([1, np.nan])},
        {"y": np.float32([1])},
        {"y": np.float64([1, 1])},
        {"z": np.float32([1, 1])},
    ],
    ids=["nan", "shape", "dtype", "name"],
)
def test_no_tolerance_covers_another_kind_of_result(actual):
    assert distance(actual, {"y": np.float32([1, 1])}) == math.inf


def test_the_noise_is_the_effect_of_the_last_bit(case):
    assert measure_noise(case) == SCALER_NOISE


def test_a_tolerance_may_be_ten_times_the_measured_noise_and_no_more(case):
    assert compare(case).fault is None
    assert "more than 10 times" in compare(replace(case, tolerance=11 * SCALER_NOISE)).fault


def test_a_tolerance_that_silence_would_pass_fails():
    assert "too close to the largest" in Match(0.9, noise=0.4, tolerance=1.3, error=0.0).fault


def test_a_wrong_element_in_any_data_set_fails(case):
    measure_noise(case)
    wrong = np.full(64, 4 * WEIGHT, np.float32)
    wrong[-1] += 0.25
    path = case.folder / "test_data_set_1/output_0.pb"
    onnx.save_tensor(numpy_helper.from_array(wrong, "y"), path)

    assert "Runnel is 2.5e-01 away" in compare(case).fault


def test_a_model_that_runnel_refuses_fails_with_its_message(case):
    measure_noise(case)
    (case.folder / "weights").unlink()

    with pytest.raises(ZooError, match="weights"):
        compare(case)

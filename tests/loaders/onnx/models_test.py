"""What a model holds beside its weights, and files that are no model."""

import gzip
import io
import pickle
import zipfile

import numpy as np
import pytest
from graphs import Graph
from model_files import constant_node, field, model_with_node, outputs_of, refusal, save
from onnx import AttributeProto, TensorProto, helper, numpy_helper


def identity_model():
    return model_with_node(helper.make_node("Identity", ["x"], ["y"]))


def zip_archive():
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    return contents.getvalue()


MISTAKES = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "HTML page": b"\xef\xbb\xbf\n\n<!DOCTYPE html>\n<html></html>",
    "zip archive or a PyTorch checkpoint": zip_archive(),
    "pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "gzip": gzip.compress(identity_model().SerializeToString(), mtime=0),
    "safetensors": (8).to_bytes(8, "little") + b'{"a":{}}',
    "truncated after 30 bytes": identity_model().SerializeToString()[:30],
    "not an ONNX": b"Entry not found",
}


@pytest.mark.parametrize("fragment", MISTAKES)
def test_a_mistaken_file_is_recognized(check, fragment):
    assert fragment in refusal(check, save(check, MISTAKES[fragment]))


def test_a_tensor_file_is_no_model(check):
    tensor = numpy_helper.from_array(np.zeros(3), "x")
    assert "not an ONNX" in refusal(check, save(check, tensor.SerializeToString()))


def test_path_errors_name_the_file(check, tmp_path):
    assert "No such file" in refusal(check, tmp_path / "missing.onnx")
    assert "there is no .onnx file here" in refusal(check, f"{tmp_path}/")


def test_a_hundred_thousand_nodes_load(check):
    g = Graph()
    value = g.input(g.random(2, 3))
    for _ in range(100_000):
        value = g.Flatten(value, axis=1)
    assert check.info(g.output(value))["nodes"] == 100_000


def test_a_name_with_a_nul_is_refused(check):
    model = model_with_node(helper.make_node("Identity", ["x\0other"], ["y"]))
    assert "holds a NUL" in refusal(check, save(check, model))


def test_unknown_fields_are_skipped(check):
    model = identity_model().SerializeToString() + field(1000, b"\0from a later ONNX")
    assert check.command("info", save(check, model)).returncode == 0


def test_attributes_of_old_files_lack_a_type(check):
    g = Graph()
    branch = g.body()
    branch.output(branch.Constant(value=numpy_helper.from_array(np.arange(3))))
    g.output(g.If(True, then_branch=branch, else_branch=branch))
    g.output(g.Constant(value_int=0), g.Constant(value_ints=[1, 2]))
    g.output(g.Constant(value_float=0.5), g.Constant(value_floats=[1.5]))
    g.output(g.Pad([4, 5], [1, 0], mode="edge"))

    for node in g.nodes:
        for attribute in node.attribute:
            attribute.ClearField("type")
            for inner in attribute.g.node:
                inner.attribute[0].ClearField("type")

    outputs = [output.tolist() for output in outputs_of(check, save(check, g.model()))]
    assert outputs == [[0, 1, 2], 0, [1, 2], 0.5, [1.5], [4, 4, 5]]


def test_local_functions_take_attributes_and_defaults(check):
    node = helper.make_node("Flatten", ["input"], ["output"], domain="ai.onnx")
    node.attribute.append(AttributeProto(name="axis", ref_attr_name="cut", type=AttributeProto.INT))
    opsets = [helper.make_opsetid("ai.onnx", 21)]
    function = helper.make_function("local", "Fold", ["input"], ["output"], [node], opsets)
    function.attribute_proto.append(helper.make_attribute("cut", 2))

    g = Graph()
    data = g.random(2, 3, 4)
    model = g.output(g.Fold(data, domain="local"), g.Fold(data, domain="local", cut=0)).model()
    model.functions.append(function)
    assert [output.shape for output in outputs_of(check, save(check, model))] == [(6, 4), (1, 24)]


COMPLEX = helper.make_tensor_type_proto(TensorProto.COMPLEX128, None)


@pytest.mark.parametrize(
    ("declared", "fragment"),
    [
        (helper.make_sparse_tensor_type_proto(TensorProto.FLOAT, None), "a sparse tensor"),
        (COMPLEX, "complex128"),
        (helper.make_sequence_type_proto(COMPLEX), "complex128"),
    ],
)
def test_an_unsupported_port_is_named(check, declared, fragment):
    model = identity_model()
    model.graph.input[0].type.CopyFrom(declared)
    message = refusal(check, save(check, model))
    assert message.startswith('input "x": ')
    assert fragment in message


def test_a_bad_attribute_is_named_with_its_node(check):
    model = model_with_node(constant_node(name="table", value=TensorProto(data_type=1, dims=[2])))
    assert refusal(check, save(check, model)).startswith(
        'node "table" (Constant): attribute "value"'
    )


def test_metadata_lists_standard_fields_and_then_properties(check):
    g = Graph()
    model = g.output(g.Identity(g.input([1]))).model()
    model.producer_name, model.model_version, model.doc_string = "maker", 3, "Finds speech."
    helper.set_model_props(model, {"sample_rate": "16000", "blank": ""})
    g.model = lambda: model

    assert list(check.info(g)["metadata"].items()) == [
        ("producer_name", "maker"),
        ("model_version", "3"),
        ("doc_string", "Finds speech."),
        ("graph_name", "test"),
        ("sample_rate", "16000"),
        ("blank", ""),
    ]


def test_an_input_with_a_shape_needs_an_element_type(check):
    model = identity_model()
    model.graph.input[0].type.tensor_type.elem_type = 0
    assert '"x" has a shape but no element type' in refusal(check, save(check, model))

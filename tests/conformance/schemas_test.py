"""The registry against the installed onnx package's schemas, a version at a time."""

import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from graphs import Graph
from onnx import AttributeProto, TensorProto, defs, helper
from oracle import write_case

VERSIONS = Path(__file__).with_name("versions.txt")
UNSUPPORTED = {"ImageDecoder", "Adagrad", "Adam", "Momentum"}

# Forms of the first opsets that no exporter wrote, with what Runnel does not take of them.
REFUSED_FORMS = {
    "Tile-1": "it has 3 inputs",
    "Upsample-1": 'attribute "height_scale" is not supported',
}

# Strings cannot be summed or interpolated.
REFUSED_TYPES = {name: {"string"} for name in ("Col2Im", "GridSample", "Resize", "Upsample")}

SAMPLES = {
    AttributeProto.INT: 1,
    AttributeProto.INTS: [1],
    AttributeProto.FLOAT: 1.0,
    AttributeProto.FLOATS: [1.0],
    AttributeProto.STRING: "a",
    AttributeProto.STRINGS: ["a"],
    AttributeProto.TENSOR: helper.make_tensor("", TensorProto.FLOAT, [1], [1]),
    AttributeProto.SPARSE_TENSOR: helper.make_tensor("", TensorProto.FLOAT, [1], [1]),
    AttributeProto.GRAPH: helper.make_graph([], "body", [], []),
    AttributeProto.TYPE_PROTO: helper.make_tensor_type_proto(TensorProto.FLOAT, None),
}

# What a load says of a form that it does not know, as opposed to values that make no sense.
UNKNOWN_FORM = r'attribute "\w+" is not supported|lacks|opset|it (has|cannot have) \d+ (in|out)puts'


def schemas():
    """In order. A deprecated one only marks where its operator ends."""
    found = defs.get_all_schemas_with_history()
    found.sort(key=lambda schema: (schema.domain, schema.name, schema.since_version))
    return [schema for schema in found if schema.name not in UNSUPPORTED]


@pytest.fixture
def operators(check):
    report = json.loads(check.command("ops", "--json").stdout)
    return {(op["domain"], op["name"]): op for op in report["operators"]}


def test_every_version_of_every_operator_has_been_read():
    """A version may change a result or a default and nothing else, which only reading it shows."""
    versions = defaultdict(list)
    for schema in schemas():
        versions[f"{schema.domain}.{schema.name}".lstrip(".")].append(schema.since_version)

    installed = {" ".join(map(str, [name, *numbers])) for name, numbers in versions.items()}
    followed = {line for line in VERSIONS.read_text().splitlines() if not line.startswith("#")}
    assert installed == followed, "follow what is new in these, and then record it in versions.txt"


def test_every_operator_reaches_the_newest_opset_of_its_domain(operators):
    newest = defs.C.schema_version_map()
    for schema in schemas():
        assert operators[schema.domain, schema.name]["opsets"][1] == newest[schema.domain][1]


def dtype_names(parameter):
    tensors = (re.fullmatch(r"tensor\((?!complex)(\w+)\)", name) for name in parameter.types)
    renamed = {"float": "float32", "double": "float64"}
    return {renamed.get(match[1], match[1]) for match in tensors if match}


def test_every_input_takes_the_types_of_its_newest_version(operators):
    newest = {(schema.domain, schema.name): schema for schema in schemas() if not schema.deprecated}
    missing = defaultdict(set)
    for key, schema in newest.items():
        for parameter, dtypes in zip(schema.inputs, operators[key]["inputs"], strict=False):
            if lacking := dtype_names(parameter) - set(dtypes):
                missing[schema.name] |= lacking
    assert missing == REFUSED_TYPES


def fullest_model(schema):
    """One node with all its inputs, outputs and attributes, whose values are of no account."""
    inputs, outputs = (
        [f"{role}_{index}" for index in range(len(parameters))]
        for role, parameters in (("input", schema.inputs), ("output", schema.outputs))
    )
    attrs = {name: SAMPLES[attr.type.value] for name, attr in schema.attributes.items()}
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain, **attrs)

    ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in inputs]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs]
    opsets = [helper.make_opsetid(schema.domain, schema.since_version)]
    return helper.make_model(helper.make_graph([node], "g", ports, results), opset_imports=opsets)


def test_every_version_has_its_inputs_outputs_and_attributes(check, tmp_path):
    folder = tmp_path / "forms"
    forms = [schema for schema in schemas() if not schema.deprecated]
    for schema in forms:
        name = f"{schema.name}-{schema.since_version}"
        write_case(folder / name, fullest_model(schema), [([], [])], rtol=0, atol=0)

    verdicts = dict(
        re.findall(r"^FAIL \S*/([\w-]+): (.*)", check.command("test", folder).stdout, re.M)
    )
    assert len(verdicts) == len(forms)

    faults = {name: re.search(UNKNOWN_FORM, message) for name, message in verdicts.items()}
    assert {name: fault[0] for name, fault in faults.items() if fault} == REFUSED_FORMS


@pytest.mark.parametrize("op", ["Relu", "NotYetInvented"])
def test_a_newer_opset_is_refused_in_words_that_say_so(check, op):
    g = Graph(opset=defs.onnx_opset_version() + 1)
    g.output(g.node(op, g.input(g.random(2))))
    check.refuses(g, f"opset {g.opset} of ai.onnx, which is newer than this release of Runnel")

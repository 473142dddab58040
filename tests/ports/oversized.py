"""Cases that would pass if sizes wrapped at 32 bits."""

import os
import shutil

import numpy as np
import onnx
from graphs import Graph
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from oracle import write_case

WRAP = 2**32
PAIR = np.array([1, 2], np.float32)


def write_weight_case(folder, dims=(2,), **external):
    """The model gives a weight of two floats, which it keeps apart if `external` says how."""
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=dims)
    if external:
        weight.data_location = TensorProto.EXTERNAL
        for key, value in external.items():
            weight.external_data.add(key=key, value=str(value))
    else:
        weight.raw_data = PAIR.tobytes()

    nodes = [helper.make_node("Identity", ["w"], ["y"])]
    graph = helper.make_graph(nodes, "g", [], [helper.make_empty_tensor_value_info("y")], [weight])
    write_case(folder, helper.make_model(graph), [([], [PAIR])], rtol=0, atol=0)
    (folder / "data").write_bytes(PAIR.tobytes())
    return folder


def write_expansion(folder, shape):
    g = Graph()
    g.output(g.Expand(g.input(PAIR[:1]), g.input(np.array(shape, np.int64))))
    write_case(folder, g.model(), [(list(g.feeds.values()), [PAIR])], rtol=0, atol=0)
    return folder


def lengthen(path):
    """The file gains a hole, which takes no room on the disk."""
    os.truncate(path, path.stat().st_size + WRAP)
    return path.parent


def write_refusals(scratch):
    """Each case's folder, and words that its refusal must have."""
    shape, file = "is too large to address", "bytes are too many to address"
    return {
        write_weight_case(scratch / "long-axis", [WRAP + 2]): shape,
        write_weight_case(scratch / "many-bytes", [WRAP // 4 + 2]): shape,
        write_expansion(scratch / "long-result", [WRAP + 2]): shape,
        write_expansion(scratch / "wide-result", [2**16, 2**16]): shape,
        write_expansion(scratch / "just-over", [2**28]): shape,
        write_expansion(scratch / "just-under", [2**28 - 1]): "out of memory",
        write_weight_case(scratch / "offset", location="data", offset=WRAP): f"at offset {WRAP}",
        write_weight_case(scratch / "length", location="data", length=WRAP + 8): f"is {WRAP + 8}",
        lengthen(write_weight_case(scratch / "long-model") / "model.onnx"): file,
        lengthen(write_weight_case(scratch / "long-data", location="data") / "data"): file,
    }


def enlarge_tensor(tensor, place):
    array = numpy_helper.to_array(tensor).copy()
    array.flat[place] += WRAP
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))
    return tensor


def enlarged_attributes(model, node):
    """Yields a name while the model has one number enlarged, for each in turn."""
    for attr in node.attribute:
        if attr.type == AttributeProto.INT and attr.i < WRAP:
            attr.i += WRAP
            yield attr.name, "model.onnx", model
            attr.i -= WRAP
        for place in (0, -1) if attr.ints and max(attr.ints) < WRAP else ():
            attr.ints[place] += WRAP
            yield f"{attr.name}{place}", "model.onnx", model
            attr.ints[place] -= WRAP


def enlarged_inputs(model, node, case):
    for index, port in enumerate(model.graph.input):
        file = f"test_data_set_0/input_{index}.pb"
        if port.type.tensor_type.elem_type != TensorProto.INT64 or port.name not in node.input:
            continue
        for place in (0, -1):
            tensor = onnx.load_tensor(case / file)
            if 0 not in tensor.dims:
                name = f"input{list(node.input).index(port.name)}{place}"
                yield name, file, enlarge_tensor(tensor, place)


def write_enlarged(cases, scratch, repeats=3):
    """Copies of cases with 2^32 added to one number: a few for each attribute and input of each
    operator. Their expected outputs stay as they were."""
    counts = {}
    for case in cases:
        model = onnx.load(case / "model.onnx")
        node = model.graph.node[0]
        if len(model.graph.node) > 1 or node.op_type == "Loop":
            continue

        for changes in (enlarged_attributes(model, node), enlarged_inputs(model, node, case)):
            for name, file, message in changes:
                key = f"{node.op_type}-{name}"
                counts[key] = counts.get(key, 0) + 1
                if counts[key] <= repeats:
                    copy = shutil.copytree(case, scratch / f"{key}-{counts[key]}")
                    (copy / file).write_bytes(message.SerializeToString())
    return sorted(scratch.iterdir())

"""ONNX's own cases of operators, compiled many to a model. `./dev compiled` runs them."""

import os
import re
import subprocess
from collections import defaultdict

import numpy as np
import onnx
import pytest
from compiled import check_whole
from onnx import TensorProto, compose, helper, numpy_helper

from tests.conformance.cases import suite_folder
from tests.conformance.suite import EXCEPTIONS, read_exceptions

pytestmark = pytest.mark.skipif("RUNNEL_COMPILED" not in os.environ, reason="takes minutes")

PARTS = 16
PLAIN_DTYPES = {TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BOOL}
PLAIN_DTYPES |= {getattr(TensorProto, f"{u}INT{n}") for u in ("", "U") for n in (8, 16, 32, 64)}
FAIR_REFUSALS = ("depends on data", "no memory for strings", "takes no turn", "cannot hold")
RANDOM = re.compile("random|bernoulli|multinomial|training_dropout")


def as_part(case, prefix):
    """The case's model and feeds. Inputs that may settle shapes become constants."""
    model = compose.add_prefix(onnx.load(case / "model.onnx"), prefix, rename_functions=False)
    feeds = {}
    for index, port in reversed(list(enumerate(model.graph.input))):
        path = case / f"test_data_set_0/input_{index}.pb"
        if port.type.tensor_type.elem_type == 0 or not path.exists():
            return None

        tensor = onnx.load_tensor(path)
        tensor.name = port.name
        may_settle = len(tensor.dims) <= 1 and np.prod(tensor.dims) <= 8 and index > 0
        if may_settle or tensor.data_type not in PLAIN_DTYPES:
            model.graph.initializer.append(tensor)
            del model.graph.input[index]
        else:
            feeds[port.name] = numpy_helper.to_array(tensor)

    # The library hands these to OpenBLAS, which a compiled model does not have.
    is_product = model.graph.node[0].op_type in ("Einsum", "MatMul", "Gemm")
    if is_product and any(feed.dtype == np.float64 for feed in feeds.values()):
        return None

    outputs = (port.type.tensor_type.elem_type for port in model.graph.output)
    return (model, feeds) if feeds and all(dtype in PLAIN_DTYPES for dtype in outputs) else None


def merge(models):
    fields = "node", "input", "output", "initializer"
    nodes, inputs, outputs, weights = (
        [item for model in models for item in getattr(model.graph, field)] for field in fields
    )
    graph = helper.make_graph(nodes, "merged", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=models[0].opset_import, ir_version=10)


def parts_by_opsets(share):
    suite = suite_folder()
    failing = read_exceptions(EXCEPTIONS)
    groups = defaultdict(dict)

    for number, case in enumerate(sorted((suite / "node").iterdir())):
        is_wanted = f"node/{case.name}" not in failing and not RANDOM.search(case.name)
        if is_wanted and "expanded" not in case.name and (part := as_part(case, f"c{number}_")):
            opsets = tuple(sorted((each.domain, each.version) for each in part[0].opset_import))
            groups[opsets][f"c{number}_"] = part
    return [
        group for number, (_, group) in enumerate(sorted(groups.items())) if number % PARTS == share
    ]


def without_refused(shell, group):
    """Drops the cases that cannot be bounded, each of which a refusal must name."""
    while group:
        onnx.save(merge([model for model, _ in group.values()]), shell.folder / "model.onnx")
        feeds = {name: feed for _, own in group.values() for name, feed in own.items()}
        np.savez(shell.folder / "feeds.npz", **feeds)

        words = [shell.runnel, "compile", "model.onnx", "-i", "feeds.npz", "-o", "trial"]
        result = subprocess.run(
            words, cwd=shell.folder, capture_output=True, text=True, check=False
        )
        if result.returncode == 0:
            return feeds

        assert any(reason in result.stderr for reason in FAIR_REFUSALS), result.stderr
        del group[re.search(r'"(c\d+_)', result.stderr)[1]]
    return None


@pytest.mark.parametrize("share", range(PARTS))
def test_the_operators_have_the_librarys_bits(shell, share):
    for group in parts_by_opsets(share):
        count = len(group)
        if (feeds := without_refused(shell, group)) is not None:
            check_whole(shell, "model.onnx", feeds)
        print(f"{len(group)} of {count} cases")

"""A thread with 256 KiB of stack loads, runs and streams whatever the limits allow."""

import numpy as np
import pytest
from build_folder import IS_SANITIZED
from fault_cases import probe, save_case, save_graph, suite_cases, thorough
from graphs import Graph, Sequence, strings
from microsoft import microsoft
from onnx import TensorProto, helper

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer's frames are larger")

NESTING = 48
LONG = 5000


def heavy_work(g, x):
    """The kernels with the largest frames, for the bottom of a nest. It keeps [1, 32, 8, 8]."""
    x = g.Relu(g.Conv(g.Reshape(x, [1, 32, 8, 8]), g.random(32, 32, 3, 3), pads=[1] * 4))
    x = g.Attention(x, x, x)
    levels, scales = g.random(8, 1, 8, dtype=np.uint8), g.random(8, 1)
    x = microsoft(g, "MatMulNBits", x, levels, scales, K=8, N=8, block_size=16)
    x = g.Cast(g.Tanh(g.Mul(x, g.Sigmoid(x))), to=TensorProto.DOUBLE)
    return g.Cast(g.MatMul(x, x), to=TensorProto.FLOAT)


def in_branch(g, x, inner):
    taken, other = g.body(), g.body()
    taken.output(inner(taken, x))
    other.output(other.Neg(x))
    return g.If(g.Less(g.ReduceMin(x, keepdims=0), 1e9), then_branch=taken, else_branch=other)


def in_planned_branch(g, x, inner):
    taken, other = g.body(), g.body()
    taken.output(inner(taken, x))
    other.output(other.Neg(x))
    return g.If(g.Less(g.Size(x), 10**9), then_branch=taken, else_branch=other)


def in_loop(g, x, inner):
    turn = g.body()
    _, going = turn.input(np.int64(0)), turn.input(np.bool_(True))
    turn.output(going, inner(turn, turn.input(np.float32(0), [None] * 4)))
    return g.Loop(1, np.bool_(True), x, body=turn)


def in_scan(g, x, inner):
    step = g.body()
    step.output(inner(step, step.input(np.float32(0), [None] * 4)))
    return g.Squeeze(g.Scan(g.Unsqueeze(x, [0]), body=step, num_scan_inputs=1), [0])


def call(functions, g, x, inner):
    """A function's weights are Constant nodes."""
    body = g.body()
    result = inner(body, "x")
    constants = [helper.make_node("Constant", [], [w.name], value=w) for w in body.weights]
    name = f"Function{len(functions)}"
    opsets = [helper.make_opsetid(*pair) for pair in {"": g.opset, "local": 1, **g.domains}.items()]
    functions.append(
        helper.make_function("local", name, ["x"], [result], constants + body.nodes, opsets)
    )
    return g.node(name, x, domain="local")


def nested(folder, wrap, function_depths):
    """Levels are subgraphs, but for those that must be calls to keep a message's depth legal."""
    functions = []

    def level(depth):
        if depth == NESTING - 1:
            return heavy_work
        if wrap is None or depth in function_depths:
            return lambda g, x: call(functions, g, x, level(depth + 1))
        return lambda g, x: wrap(g, x, level(depth + 1))

    g = Graph(opset=23)
    model = g.output(level(0)(g, g.input(g.random(1, 32, 8, 8), ["n", 32, 8, 8]))).model()
    model.functions.extend(functions)
    return save_case(folder, model, list(g.feeds.values()))


@pytest.mark.parametrize("wrap", [in_branch, in_planned_branch, in_loop, in_scan, None])
def test_the_deepest_subgraphs_and_functions(tmp_path, wrap):
    assert probe("stack", [nested(tmp_path / "case", wrap, [30])])


def test_the_deepest_containers(tmp_path):
    kind = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
    value = helper.make_tensor("", TensorProto.FLOAT, [1], [1])
    value = helper.make_sequence("", 1, [value])
    for _ in range(31):
        kind = helper.make_sequence_type_proto(kind)
        value = helper.make_sequence("", value.SEQUENCE, [value])

    g = Graph()
    g.inputs.append(helper.make_value_info("x", helper.make_sequence_type_proto(kind)))
    case = save_case(tmp_path / "case", g.output(g.Identity("x")).model(), [Sequence()])
    (case / "test_data_set_0/input_0.pb").write_bytes(value.SerializeToString())
    assert probe("stack", [case])


LINKS = {
    "elementwise": lambda g, y, _: g.Add(g.Tanh(y), y),
    "views": lambda g, y, _: g.Squeeze(g.Unsqueeze(y, [0]), [0]),
    "transposes": lambda g, y, _: g.Transpose(g.Neg(g.Transpose(y))),
    "formulas": lambda g, y, x: g.Slice(g.Concat(y, y, x, axis=0), [1], [99], [0], [3]),
    "shapes": lambda g, y, _: g.Reshape(y, g.Max(g.Shape(y), [0, 1])),
}


@pytest.mark.parametrize("link", LINKS)
def test_a_long_chain_in_the_worst_order(tmp_path, link):
    g = Graph()
    y = x = g.input(g.random(4, 2), ["time", 2])
    while len(g.nodes) < LONG:
        y = LINKS[link](g, y, x)

    g.output(y)
    g.nodes.reverse()
    metadata = {} if link == "formulas" else {"axis": "time"}
    assert probe("stack", [save_graph(tmp_path / "case", g, **metadata)])


def test_the_gradient_of_a_long_chain(tmp_path):
    g = Graph()
    y = x = g.input(g.random(4))
    for _ in range(LONG):
        y = g.Sin(y)
    g.output(g.Gradient(x, xs=[x], y=y, domain="ai.onnx.preview.training"))
    assert probe("stack", [save_graph(tmp_path / "case", g)])


def test_a_mask_that_takes_a_long_chain_to_compute(tmp_path):
    g = Graph()
    x = g.input(g.random(1, 1, 4, 4), [1, 1, "time", 4])
    places = g.Range(0, g.Gather(g.Shape(x), 2), 1)
    later = places
    for _ in range(LONG // 2):
        later = g.Sub(g.Add(later, 1), 1)

    mask = g.Where(g.Less(g.Unsqueeze(places, [1]), later), -np.inf, 0.0)
    scores = g.Add(g.MatMul(x, g.Transpose(x, perm=[0, 1, 3, 2])), mask)
    g.output(g.MatMul(g.Softmax(scores), x))
    assert probe("stack", [save_graph(tmp_path / "case", g)])


def test_a_tree_that_is_one_long_branch(tmp_path):
    """Node 2i tests, and its children are the leaf 2i + 1 and node 2i + 2."""
    nodes = range(2 * LONG + 1)
    leaves = [*nodes[1::2], nodes[-1]]
    is_leaf = set(leaves).__contains__

    g = Graph()
    tree = g.TreeEnsembleRegressor(
        g.input(np.float32([[LONG * 3], [7]])),
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=[0] * len(nodes),
        nodes_nodeids=nodes,
        nodes_featureids=[0] * len(nodes),
        nodes_values=[float(node) for node in nodes],
        nodes_modes=["LEAF" if is_leaf(node) else "BRANCH_LEQ" for node in nodes],
        nodes_truenodeids=[0 if is_leaf(node) else node + 1 for node in nodes],
        nodes_falsenodeids=[0 if is_leaf(node) else node + 2 for node in nodes],
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights=[1.0] * len(leaves),
    )
    assert probe("stack", [save_graph(tmp_path / "case", g.output(tree))])


@pytest.mark.parametrize("pattern", ["(" * 50_000 + "a" + ")*" * 50_000, r"(?i)\p{Lu}+"], ids=len)
def test_the_deepest_pattern(tmp_path, pattern):
    g = Graph()
    g.output(g.RegexFullMatch(g.input(strings(["a" * 100])), pattern=pattern))
    assert probe("stack", [save_graph(tmp_path / "case", g)])


def test_whole_models_and_the_rest_of_the_api(cases):
    assert probe("stack", cases) == len(cases)


@thorough
def test_every_operator():
    assert probe("stack", suite_cases()) > 1500

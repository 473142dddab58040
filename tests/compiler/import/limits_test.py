"""Small files that ask for endless work or memory, under caps on both."""

import json
from functools import partial

import numpy as np
import pytest
from caps import cap
from graphs import Graph, strings
from model_files import LOCAL, define, field, model_with_node
from onnx import helper, numpy_helper

MODEL_GRAPH, GRAPH_NODE, NODE_ATTRIBUTE, ATTRIBUTE_GRAPH = 7, 1, 5, 6


def save(shell, model):
    if isinstance(model, Graph):
        model = model.model()
    (shell.folder / "model.onnx").write_bytes(
        model if isinstance(model, bytes) else model.SerializeToString()
    )
    return "model.onnx"


def info(shell, model, mebibytes=256):
    words = ["info", save(shell, model), "--json", "--threads", 1]
    return json.loads(shell(*words, preexec_fn=partial(cap, mebibytes)).stdout)


def nested_graphs(depth):
    graph = b""
    for _ in range(depth):
        graph = field(GRAPH_NODE, field(NODE_ATTRIBUTE, field(ATTRIBUTE_GRAPH, graph)))
    return field(MODEL_GRAPH, graph)


def tower(height, calls, base=lambda f, a: [f.Neg(a)]):
    """Each function calls the one below it so many times over."""

    def body(level, f, a):
        for _ in range(calls):
            a = f.node(f"F{level - 1}", a, domain=LOCAL)
        return [a]

    g = Graph()
    model = g.output(g.node(f"F{height}", g.input(g.random(1)), domain=LOCAL)).model()
    model.functions.append(define("F0", ["a"], base))
    model.functions.extend(define(f"F{n}", ["a"], partial(body, n)) for n in range(1, height + 1))
    return model


def with_opsets(count):
    model = model_with_node(helper.make_node("Neg", ["x"], ["y"]))
    model.opset_import.extend(helper.make_opsetid(f"d{i}", 1) for i in range(count - 1))
    return model


def with_inputs(count):
    g = Graph()
    return g.output(*[g.input(np.float32(0)) for _ in range(count)][:1])


def with_name(length):
    return model_with_node(helper.make_node("Neg", ["x"], ["y"], name="n" * length))


def with_rank(rank):
    g = Graph()
    return g.output(g.Unsqueeze(g.input(np.float32(0)), list(range(rank))))


def with_attributes(count):
    return model_with_node(
        helper.make_node("Neg", ["x"], ["y"], **{f"a{i}": 1 for i in range(count)})
    )


def with_sizes(*sizes):
    g = Graph()
    return g.output(g.Size(g.Expand(g.input(np.float32(0)), list(sizes))))


def with_input_shape(*shape):
    g = Graph()
    return g.output(g.Neg(g.input(g.random(*[1] * len(shape)), shape)))


def with_table_in_many_calls():
    keys = list(range(20_000))
    table = {"domain": "ai.onnx.ml", "keys_int64s": keys, "values_int64s": keys}
    model = tower(16, 2, lambda f, a: [f.LabelEncoder(a, **table)])
    model.functions[0].opset_import.append(helper.make_opsetid("ai.onnx.ml", 4))
    return model


EXCESSES = {
    "nest too deeply": lambda: nested_graphs(3000),
    "too many nodes": lambda: field(MODEL_GRAPH, field(GRAPH_NODE, b"") * 4_000_000),
    "over and over": lambda: field(MODEL_GRAPH, field(GRAPH_NODE, b"")) * 100_000,
    "may nest 48 deep": lambda: tower(48, 1),
    "limit of 2000000 nodes": lambda: tower(40, 2),
    "limit of 1 GiB": lambda: tower(14, 2, lambda f, a: [f.Sum(*[a] * 2000)]),
    "attributes are over the limit": with_table_in_many_calls,
    "has 65537 bytes, but the limit is 65536": lambda: with_name(65537),
    "1025 attributes, but the limit is 1024": lambda: with_attributes(1025),
    "1025 opsets, but the limit is 1024": lambda: with_opsets(1025),
    "4097 inputs, but the limit is 4096": lambda: with_inputs(4097),
    "rank 13, but the limit is 12": lambda: with_rank(13),
    "[4294967296, 4294967296] is too large": lambda: with_sizes(2**32, 2**32),
    "[1, 1073741824, 1073741824] is too large": lambda: with_input_shape("n", 2**30, 2**30),
}


@pytest.mark.parametrize("cause", EXCESSES)
def test_a_file_past_a_limit_is_refused(shell, cause):
    assert cause in shell.error("info", save(shell, EXCESSES[cause]()), preexec_fn=cap)


@pytest.mark.parametrize(
    "model", [tower(47, 1), with_name(65536), with_opsets(1024), with_inputs(4096), with_rank(12)]
)
def test_a_file_at_a_limit_loads(shell, model):
    assert len(info(shell, model)["outputs"]) == 1


def test_a_fault_deep_in_calls_with_long_names_is_still_named(shell):
    model = tower(40, 1, lambda f, a: [f.Add(a, "ghost")])
    for function in model.functions:
        function.node[0].name = "n" * 200
    assert 'gives the value "ghost"' in shell.error("info", save(shell, model))


def test_each_of_many_functions_is_found_at_once(shell):
    g = Graph()
    value = g.input(g.random(1))
    names = [f"{'F' * 200}{i}" for i in range(20_000)]
    for name in names:
        value = g.node(name, value, domain=LOCAL)

    model = g.output(value).model()
    model.functions.extend(helper.make_function(LOCAL, n, ["a"], ["a"], [], []) for n in names)
    assert info(shell, model)["optimized_nodes"] == 0


def test_a_constant_that_doubles_is_folded_only_so_far(shell):
    g = Graph()
    value = g.constant(g.random(100))
    for _ in range(40):
        value = g.Concat(value, value, axis=0)

    assert info(shell, g.output(value), 512)["outputs"][0]["shape"] == [100 * 2**40]
    assert "memory limit" in shell.error("run", "model.onnx", preexec_fn=partial(cap, 512))


def test_many_small_constants_are_folded_only_so_far(shell):
    g = Graph()
    rows = [g.Expand(np.float32([i]), [2**18]) for i in range(2000)]
    assert 1000 < info(shell, g.output(*rows), 512)["optimized_ops"]["Expand"] < 2000


def test_a_long_computation_on_constants_is_left_for_a_run(shell):
    g = Graph()
    signal = g.Expand(np.float32(1), [1, 1, 2**18])
    for _ in range(10):
        taps = g.Expand(np.float32(1), [1, 1, 2**17 + 1])
        signal = g.Conv(signal, taps, pads=[2**16, 2**16])

    assert info(shell, g.output(signal))["optimized_ops"]["Conv"] == 10


def test_a_sparse_tensor_earns_no_folding_by_its_dense_size(shell):
    g = Graph()
    matrix = g.Expand(np.int32(1), [400, 400])
    for _ in range(100):
        matrix = g.MatMul(matrix, matrix)

    model = g.output(matrix).model()
    parts = numpy_helper.from_array(np.float32([1]), "w"), numpy_helper.from_array(np.int64([0]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2**24]))
    assert info(shell, model)["optimized_ops"]["MatMul"] > 80


def test_a_long_string_counts_as_often_as_it_is_repeated(shell):
    g = Graph()
    rows = [g.Expand(strings(["a" * 400_000 + last]), [60_000]) for last in "ab"]
    assert info(shell, g.output(g.Equal(*rows)))["optimized_ops"] == {"Equal": 1}
    assert "over the limit of 4 GiB" in shell.error("run", "model.onnx", preexec_fn=cap)


def test_broadcasting_repeats_strings_too(shell):
    g = Graph()
    column = g.Expand(strings(["a" * 400_000 + "a"]), [1000, 1])
    row = g.Expand(strings(["a" * 400_000 + "b"]), [1000])
    model = save(shell, g.output(g.Equal(column, row)))
    assert "over the limit of 4 GiB" in shell.error("run", model, preexec_fn=cap)


def test_a_time_limit_ends_a_load(shell):
    words = ["info", save(shell, tower(14, 2)), "--load-time-limit"]
    assert "the load reached its time limit" in shell.error(*words, 0.001)
    shell(*words, 300)


def test_a_formula_that_outgrows_its_limits_is_left_for_a_run(shell):
    g = Graph()
    x = g.input(g.random(1, 1, 1), ["a", "b", "c"])
    size = g.ReduceSum(g.Shape(x))
    for _ in range(60):
        size = g.Div(g.Mul(size, size), g.Max(g.Sub(size, [1]), [3]))

    assert info(shell, g.output(g.Expand(np.float32(1), size)))["outputs"][0]["shape"] == ["?"]
    assert shell.output("model.onnx", "-i", "[[[0]]]").shape == (3,)


def test_loops_that_each_change_their_state_may_nest_deeply(shell):
    def loop(outer, start, depth):
        body = outer.body()
        body.input(np.int64(0))
        goes_on, state = body.input(np.True_), body.input(np.float32([0]), [None])
        inner = loop(body, np.float32([1]), depth - 1) if depth > 1 else np.float32([1])
        body.output(body.Identity(goes_on), body.Concat(state, inner, axis=0))
        return outer.Loop(1, None, start, body=body)

    g = Graph()
    model = save(shell, g.output(loop(g, g.input(np.float32([1])), 28)))
    assert shell("run", model, "-i", "[1]", preexec_fn=cap).stdout.count("1") == 29


def test_a_loop_that_never_turns_keeps_its_shapes_under_many_branches(shell):
    g = Graph()
    x, turns, flag = g.input(g.random(2, 3)), g.input(np.int64(0)), g.input(np.True_)

    def nest(outer, depth):
        body, other = outer.body(), outer.body()
        if depth > 0:
            body.output(nest(body, depth - 1))
            other.output(other.Identity(np.int64([9, 9, 9])))
            return outer.If(flag, then_branch=body, else_branch=other)

        body.input(np.int64(0))
        goes_on, state = body.input(np.True_), body.input(g.random(2, 3))
        body.output(body.Identity(goes_on), body.Relu(state), state)
        return outer.Shape(outer.Loop(turns, None, x, body=body, outputs=2)[1])

    model = save(shell, g.output(nest(g, 8)))
    np.savez(shell.folder / "inputs.npz", **g.feeds)
    assert shell.output(model, "-i", "inputs.npz").tolist() == [0, 2, 3]


def test_a_loop_may_pass_a_change_of_shape_through_many_states(shell):
    count = 3000
    g = Graph()
    body = g.body()
    body.input(np.int64(0))
    goes_on = body.input(np.True_)
    states = [body.input(np.float32([0]), [None]) for _ in range(count)]
    body.output(goes_on, body.Concat(states[0], states[0], axis=0), *states[:-1])

    x = g.input(np.float32([7]))
    model = save(shell, g.output(g.Loop(3, None, *[x] * count, body=body, outputs=count)[1]))
    assert shell("run", model, "-i", "[7]", preexec_fn=cap).stdout.endswith("[7. 7. 7. 7.]\n")


def filled(g, x, *shape, dtype=np.float32):
    return g.Cast(g.Expand(x, list(shape)), to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def suppression(g, x):
    count = 500_000
    corners = g.Unsqueeze(g.Range(0.0, float(count), 1.0), [0, 2])
    boxes = g.Add(corners, np.float32([0, 0, 0.5, 0.5]))
    return g.NonMaxSuppression(boxes, filled(g, x, 1, 1, count), [count], [0.5])


def beam_search(g, x):
    """The decoder only makes up its logits, so the time goes into the search."""
    body = g.body()
    rows = body.Shape(body.input(np.int32(0), ["rows", "tokens"], "input_ids"))
    body.output(body.Expand(x, body.Concat(rows, [10_000], axis=0)))
    attrs = {"eos_token_id": -1, "pad_token_id": 0, "decoder": body, "domain": "com.microsoft"}
    return g.BeamSearch(np.int32([[0]]), *np.int32([[16384], [0], [128], [1]]), **attrs)


def recurrence(g, x):
    weights = [filled(g, x, 1, 4096, 1), filled(g, x, 1, 4096, 4096)]
    return g.RNN(filled(g, x, 30_000, 1, 1), *weights, hidden_size=4096)


# Each would take far longer than the cap allows.
LONG_NODES = {
    "MatMul": lambda g, x: g.MatMul(*[filled(g, x, 6000, 6000, dtype=np.int64)] * 2),
    "Conv": lambda g, x: g.Conv(filled(g, x, 1, 1, 3_000_000), filled(g, x, 1, 1, 20_000)),
    "MaxPool": lambda g, x: g.MaxPool(filled(g, x, 1, 8, 2000, 2000), kernel_shape=[999, 999]),
    "Attention": lambda g, x: g.Attention(*[filled(g, x, 1, 1, 1_000_000, 4)] * 3),
    "LRN": lambda g, x: g.LRN(filled(g, x, 1, 1_000_000, 1, 1), size=999_999),
    "Det": lambda g, x: g.Det(g.Add(x, g.EyeLike(filled(g, x, 6000, 6000)))),
    "double Conv": lambda g, x: g.Conv(
        *[filled(g, x, 1, 1, n, dtype=np.float64) for n in (3_000_000, 20_000)]
    ),
    "LpPool": lambda g, x: g.LpPool(filled(g, x, 1, 1, 1_000_000), kernel_shape=[500_000], p=3),
    "Einsum": lambda g, x: g.Einsum(*[filled(g, x, 3000, 3000)] * 3, equation="aa,bb,cc->"),
    "MaxRoiPool": lambda g, x: g.MaxRoiPool(
        filled(g, x, 1, 1, 1000, 1000),
        g.Expand(np.float32([0, 0, 0, 999, 999]), [100_000, 5]),
        pooled_shape=[1, 1],
    ),
    "RoiAlign": lambda g, x: g.RoiAlign(
        filled(g, x, 1, 1, 1000, 1000),
        g.Expand(np.float32([0, 0, 999, 999]), [100_000, 4]),
        g.Expand(np.int64(0), [100_000]),
    ),
    "TfIdfVectorizer": lambda g, x: g.TfIdfVectorizer(
        filled(g, x, 1_000_000, dtype=np.int64),
        mode="TF",
        min_gram_length=2,
        max_gram_length=2,
        max_skip_count=1_000_000,
        ngram_counts=[0, 0],
        ngram_indexes=[0],
        pool_int64s=[1, 1],
    ),
    "GridSample": lambda g, x: g.GridSample(
        filled(g, x, 1, 1, *[2] * 10),
        filled(g, x, 1, 20_000, *[1] * 9, 10),
        mode="cubic",
        padding_mode="border",
    ),
    "a pair of Convs": lambda g, x: g.Conv(
        g.Relu(g.Conv(filled(g, x, 1, 1, 1500, 1500), g.random(16, 1, 1, 1))),
        g.random(16, 1, 201, 201),
        group=16,
    ),
    "MoE": lambda g, x: g.MoE(
        *[filled(g, x, 1, 1), filled(g, x, 1, 1_000_000)],
        *[filled(g, x, 1_000_000, 1, 1), None, filled(g, x, 1_000_000, 1, 1)],
        k=1_000_000,
        domain="com.microsoft",
    ),
    "MatMulBnb4": lambda g, x: g.MatMulBnb4(
        *[filled(g, x, 8192, 8192), filled(g, x, 2**26, dtype=np.uint8), filled(g, x, 2**21)],
        **{"K": 8192, "N": 16384, "block_size": 64, "quant_type": 1, "domain": "com.microsoft"},
    ),
    "BeamSearch": beam_search,
    "NonMaxSuppression": suppression,
    "RNN": recurrence,
}


@pytest.mark.parametrize("op", LONG_NODES)
def test_a_time_limit_ends_a_node_that_is_under_way(shell, op):
    g = Graph(opset=23)
    model = save(shell, g.output(LONG_NODES[op](g, g.input(np.float32([1])))))

    words = ["run", model, "-i", "[1]", "--time-limit", 0.5, "--threads", 1 + len(op) % 2]
    words += ["--no-optimize"] if op == "Einsum" else []
    assert "time limit" in shell.error(*words, preexec_fn=partial(cap, 2048))

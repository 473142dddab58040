"""Files that break the letter of the standard, but whose meaning is plain."""

import types

import numpy as np
import pytest
from graphs import Graph, strings
from microsoft import microsoft
from onnx import TensorProto, helper, numpy_helper

ML = "ai.onnx.ml"


def edited(g, model):
    return types.SimpleNamespace(model=lambda: model, feeds=g.feeds, outputs=g.outputs)


@pytest.mark.parametrize("is_default", [False, True])
def test_of_weights_with_one_name_the_last_counts(check, is_default):
    g = Graph()
    weight = g.constant([1.0, 2.0])
    g.output(g.Add(g.input(g.random(2)), weight))
    for name in (weight, "", ""):
        g.weights.append(numpy_helper.from_array(g.random(2), name))
    if is_default:
        g.inputs.append(helper.make_tensor_value_info(weight, TensorProto.FLOAT, [2]))
    check(g)


def test_a_constant_node_replaces_a_weight_of_its_name(check):
    g = Graph()
    name = g.Constant(value_floats=[5.0, 6.0])
    g.weights.append(numpy_helper.from_array(g.random(2), name))
    check(g.output(g.Add(g.input(g.random(2)), name)))


FAULTY_WEIGHTS = {
    "complex64 is not supported": numpy_helper.from_array(np.complex64([1j]), "odd"),
    "numbered 99 is unknown": TensorProto(name="odd", data_type=99, dims=[1], raw_data=b"a"),
    "3 bytes of data": TensorProto(name="odd", data_type=1, dims=[1], raw_data=b"abc"),
}


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize("fault", FAULTY_WEIGHTS)
def test_a_faulty_weight_that_nothing_reads_is_passed_over(check, fault, is_default):
    g, x = Graph(), np.float32([3, 4])
    g.weights.append(FAULTY_WEIGHTS[fault])
    g.output(g.Add(g.input(x), np.float32([1, 2])))
    if is_default:
        g.inputs.append(helper.make_tensor_value_info("odd", FAULTY_WEIGHTS[fault].data_type, [1]))
    check(g, expected=[np.float32([4, 6])])


@pytest.mark.parametrize("fault", FAULTY_WEIGHTS)
def test_a_faulty_weight_that_only_a_subgraph_reads_is_refused(check, fault):
    g = Graph()
    g.weights.append(FAULTY_WEIGHTS[fault])
    branch = g.body()
    branch.output(branch.Identity("odd"))
    g.output(g.If(g.input(np.bool_(True)), then_branch=branch, else_branch=branch))
    check.refuses(g, fault)


def test_a_tool_s_notes_are_ignored_but_no_other_unknown_attribute(check):
    g = Graph()
    check(g.output(g.LeakyRelu(g.input(g.random(9)), alpha=0.5, **{"__note": "a"})))
    g = Graph()
    check.refuses(g.output(g.Relu(g.input(g.random(9)), _note=1)), '"_note" is not supported')


def test_an_empty_word_is_the_default(check):
    g = Graph()
    x = g.input(g.random(1, 1, 5))
    g.output(g.MaxPool(x, kernel_shape=[2], auto_pad="", pads=[1, 0]))
    check(g.output(g.Conv(x, g.random(1, 1, 3), auto_pad="", pads=[1, 1])))


def test_labels_may_hold_a_nul(check):
    g = Graph()
    g.domains[ML] = 2
    x, labels = g.input(strings(["a", "a\0b", "\0", ""])), ["a\0b", "\0", "a"]
    numbers = g.LabelEncoder(x, keys_strings=labels, values_int64s=[1, 2, 3], domain=ML)
    names = g.LabelEncoder(numbers, keys_int64s=[1, 2, 3], values_strings=labels, domain=ML)
    check(g.output(numbers, names))


def test_a_word_is_not_cut_short_by_a_nul(check):
    g = Graph()
    check.refuses(g.output(g.Gelu(g.input(g.random(2)), approximate="tanh\0x")), "must be one of")


@pytest.mark.parametrize("dropped", [0, 1])
def test_a_domain_that_is_not_imported_is_at_its_newest(check, dropped):
    g = Graph()
    g.output(g.Softmax(g.Binarizer(g.input(g.random(2, 3, 4)), domain=ML)))
    model = g.model()
    del model.opset_import[dropped]
    check(edited(g, model))


def test_an_axis_of_a_set_may_be_given_twice(check):
    g = Graph()
    x = g.input(g.random(1, 3, 1))
    g.output(g.Squeeze(x, [0, 2, 0, -1]), g.Neg(g.Squeeze(x, g.input([0, -3]))))
    check(g.output(g.MeanVarianceNormalization(x, axes=[1, 1])))


def test_an_old_batch_norm_that_lists_statistics_takes_them_from_the_batch(check):
    g = Graph(opset=9)
    x = g.input(g.random(2, 3, 4))
    check(g.output(*g.BatchNormalization(x, *np.abs(g.random(4, 3)), outputs=5)))


@pytest.mark.parametrize("opset", [9, 15])
def test_outputs_without_names_at_the_end_are_not_listed(check, opset):
    g = Graph(opset)
    x, ones, zeros = g.random(2, 3), np.ones(3, np.float32), np.zeros(3, np.float32)
    outputs = g.BatchNormalization(
        g.input(x), ones, zeros, zeros, ones, outputs=[True, False, False]
    )
    check(g.output(*outputs), expected=[x])


@pytest.mark.parametrize("axis", [0, 1])
def test_a_piece_that_adds_nothing_need_not_fit(check, axis):
    g = Graph()
    found, known = g.input(g.random(4, 4), ["n", "k"]), g.random(4, 4)
    g.output(g.Concat(known, found, axis=axis), g.Concat(found, known, found, axis=axis))
    check(
        g, also=[[np.zeros((0, 0), np.float32)], [np.zeros((0, 9), np.float32).swapaxes(0, axis)]]
    )


def test_a_loop_may_start_from_a_piece_that_does_not_fit(check):
    g = Graph()
    body = g.body()
    _, going = body.input(np.int64(0)), body.input(np.bool_(True))
    rows = body.Concat(body.input(g.random(0, 0), [None, None]), g.input(g.random(1, 3)), axis=0)
    body.output(body.Identity(going), rows)
    g.output(g.Loop(2, np.bool_(True), g.input(g.random(0, 0), ["n", "k"]), body=body))
    check(g)


@pytest.mark.parametrize("count", [2, 3])
def test_later_nodes_see_the_size_of_the_pieces_that_are_not_empty(check, count):
    g = Graph()
    pieces = [g.input(g.random(2, 3), [f"rows{i}", f"columns{i}"]) for i in range(count)]
    joined = g.Concat(*pieces, axis=0)
    g.output(joined, g.Shape(joined), g.Reshape(g.Relu(joined), [-1]))

    def filled(chosen):
        return [g.random(2, 3) if i in chosen else g.random(0, 5 + i) for i in range(count)]

    check(g, also=[filled(chosen) for chosen in ([0], [1], [count - 1], [0, 2])])


def test_a_misfit_whose_fixed_size_other_nodes_have_taken_is_refused(check):
    g = Graph()
    first, second = g.input(g.random(0, 1), ["n", 1]), g.input(g.random(2, 3), ["m", "j"])
    joined = g.Concat(first, second, axis=0)
    check.refuses(g.output(joined, g.Shape(joined)), "input 0 differs from the others along axis 1")


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        ("LinearRegressor", {"targets": 2}),
        ("LinearClassifier", {"classlabels_ints": [0, 1], "outputs": 2}),
    ],
)
def test_spare_coefficients_are_unread_only_if_the_file_fixes_the_features(check, op, attrs):
    def linear(shape):
        g = Graph()
        weights = {"coefficients": g.random(8).tolist(), "intercepts": [0.0, 1.0]}
        results = g.node(op, g.input(g.random(3, 2), shape), domain=ML, **weights, **attrs)
        return g.output(*np.atleast_1d(results).tolist())

    check(linear(["rows", 2]))
    check.refuses(linear(["rows", "features"]), "its 8 coefficients do not fit 2 features")


def test_an_input_declared_as_a_scalar_takes_any_shape_that_its_nodes_do(check):
    g = Graph()
    x, gain = g.input(g.random(2, 3), shape=[]), g.input(g.random())
    g.output(g.Mul(g.Relu(x), gain))
    check(g, also=[[g.random(*shape), g.random()] for shape in ([], [4], [5, 2], [0], [])])


def test_an_input_whose_nodes_need_a_scalar_is_named(check):
    g = Graph()
    g.output(g.Concat(g.Unsqueeze(g.input([0, 1], [], "row"), [0]), [1], axis=0))
    check.refuses(g, 'input "row" has rank 1, but the model needs 0')


@pytest.mark.parametrize("width", [8, 6])
def test_a_rotary_cache_may_be_wider_than_what_is_turned(check, width):
    g = Graph()
    x, caches = g.input(g.random(1, 3, 2 * 2 * width)), g.random(2, 8, width)
    attrs = {"num_heads": 2, "rotary_embedding_dim": 8}
    check(g.output(microsoft(g, "RotaryEmbedding", x, g.input([[0, 7, 2]]), *caches, **attrs)))

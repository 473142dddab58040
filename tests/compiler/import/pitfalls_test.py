"""Things that real files do, and that runtimes have been known to get wrong."""

import numpy as np
import pytest
from graphs import Graph
from model_files import outputs_of, save
from onnx import TensorProto, helper

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1


def floats(*numbers):
    return np.array(numbers, np.float32)


def test_a_skipped_optional_input_does_not_shift_the_later_ones(check):
    g = Graph()
    check(g.output(g.Clip(g.input(floats(-5, 5)), None, 1.0)), expected=[floats(-5, 1)])


def test_weights_listed_among_the_inputs_are_not_asked_for(check):
    g = Graph(opset=8)
    weight = g.constant(floats(10, 20))
    g.inputs.append(helper.make_tensor_value_info(weight, TensorProto.FLOAT, [2]))
    g.output(g.Sub(weight, g.input(floats(1, 2), name="x")))

    assert [port["name"] for port in check.info(g)["inputs"]] == ["x"]
    check(g, expected=[floats(9, 18)])


def test_nodes_may_come_in_any_order(check):
    g = Graph()
    x = g.Neg(g.input(floats(1, 2)))
    g.output(g.Sub(g.Mul(x, x), g.Abs(x)))
    g.nodes.reverse()
    check(g, expected=[floats(0, 2)])


def test_an_output_may_be_an_input_or_a_weight(check):
    g = Graph()
    g.output(g.input(floats(1, 2)), g.constant(floats(3)))
    check(g, expected=[floats(1, 2), floats(3)])


@pytest.mark.parametrize("size", [-1, None, "", "None", "?", "n"])
def test_axes_that_are_declared_alike_may_differ(check, size):
    g = Graph()
    x = g.random(2, 3)
    g.output(g.Shape(g.Transpose(g.input(x, [size, size]))))
    check(g, expected=[np.array([3, 2])])


def test_recorded_shapes_are_not_believed(check):
    g = Graph()
    inner = g.Neg(floats(1, 2, 3))
    model = g.output(g.Shape(inner), inner).model()

    stale = helper.make_tensor_value_info(inner, TensorProto.FLOAT, [1, 7])
    model.graph.value_info.append(stale)
    model.graph.output[1].CopyFrom(stale)
    assert [output.tolist() for output in outputs_of(check, save(check, model))] == [
        [3],
        [-1, -2, -3],
    ]


def test_a_nested_branch_reads_a_value_that_later_nodes_could_overwrite(check):
    g = Graph()
    condition, x = g.input(np.array(True)), g.Neg(g.input(floats(*range(100))))
    later = g.Abs(x)

    inner, outer = g.body(), g.body()
    inner.output(inner.Mul(x, later))
    outer.output(outer.If(condition, then_branch=inner, else_branch=inner))
    g.output(g.If(condition, then_branch=outer, else_branch=outer))
    check(g, expected=[-(floats(*range(100)) ** 2)])


def test_an_empty_cache_can_be_joined(check):
    g = Graph()
    past, new = g.input(g.random(2, 0, 3), [2, "past", 3]), g.input(g.random(2, 1, 3))
    check(g.output(g.Concat(past, new, axis=1)), expected=[g.feeds[new]])


def test_empty_scales_leave_resize_to_its_sizes(check):
    g = Graph(opset=11)
    g.output(g.Resize(g.input(floats(1, 2)), floats(), floats(), [4]))
    check(g, expected=[floats(1, 1, 2, 2)])


@pytest.mark.parametrize(
    ("op", "expected"), [("MaxPool", [1, 3, 5]), ("AveragePool", [1, 2.5, 4.5])]
)
def test_no_window_begins_in_the_trailing_padding(check, op, expected):
    g = Graph()
    x = g.input(floats([[1, 2, 3, 4, 5]]))
    g.output(g.node(op, x, kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1))
    check(g, expected=[floats([expected])])


@pytest.mark.parametrize(("opset", "share"), [(12, 1 / 12), (13, 1 / 4)])
def test_softmax_spanned_all_later_axes_before_opset_13(check, opset, share):
    g = Graph(opset=opset)
    g.output(g.Softmax(g.input(np.zeros((2, 3, 4), np.float32))))
    check(g, expected=[np.full((2, 3, 4), share, np.float32)])


@pytest.mark.parametrize(
    ("start", "end", "step"),
    [
        (INT64_MAX, INT64_MIN, -1),
        (INT64_MIN, INT64_MAX, 2),
        (-1, INT64_MIN, INT64_MIN),
        (1, INT64_MAX, INT64_MAX),
    ],
)
def test_slice_bounds_may_be_the_extremes_of_int64(check, start, end, step):
    g = Graph()
    x = floats(*range(5))
    check(
        g.output(g.Slice(g.input(x, ["n"]), [start], [end], [0], [step])),
        expected=[x[start:end:step]],
    )


@pytest.mark.parametrize("shape", [(3,), (1, 3), (3, 1)])
def test_a_square_gemm_adds_its_bias_along_the_right_axis(check, shape):
    g = Graph()
    x, weights, bias = g.random(3, 2), g.random(2, 3), g.random(*shape)
    check(g.output(g.Gemm(g.input(x), weights, bias)), expected=[x @ weights + bias])


def test_integer_division_truncates_and_mod_follows_the_divisor(check):
    g = Graph()
    x, y = g.input(np.array([7, -7, 7, -7])), g.input(np.array([2, 2, -2, -2]))
    g.output(g.Div(x, y), g.Mod(x, y), g.Mod(x, y, fmod=1))
    check(g, expected=np.array([[3, -3, -3, 3], [1, 1, -1, -1], [1, -1, 1, -1]]))


def test_a_gru_without_bias_or_first_output_starts_clean_in_every_run(check):
    g = Graph()
    operands = g.input(g.random(4, 3, 2)), g.random(1, 15, 2), g.random(1, 15, 5)
    g.output(*g.GRU(*operands, hidden_size=5, linear_before_reset=1, outputs=[False, True]))
    check(g, also=[[g.random(4, 3, 2)]])


def test_negative_pads_crop(check):
    g = Graph()
    g.output(g.Pad(g.input(floats([1, 2, 3], [4, 5, 6])), [-1, 1, 0, -1]))
    check(g, expected=[floats([0, 4, 5])])


@pytest.mark.parametrize("reader", ["node", "output"])
def test_an_activation_does_not_fuse_over_another_reader(check, reader):
    g = Graph()
    product = g.Conv(g.input(floats([[-1, 2]])), floats([[2]]))
    g.output(g.Relu(product), g.Min(product, 9.0) if reader == "node" else product)
    check(g, expected=[floats([[0, 4]]), floats([[-2, 4]])])


def test_each_layer_of_a_stream_pads_its_own_tail(check):
    g = Graph()
    x = g.input(g.random(1, 2, 11), [1, 2, "time"])
    for _ in range(3):
        x = g.Conv(x, g.random(2, 2, 3), g.random(2), pads=[1, 1])

    check.add(g.output(x))
    check.run("--axis", "time", "--chunk", "4")

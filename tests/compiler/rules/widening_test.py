"""Graphs of float16 and bfloat16 compute in float32, between Casts at their edges."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import Converted, classifier, encoder, microsoft, typed_model
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16
from oracle import CONFIGURATIONS, reference_session

BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
OPTIMIZED = CONFIGURATIONS[:2]


def work(check, graph):
    """The operators that do work, but for those that only convert."""
    ops = check.info(graph)["optimized_ops"]
    return ops.pop("Cast", 0), ops


@pytest.mark.parametrize("keep_io_types", [False, True])
@pytest.mark.parametrize(("build", "most_casts"), [(encoder, 7), (classifier, 3)])
def test_a_converted_model_fuses_as_its_original_does(check, build, most_casts, keep_io_types):
    g = build()
    half = Converted(convert_float_to_float16(typed_model(g), keep_io_types=keep_io_types), g.feeds)

    # Each table's rows, the mask and the model's ports need a Cast; no layer does.
    casts, ops = work(check, half)
    assert ops == work(check, g)[1]
    assert casts <= most_casts

    # ONNX Runtime computes in float32 too, but rounds wherever it has a float16 kernel.
    check.add(half, rtol=5e-3, atol=5e-3)
    check.run(configurations=OPTIMIZED)


def with_floats_as(g, dtype, stored):
    """The model with its floats rounded to `dtype`, and then kept as `stored`."""
    model = g.model()
    number = helper.np_dtype_to_tensor_dtype(np.dtype(stored))
    for weight in model.graph.initializer:
        if weight.data_type == TensorProto.FLOAT:
            rounded = numpy_helper.to_array(weight).astype(dtype).astype(stored)
            weight.CopyFrom(numpy_helper.from_array(rounded, weight.name))
    for port in model.graph.input:
        if port.type.tensor_type.elem_type == TensorProto.FLOAT:
            port.type.tensor_type.elem_type = number
    for node in model.graph.node:
        if node.op_type == "Cast":
            node.attribute[0].i = number
    return Converted(
        model, {k: v.astype(dtype) if v.dtype == "f" else v for k, v in g.feeds.items()}
    )


@pytest.mark.parametrize("build", [encoder, classifier])
def test_a_bfloat16_model_is_rounded_only_at_its_end(check, build):
    g = build()
    brain, single = with_floats_as(g, BFLOAT16, BFLOAT16), with_floats_as(g, BFLOAT16, np.float32)
    assert work(check, brain)[1] == work(check, g)[1]

    (exact,) = reference_session(single.model()).run(None, single.feeds)
    check.add(brain, expected=[exact.astype(BFLOAT16)], rtol=2**-7, atol=1e-3)
    check.run(configurations=OPTIMIZED)


def half_input(g, *shape):
    return g.input(g.random(*shape, dtype=np.float16))


def test_a_norm_that_the_exporter_did_in_float32_is_one_node(check):
    g = Graph(opset=17)
    x = g.Cast(
        g.MatMul(half_input(g, 3, 8), g.random(8, 8, dtype=np.float16)), to=TensorProto.FLOAT
    )
    normed = g.Div(x, g.Sqrt(g.Add(g.ReduceMean(g.Pow(x, 2.0), axes=[-1]), 1e-6)))
    g.output(g.Mul(g.Cast(normed, to=TensorProto.FLOAT16), g.random(8, dtype=np.float16)))

    ops = {"Cast": 2, "MatMul": 1, "RMSNormalization": 1}
    check.fires(g, "end-of-float32-detour", ops, rtol=4e-3, atol=1e-3)


def test_casts_that_are_there_to_round_still_do(check):
    g = Graph()
    single, half = np.float32([2049, 0.1, 1e5]), np.float16([2048, 1, 3])
    rounded = g.Cast(g.Abs(g.input(single)), to=TensorProto.FLOAT16)
    third = g.Div(g.Cast(g.input(half), to=TensorProto.FLOAT), 3.0)
    round_trip = g.Cast(g.Cast(third, to=TensorProto.FLOAT16), to=TensorProto.FLOAT)
    g.output(g.Sub(rounded, np.float16([2048, 0.1, 6e4])), round_trip)

    expected = [np.float16([0, 0, np.inf]), np.float32(half / np.float16(3))]
    check(g, expected=expected, rtol=0, atol=0)


def test_a_comparison_sees_rounded_values(check):
    g = Graph()
    total = g.Add(g.input(np.float16([2048, 6e4])), np.float16([1, 6e4]))
    g.output(g.Equal(total, np.float16(2048)), g.IsInf(total))
    check(g, expected=[np.array([True, False]), np.array([False, True])])


def test_a_table_stays_narrow_and_only_its_rows_are_widened(check):
    g = Graph()
    rows = g.Gather(g.random(100, 8, dtype=np.float16), g.input([3, 70]))
    g.output(g.Cast(g.Relu(rows), to=TensorProto.FLOAT))
    check.optimizes(g, {"Gather": 1, "Cast": 1, "Relu": 1})


def test_moving_elements_needs_no_casts(check):
    g = Graph()
    check.optimizes(g.output(g.Transpose(half_input(g, 3, 4))), {"Transpose": 1})


def test_a_decoder_step_in_float16(check):
    g = Graph(opset=17)
    packed = g.MatMul(half_input(g, 1, 1, 16), g.random(16, 64, dtype=np.float16) / 4)
    past = [half_input(g, 1, 1, 5, 16) for _ in range(2)]
    tables = [g.random(9, 8, dtype=np.float16) / 2 for _ in range(2)]
    operands = packed, None, None, *past, g.input(np.int32([5])), np.int32(6), *tables
    attrs = {"num_heads": 2, "kv_num_heads": 1, "do_rotary": 1}
    g.output(*microsoft(g, "GroupQueryAttention", *operands, outputs=3, **attrs))
    check(g, rtol=4e-3, atol=4e-3)


def test_a_body_widens_the_weights_that_it_captures(check):
    g = Graph()
    x, weights = half_input(g, 3, 20), g.Transpose(g.random(20, 20, dtype=np.float16) / 4)
    taken, other = g.body(), g.body()
    taken.output(taken.Tanh(taken.MatMul(x, weights)))
    other.output(other.Neg(x))
    g.output(g.If(g.input(True), then_branch=taken, else_branch=other))
    check(g, rtol=2e-3, atol=1e-3)


@pytest.mark.parametrize(
    "flags", [("--axis", "time", "--chunk", 3), ("--verify",), ("--gemm", "blas")]
)
def test_narrow_weights_serve_every_way_of_running(check, flags):
    g = Graph()
    x = g.input(g.random(1, 4, 20, dtype=np.float16), [1, 4, "time"])
    x = g.Relu(g.Conv(x, g.random(8, 4, 3, dtype=np.float16) / 4, pads=[2, 0]))
    g.output(g.MatMul(g.Transpose(x, perm=[0, 2, 1]), g.random(8, 9, dtype=np.float16) / 4))
    check.add(g, rtol=2e-3, atol=2e-3)
    check.run(*flags, configurations=OPTIMIZED)

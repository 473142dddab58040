"""Functions of one tensor, against their definitions in NumPy and against ONNX Runtime."""

import math

import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, SIGNED, Graph, edge_values
from onnx import TensorProto, helper
from seeded import SeededGraph

erfc = np.vectorize(math.erfc)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softplus(x):
    return np.logaddexp(0, x)


NAMESAKES = "Abs Ceil Cos Cosh Exp Floor Log Reciprocal Round Sign Sin Sinh Sqrt Tan Tanh"
INVERSES = "cos cosh sin sinh tan tanh"

DEFINITIONS = [
    *[(op, {}, getattr(np, op.lower())) for op in NAMESAKES.split()],
    *[(f"A{name}", {}, getattr(np, f"arc{name}")) for name in INVERSES.split()],
    ("Neg", {}, np.negative),
    ("Erf", {}, np.vectorize(math.erf)),
    ("Relu", {}, lambda x: np.maximum(x, 0)),
    ("LeakyRelu", {"alpha": 0.25}, lambda x: np.where(x < 0, x / 4, x)),
    ("Elu", {"alpha": 2.0}, lambda x: np.where(x < 0, 2 * np.expm1(x), x)),
    ("Celu", {"alpha": 2.0}, lambda x: np.where(x < 0, 2 * np.expm1(x / 2), x)),
    ("Celu", {"alpha": -2.0}, lambda x: np.where(x < 0, -2 * np.expm1(x / -2), x)),
    ("Selu", {"alpha": 2.0, "gamma": 3.0}, lambda x: 3 * np.where(x < 0, 2 * np.expm1(x), x)),
    ("Sigmoid", {}, sigmoid),
    ("Swish", {"alpha": 0.5}, lambda x: x * sigmoid(x / 2)),
    ("Softplus", {}, softplus),
    ("Softsign", {}, lambda x: x / (1 + abs(x))),
    ("Mish", {}, lambda x: x * np.tanh(softplus(x))),
    ("HardSigmoid", {"alpha": 0.25, "beta": 0.75}, lambda x: np.clip(x / 4 + 0.75, 0, 1)),
    ("HardSwish", {}, lambda x: x * np.clip(x * np.float32(1 / 6) + 0.5, 0, 1)),
    ("Gelu", {}, lambda x: x * (erfc(-x / math.sqrt(2)) / 2)),
    (
        "Gelu",
        {"approximate": "tanh"},
        lambda x: x * ((1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2),
    ),
    ("ThresholdedRelu", {"alpha": 0.5}, lambda x: np.where(x > 0.5, x, 0)),
    (
        "Shrink",
        {"lambd": 1.0, "bias": 0.25},
        lambda x: np.where(abs(x) > 1, x - np.sign(x) / 4, 0),
    ),
]


@pytest.mark.parametrize("dtype", FLOATS)
@np.errstate(all="ignore")
def test_floats_follow_the_definitions_through_nan_and_infinity(check, dtype):
    for op, attrs, definition in DEFINITIONS:
        g = Graph(opset=24)
        halves = np.arange(-7, 8, dtype=dtype) / 2
        x = np.concatenate([edge_values(dtype), halves, g.random(2000, dtype=dtype) * 3])
        g.output(g.node(op, g.input(x), **attrs))

        epsilon = float(np.finfo(dtype).eps)
        expected = definition(x.astype(np.float64)).astype(dtype)
        check.add(g, expected=[expected], rtol=8 * epsilon, atol=4 * epsilon)
    check.run()


def test_defaults_and_odd_shapes_match_onnx_runtime(check):
    for op in sorted({op for op, _, _ in DEFINITIONS} - {"Swish"}):
        g = Graph(opset=21)
        for shape in [(), (0,), (2, 0, 3), (3, 1, 37)]:
            g.output(g.node(op, g.input(g.random(*shape))))
        check.add(g)
    check.run()


def test_integers_wrap_as_numpy_does(check):
    functions = {"Abs": np.abs, "Sign": np.sign, "BitwiseNot": np.invert}
    signed_only = {"Neg": np.negative, "Relu": lambda x: np.maximum(x, 0)}

    for dtype in INTEGERS:
        g = Graph()
        x = edge_values(dtype)
        chosen = functions | signed_only if dtype in SIGNED else functions
        g.output(*[g.node(op, g.input(x)) for op in chosen])
        check.add(g, expected=[function(x) for function in chosen.values()], rtol=0, atol=0)
    check.run()


def test_questions_about_floats(check):
    for dtype in FLOATS:
        g = Graph()
        x = edge_values(dtype)
        name = g.input(x)
        g.output(g.IsNaN(name), g.IsInf(name), g.Not(g.IsNaN(name)))
        g.output(g.IsInf(name, detect_negative=0), g.IsInf(name, detect_positive=0))
        check.add(g, expected=[np.isnan(x), np.isinf(x), x == x, x == np.inf, x == -np.inf])
    check.run()


def test_clip_takes_any_of_its_bounds(check):
    for dtype in FLOATS + INTEGERS:
        g = Graph()
        x = g.random(3, 11, dtype=dtype)
        low, high = dtype(1), dtype(4)
        name = g.input(x)
        g.output(g.Clip(name, g.input(low), high), g.Clip(name, low), g.Clip(name, None, high))
        g.output(g.Clip(name), g.Clip(name, high, low))
        expected = [x.clip(low, high), x.clip(low), x.clip(None, high), x, np.ones_like(x)]
        check.add(g, expected=expected, rtol=0, atol=0)
    check.run()


def test_clip_with_attributes_serves_every_float(check):
    for dtype in FLOATS:
        g = Graph(opset=9)
        x = np.array([-3, 0.25, np.nan, np.inf], dtype)
        g.output(g.Clip(g.input(x), min=-0.5, max=2.0))
        check.add(g, expected=[x.clip(-0.5, 2)], rtol=0, atol=0)
    check.run()


def test_clip_refuses_a_list_of_bounds(check):
    g = Graph()
    check.refuses(g.output(g.Clip(g.input(g.random(2)), [0.0, 1.0])), "must be one number")


def test_cast_between_every_pair_of_dtypes(check):
    dtypes = [np.bool_, *FLOATS, *INTEGERS]
    for source in dtypes:
        g = Graph()
        x = (abs(g.random(40_000 if source is np.float32 else 50)) * 9).astype(source)
        name = g.input(x)
        for target in dtypes:
            to = helper.np_dtype_to_tensor_dtype(np.dtype(target))
            g.output(g.Cast(name, to=to, saturate=1))
            g.output(g.CastLike(name, g.input(np.zeros((2, 3), target))))
        check.add(g, expected=[x.astype(t) for t in dtypes for _ in range(2)], rtol=0, atol=0)
    check.run()


def test_cast_to_a_type_that_does_not_exist_is_refused(check):
    g = Graph()
    check.refuses(g.output(g.Cast(g.input(g.random(2)), to=99)), "element type 99")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", ["Expm1", "Log1p"])
def test_functions_near_one_keep_the_digits_of_small_numbers(check, op):
    for dtype in (np.float32, np.float64):
        g = SeededGraph(29)
        x = np.concatenate([g.random(50), 1e-9 * g.random(9), [-1, np.inf, -np.inf]]).astype(dtype)
        g.output(g.node(op, g.input(x)))
        check.add(g, expected=[getattr(np, op.lower())(x)], rtol=1e-6, atol=0)
    check.run()


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT8E4M3FN, TensorProto.FLOAT8E5M2])
def test_floats_of_one_byte_are_tested_for_nan_and_infinity(check, dtype):
    g = SeededGraph()
    x = g.Cast(g.input(np.float32([1, np.nan, np.inf, -np.inf])), to=dtype, saturate=0)
    check(g.output(g.IsNaN(x), g.IsInf(x)))

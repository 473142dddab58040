"""The general call, and the messages of all the tensor functions."""

import numpy as np
import pytest
from arrays import Draw, assert_close, assert_same
from graphs import strings
from library import ALL_AXES, DECLARATIONS, RunnelError


def test_an_operator_with_several_outputs_whose_sizes_depend_on_data(rn):
    x = np.float32([3, 1, 3, 2, 1, 3])
    assert_same(rn.outputs(4, "", "Unique", [x], {}), list(np.unique(x, True, True, True)))


def test_an_operator_that_is_defined_by_others(rn):
    draw = Draw()
    x, skip, scale = draw.random(2, 90, 64), draw.random(2, 90, 64), draw.random(64)
    total = x + skip
    expected = total / np.sqrt((total.astype(float) ** 2).mean(-1, keepdims=True) + 0.5) * scale

    name = "SkipSimplifiedLayerNormalization"
    actual = rn.apply("com.microsoft", name, [x, skip, scale], {"epsilon": 0.5})
    assert_close(actual, expected, np.float32)


def test_an_operator_that_a_rule_lowers(rn):
    draw = Draw()
    x, scales = draw.random(3, 32), draw.random(5, 1) / 16
    levels = draw.rng.integers(0, 16, (5, 1, 32), np.uint8)
    packed = levels[..., ::2] | levels[..., 1::2] << 4

    attributes = {"K": 32, "N": 5, "bits": 4, "block_size": 32}
    actual = rn.apply("com.microsoft", "MatMulNBits", [x, packed, scales], attributes)
    assert_close(actual, x @ ((levels[:, 0] - 8.0) * scales).T, np.float32)


def test_an_operator_that_needs_its_weights_packed(rn):
    """From a state of zeros, on an input that quantizing leaves as it is."""
    x, weights = np.float32([[[255, 0]]]) / 256, Draw().random(1, 2, 12, dtype=np.int8)
    scaling = [np.float32([0.125]), np.int8([0])]
    gates = (x[0, 0] @ weights[0] / 8).reshape(4, 3)
    enter, leave = 1 / (1 + np.exp(-gates[:2]))
    expected = leave * np.tanh(enter * np.tanh(gates[3]))

    inputs = [x, weights, np.zeros((1, 3, 12), np.int8), *[None] * 5, *scaling, *scaling]
    actual = rn.apply("com.microsoft", "DynamicQuantizeLSTM", inputs, {"hidden_size": 3})
    assert_close(actual, expected.reshape(1, 1, 1, 3), np.float32)


def test_each_kind_of_attribute(rn):
    for name, value, expected in [
        ("value_int", 2**60 + 1, np.int64(2**60 + 1)),
        ("value_ints", [1, -2], np.int64([1, -2])),
        ("value_float", 0.5, np.float32(0.5)),
        ("value_floats", [0.5, 2.0], np.float32([0.5, 2])),
        ("value_string", "é", strings("é")),
        ("value_strings", ["a", ""], strings(["a", ""])),
        ("value", np.eye(2, dtype=np.int8), np.eye(2, dtype=np.int8)),
    ]:
        assert_same(rn.apply("ai.onnx", "Constant", [], {name: value}), expected)


def test_an_optional_input_is_left_out_with_null(rn):
    assert_same(rn.apply("", "Clip", [np.int8([-5, 5]), None, 2], {}), np.int8([-5, 2]))


def test_large_calls_give_the_same_on_any_number_of_threads(open_library):
    x = Draw().random(300, 300)
    one, three = (open_library(threads=count) for count in (1, 3))

    assert_same(three.softmax(x, 0), one.softmax(x, 0))
    assert_same(three.sum(x, ALL_AXES, False), one.sum(x, ALL_AXES, False))
    np.testing.assert_allclose(three.matmul(x, x), x @ x, atol=1e-3)


X, WHOLE, F32 = np.zeros((2, 3), np.float32), np.zeros(3, np.uint8), np.float32
MISTAKES = [
    ("add", [X, X.T], r"Add on float32 ?\[2, 3\], float32 ?\[3, 2\]: .* cannot be broadcast"),
    ("add", [X, WHOLE], "input 1 is uint8, but must be float32"),
    ("add", [X, None], "input 1 is missing"),
    ("add", [WHOLE, 0.5], "uint8 cannot hold the number 0.5"),
    ("add", [WHOLE, 256], "uint8 cannot hold the number 256"),
    ("add", [np.uint64(1), -1], "uint64 cannot hold the number -1"),
    ("add", [np.int64(1), 2.0**53], "may have been rounded"),
    ("add", [np.int64(1), np.nan], "int64 cannot hold the number nan"),
    ("maximum", [X, None], "a tensor is NULL"),
    ("pow", [np.int32(4), 0.5], "int32 cannot hold the number 0.5"),
    ("exp", [WHOLE], "input 0 cannot be uint8"),
    ("softmax", [X, 2], "axis 2 is outside a tensor of rank 2"),
    ("matmul", [X, X], r"MatMul on float32 ?\[2, 3\], float32 ?\[2, 3\]"),
    ("conv", [X[None], X[None].mT, None, {}], "number of channels"),
    ("sum", [X, [0, -2], False], "axis 0 is given twice"),
    ("argmax", [X, [-3], False], "axis -3 is outside"),
    ("top_k", [X, 4, 1, True, None], "k is more than the elements"),
    ("and", [X, X], "input 0 cannot be float32"),
    ("where", [X, X, X], "input 0 cannot be float32"),
    ("masked_select", [X, X], "input 1 cannot be float32"),
    ("masked_select", [X, X.T > 0], "cannot be broadcast"),
    ("mask_indices", [X], "a vector is needed"),
    ("reshape", [X, [4, -1]], r"do not fit the shape \[4, -1\]"),
    ("reshape", [X, ALL_AXES], "the shape cannot be RN_ALL_AXES"),
    ("expand", [X, [2, 1]], r"\[2, 3\] cannot be expanded to \[2, 1\]"),
    ("expand", [X, [3]], "cannot be expanded"),
    ("permute", [X, [0]], "1 axes cannot permute a tensor of rank 2"),
    ("squeeze", [X, [0]], "its size is not 1"),
    ("unsqueeze", [X, [0, 0]], "given twice"),
    ("pad", [X, [0, 1], [1], [1, 1, 1], None], "2 axes need as many pads"),
    ("pad", [X, [0], [1], [1], X], "not one element"),
    ("pad_border", [X, [0], [1], [1], 9], "there is no border 9"),
    ("narrow", [X, 1, 2, 2], "2 elements from 2 on do not lie in axis 1, which has 3"),
    ("slice", [X, 0, 0, 1, 0], "the step along axis 0 is 0"),
    ("cat", [[], 0], "there are no tensors to join"),
    ("cat", [[X, X.T], 0], "differs from the others"),
    ("cat", [[X, None], 0], "a tensor is NULL"),
    ("stack", [[X, X[:1]], 0], "the shape of item 1 does not fit"),
    ("stack", [[X, WHOLE], 0], "mixes float32 with uint8"),
    ("split", [X, 1, [1, 1]], "the sizes add up to 2"),
    ("chunk", [X, 1, 0], "must be positive"),
    ("item", [[X], 1], "index 1 is outside axis 0"),
    ("items", [X], "a tensor of float32 has no items"),
    ("take", [X, np.int64([6])], "index 6"),
    ("gather", [X, 0, np.int64([0])], "rank"),
    ("index_select", [X, 0, X], "input 1 cannot be float32"),
    ("zeros", [F32, [2, -1]], "has a negative size"),
    ("zeros", [F32, [1] * 13], "rank 13, but the limit is 12"),
    ("zeros", [F32, [2**25, 2**25]], "out of memory"),
    ("ones", [99, []], "element type 99"),
    ("from_data", [F32, [2], None], "its data is NULL"),
    ("borrow", [F32, [1], X.ctypes.data + 1], "not aligned"),
    ("range", [F32, 0, 1, 0], "a step that is not 0"),
    ("range", [np.int8, 0, 200, 1], "int8 cannot hold the number 199"),
    ("linspace", [F32, 0, 1, -1], "the count -1 is negative"),
    ("get", [X, [0]], "the index has 1 numbers, but the tensor has rank 2"),
    ("get", [strings("a"), []], "a number is needed"),
    ("get_integer", [np.uint64(2**63), []], "int64 cannot hold the number 9223372036854775808"),
    ("set", [X, [0, -4], 1], "index -4 is outside axis 1, which has 3 elements"),
    ("copy_out", [X, F32, X, 5], "6 elements, but the buffer has room for 5"),
    ("highest", [object], "string has no range"),
    ("uniform", [None, F32, [], 1, 0], "needs low <= high"),
    ("normal", [None, F32, [], 0, -1], "a deviation that is not negative"),
    ("normal", [None, np.int32, [], 0, 1], "cannot be drawn as int32"),
    ("gamma", [None, F32, [], np.nan, 1], "finite parameters"),
    ("gamma", [None, F32, [], 0, 1], "a positive concentration"),
    ("bernoulli", [None, F32, [], 1.5], "a probability from 0 to 1"),
    ("glorot_normal", [None, F32, [], 0, 0], "fan-in"),
    ("apply", ["my.ops", "Add", [X, X], {}], 'there is no operator "my.ops.Add"'),
    ("apply", ["", "Relu", [X], {"slope": 1}], 'attribute "slope" is not supported'),
    ("apply", ["", "Softmax", [X], {"axis": 0.5}], 'attribute "axis" must be one integer'),
    ("apply", ["", "Relu", [X, 1], {}], "2 inputs, which is too many"),
    ("apply", ["", "If", [np.True_], {}], "a subgraph runs only in a model"),
    (
        "apply",
        ["ai.onnx.preview.training", "Gradient", [X, X, X], {"xs": ["x"], "y": "y"}],
        "could not be turned into other operators",
    ),
    ("apply", ["com.microsoft", "BiasGelu", [X, X.T], {}], "BiasGelu on .* cannot be broadcast"),
]


@pytest.mark.parametrize(("name", "arguments", "message"), MISTAKES)
def test_a_mistake_gets_a_message(rn, name, arguments, message):
    with pytest.raises(RunnelError, match=message):
        getattr(rn, name)(*arguments)


def scope_functions():
    for name, (_, *parameters) in DECLARATIONS.items():
        if parameters[:1] == ["rn_scope *"] and not name.startswith("rn_scope_"):
            yield name.removeprefix("rn_"), parameters[1:]


def nothing(parameters):
    empty = {"rn_ints": [], "rn_tensors": [None], "rn_attributes": {}}
    return [empty.get(each, None if "*" in each else 0) for each in parameters]


def test_every_function_refuses_a_null_operand(rn):
    for name, parameters in scope_functions():
        if {"const rn_tensor *", "rn_tensor *", "rn_tensors"} & set(parameters):
            with pytest.raises(RunnelError):
                getattr(rn, name)(*nothing(parameters))


def test_every_function_leaves_a_failed_scope_as_it_is(rn):
    rn.call("size", rn.scope, X, 5)
    assert len(list(scope_functions())) > 90

    for name, parameters in scope_functions():
        result = rn.call(name, rn.scope, *nothing(parameters))
        assert not (result.count if hasattr(result, "at") else result), name
        assert rn.call("scope_message", rn.scope) == b"axis 5 is outside a tensor of rank 2"


@pytest.mark.parametrize("name", ["SkipLayerNormalization", "SkipSimplifiedLayerNormalization"])
def test_the_outputs_before_a_wanted_one_are_computed_too(rn, name):
    x, skip = np.float32([[[1, 2, 6]]]), np.float32([[[1, 0, 2]]])
    total = x + skip
    mean = np.zeros((1, 1, 1)) if "Simplified" in name else total.mean(-1, keepdims=True)
    scale = ((total - mean) ** 2).mean(-1, keepdims=True) ** -0.5

    outputs = rn.outputs(4, "com.microsoft", name, [x, skip, np.ones(3, np.float32)], {})
    for output, expected in zip(outputs, [(total - mean) * scale, mean, scale, total], strict=True):
        np.testing.assert_allclose(output, np.float32(expected), rtol=1e-6, strict=True)


def test_an_older_opset_gives_operators_their_older_form(open_library):
    rn = open_library(opset=6)
    x, row = Draw().random(2, 3), np.float32([1, 2])
    assert_same(rn.apply("", "Add", [x, row], {"broadcast": 1, "axis": 0}), x + row[:, None])
    assert_same(rn.apply("", "Unsqueeze", [x], {"axes": [0]}), x[None])

"""The forms in which a file holds tensors."""

import numpy as np
import pytest
from graphs import Graph
from model_files import (
    constant_node,
    field,
    field_header,
    model_with_node,
    model_with_weights,
    outputs_of,
    refusal,
    save,
)
from onnx import TensorProto, helper, numpy_helper

DTYPES = ["bool", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
GRAPH, INITIALIZER, FLOAT_DATA, RAW_DATA = 7, 5, 4, 9


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([[True, False]])
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return np.array([[limits.min, 1, limits.max]], dtype)


@pytest.mark.parametrize("is_raw", [True, False])
def test_every_dtype_is_read_exactly(check, is_raw):
    arrays = [extremes(np.dtype(name)) for name in DTYPES]
    arrays += [array[:0] for array in arrays] + [array[0, 0] for array in arrays]

    weights = []
    for number, array in enumerate(arrays):
        dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
        values = array.tobytes() if is_raw else array.ravel()
        weights.append(helper.make_tensor(f"w{number}", dtype, array.shape, values, is_raw))

    outputs = outputs_of(check, save(check, model_with_weights(*weights)))
    for output, array in zip(outputs, arrays, strict=True):
        np.testing.assert_array_equal(output, array, strict=True)


def test_any_nonzero_byte_is_true(check):
    weight = helper.make_tensor("w", TensorProto.BOOL, [3], bytes([0, 2, 255]), raw=True)
    (output,) = outputs_of(check, save(check, model_with_weights(weight)))
    assert output.tobytes() == bytes([0, 1, 1])


def model_without_weight(g, output):
    """The bytes of a model, to which protobuf's merging lets a test append the weight "w"."""
    return g.output(output).model().SerializeToString()


def test_floats_may_come_in_pieces_and_unpacked(check):
    values = np.arange(4, dtype=np.float32)
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[4]).SerializeToString()
    weight += field(FLOAT_DATA, values[:2].tobytes())
    weight += bytes([FLOAT_DATA << 3 | 5]) + values[2].tobytes()
    weight += field(FLOAT_DATA, values[3:].tobytes())

    g = Graph()
    model = model_without_weight(g, g.Identity("w")) + field(GRAPH, field(INITIALIZER, weight))
    np.testing.assert_array_equal(outputs_of(check, save(check, model))[0], values)


@pytest.mark.parametrize("number", [RAW_DATA, FLOAT_DATA])
def test_a_weight_may_exceed_two_gibibytes(check, number):
    rows = 2**29 + 3
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[rows, 1]).SerializeToString()
    head = weight + field_header(number, 4 * rows)
    for outer in (INITIALIZER, GRAPH):
        head = field_header(outer, len(head) + 4 * rows) + head

    g = Graph()
    path = save(check, model_without_weight(g, g.Gather("w", g.input([0, 0]))) + head)
    with path.open("r+b") as sparse_file:
        sparse_file.seek(4 * (rows - 1), 2)
        sparse_file.write(np.float32(42).tobytes())

    np.save(check.folder / "rows.npy", [5, -1])
    (output,) = outputs_of(check, path, "-i", check.folder / "rows.npy")
    path.unlink()
    assert output.tolist() == [[0], [42]]


def sparse(indices, dims=(2, 3), values=(7, 9)):
    values = numpy_helper.from_array(np.array(values, np.float32), "w")
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), dims)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors_are_made_dense(check, indices):
    g = Graph()
    model = g.output(g.Identity("w"), g.Constant(sparse_value=sparse(indices))).model()
    model.graph.sparse_initializer.append(sparse(indices))

    outputs = outputs_of(check, save(check, model))
    assert [output.tolist() for output in outputs] == [[[0, 7, 0], [0, 0, 9]]] * 2


@pytest.mark.parametrize(
    ("tensor", "fragment"),
    [
        (sparse([1, 6]), "index 6 is outside"),
        (sparse([[0, 3], [1, 2]]), "index 3 is outside"),
        (sparse([-1, 2]), "index -1 is outside"),
        (sparse([1]), "do not fit its 2 values"),
        (sparse([1, 2], dims=[2**20, 2**20]), "limit of 2 GiB"),
    ],
)
def test_bad_sparse_tensors_are_refused(check, tensor, fragment):
    model = model_with_node(constant_node(sparse_value=tensor))
    assert fragment in refusal(check, save(check, model))


@pytest.mark.parametrize(
    ("fields", "fragment"),
    [
        ({"dims": [3], "raw_data": bytes(8)}, "8 bytes of data, but float32 [3] needs 12"),
        ({"dims": [1], "float_data": [1, 2]}, "8 bytes of data, but float32 [1] needs 4"),
        ({"dims": [2]}, "0 bytes of data"),
        ({"dims": [2], "data_type": TensorProto.INT64, "int64_data": [1]}, "1 elements"),
        ({"dims": [-1]}, "negative size"),
        ({"dims": [2**40, 2**40]}, "too large"),
        ({"dims": [1] * 13, "float_data": [1]}, "rank 13"),
        ({"data_type": TensorProto.UNDEFINED}, "no element type"),
        ({"data_type": TensorProto.COMPLEX64}, "complex64 is not supported"),
        ({"data_type": 999}, "numbered 999"),
        ({"segment": {"begin": 0, "end": 1}}, "segments"),
    ],
)
def test_a_bad_weight_is_named(check, fields, fragment):
    weight = TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT, **fields})
    message = refusal(check, save(check, model_with_weights(weight)))
    assert message.startswith('weight "w": ')
    assert fragment in message


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT6E2M3, TensorProto.FLOAT6E3M2])
@pytest.mark.parametrize("is_raw", [False, True])
def test_floats_of_six_bits_are_read_from_either_field(check, dtype, is_raw):
    for count in (1, 2, 3, 64):
        values = np.arange(64 - count, 64, dtype=np.uint8).view(
            helper.tensor_dtype_to_np_dtype(dtype)
        )
        g = Graph(28)
        g.weights.append(helper.make_tensor("w", dtype, [count], values, raw=is_raw))
        check.add(g.output(g.Cast("w", to=TensorProto.FLOAT)), expected=[values.astype(np.float32)])
    check.run()

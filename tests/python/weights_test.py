"""A model holds each weight once, and depends on no file. Its memory limit counts the bytes."""

import bisect
import copy
import os
import threading

import numpy as np
import onnx
import pytest
from graphs import Graph
from microsoft import microsoft

import runnel

KIB, MIB = 1 << 10, 1 << 20
LIMIT = 12 * MIB


def any_bytes(g, *shape, dtype=np.uint8):
    return g.rng.integers(0, 256, shape).astype(dtype)


# Each of these draws weights, and gives them with a function that applies them to a new input.


def matmul(*shape, dtype=np.float32):
    def draw(g):
        x = g.random(2, shape[-2], dtype=dtype)
        return [g.random(*shape, dtype=dtype)], lambda w: g.MatMul(g.input(x), w)

    return draw


def transposed_gemm(g):
    x, bias = g.random(2, 251), g.random(301)
    return [g.random(301, 251)], lambda w: g.Gemm(g.input(x), w, bias, transB=1)


def conv(op, channels, *shape, dtype=np.float32, **attrs):
    def draw(g):
        x = g.random(1, channels, *[9] * (len(shape) - 2), dtype=dtype)
        return [g.random(*shape, dtype=dtype)], lambda w: g.node(op, g.input(x), w, **attrs)

    return draw


def conv_pair(g):
    x, shape = g.random(1, 40, 5, 5), ["batch", 40, "height", "width"]

    def apply(first, second):
        return g.Conv(g.Conv(g.input(x, shape), first), second, group=1001)

    return [g.random(1001, 40, 1, 1), g.random(1001, 1, 5, 5)], apply


def recurrent(op, gates, directions):
    def draw(g):
        x = g.random(3, 1, 91)
        attrs = {"hidden_size": 101, "direction": ["forward", "bidirectional"][directions - 1]}
        weights = [g.random(directions, gates * 101, k) for k in (91, 101)]
        return weights, lambda w, r: g.node(op, g.input(x), w, r, **attrs)

    return draw


def integer_matmul(dtype):
    def draw(g):
        x, zero_points = any_bytes(g, 2, 501), any_bytes(g, 603, dtype=dtype)
        weights = [any_bytes(g, 501, 603, dtype=dtype)]
        return weights, lambda w: g.MatMulInteger(g.input(x), w, np.uint8(3), zero_points)

    return draw


def integer_conv(*shape, group):
    def draw(g):
        x = any_bytes(g, 1, shape[1] * group, *shape[2:])
        zero_points = np.uint8(3), np.uint8(77)
        weights = [any_bytes(g, *shape)]
        return weights, lambda w: g.ConvInteger(g.input(x), w, *zero_points, group=group)

    return draw


def blocks(bits, dtype, has_zero_points):
    def draw(g):
        x, attrs = g.random(2, 992, dtype=dtype), {"K": 992, "N": 603, "block_size": 16}
        zeros = any_bytes(g, 603, -(-62 * bits // 8)) if has_zero_points else None
        weights = [any_bytes(g, 603, 62, 2 * bits), g.random(603, 62, dtype=dtype)]
        return weights, lambda levels, scales: microsoft(
            g, "MatMulNBits", g.input(x), levels, scales, zeros, bits=bits, **attrs
        )

    return draw


PRODUCTS = {
    "matmul": matmul(251, 301),
    "stack": matmul(3, 151, 171),
    "half": matmul(351, 401, dtype=np.float16),
    "gemm": transposed_gemm,
    "conv": conv("Conv", 91, 101, 91, 3, 3, strides=[2, 2]),
    "grouped": conv("Conv", 183, 303, 61, 5, group=3),
    "depthwise": conv("Conv", 3001, 3001, 1, 5, 5, group=3001),
    "half-conv": conv("Conv", 201, 251, 201, 3, dtype=np.float16, strides=[2]),
    "transposed": conv("ConvTranspose", 71, 71, 53, 4, 5, strides=[2, 3]),
    "dilated": conv("ConvTranspose", 142, 142, 101, 5, strides=[4], dilations=[2], group=2),
    "spreading": conv("ConvTranspose", 8001, 8001, 1, 9, strides=[2], group=8001),
    "pair": conv_pair,
    "lstm": recurrent("LSTM", 4, 1),
    "gru": recurrent("GRU", 3, 2),
    "signed": integer_matmul(np.int8),
    "unsigned": integer_matmul(np.uint8),
    "integer-conv": integer_conv(402, 83, 3, 3, group=2),
    "integer-depthwise": integer_conv(9001, 1, 5, 5, group=9001),
    "4-bit": blocks(4, np.float32, False),
    "2-bit": blocks(2, np.float16, True),
}
every_product = pytest.mark.parametrize("draw", PRODUCTS.values(), ids=PRODUCTS)


def open_file(g, path, map_files=False, **saving):
    """The model gets one more output, of as many bytes as its input "size" says."""
    if "size" not in g.feeds:
        g.output(g.Expand(np.uint8(0), g.input(np.array([1]), name="size")))
    onnx.save(g.model(), path, **saving)

    options = runnel.SessionOptions(intra_op_num_threads=2, memory_limit=LIMIT, map_files=map_files)
    return runnel.InferenceSession(path, options)


def bytes_held(session, feeds):
    """The limit, less the largest output that there is room for."""

    def runs_out(size):
        try:
            session.run(None, {**feeds, "size": [size]})
        except runnel.OutOfMemoryError:
            return True
        return False

    step = 8 * KIB
    return LIMIT - step * bisect.bisect(range(0, LIMIT, step), False, key=runs_out)


def add_default(g, value, name):
    g.weights.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    g.input(value, name=name)
    del g.feeds[name]
    return name


@every_product
def test_a_packed_weight_is_not_held_a_second_time(draw, tmp_path):
    g = Graph()
    weights, apply = draw(g)
    g.output(apply(*weights))

    read = bytes_held(open_file(g, tmp_path / "read.onnx"), g.feeds)
    mapped = bytes_held(open_file(g, tmp_path / "mapped.onnx", map_files=True), g.feeds)
    assert read - mapped < sum(weight.nbytes for weight in weights) / 4


@every_product
@pytest.mark.parametrize("external", [False, True], ids=["inline", "external"])
def test_a_variant_gets_the_exact_weights_once_the_files_are_gone(draw, external, tmp_path):
    """A weight's rows are picked as the model loads, and during the run once they are fed."""
    g = Graph()
    weights, apply = draw(g)
    names = [g.constant(weight) for weight in weights]
    for index, name in enumerate(names):
        g.output(g.Gather(name, add_default(g, [0], f"rows_{index}")))
        g.inputs[-1].type.tensor_type.shape.dim[0].dim_param = f"count_{index}"
    g.output(apply(*names))

    session = open_file(g, tmp_path / "model.onnx", save_as_external_data=external)
    for path in tmp_path.iterdir():
        path.write_bytes(b"")
    product = session.run(None, g.feeds)[len(weights)]

    for index, weight in enumerate(weights):
        outputs = session.run(None, {**g.feeds, f"rows_{index}": np.arange(len(weight))})
        assert outputs[index].tobytes() == weight.tobytes()
        np.testing.assert_array_equal(outputs[len(weights)], product)


@every_product
@pytest.mark.parametrize("is_copied", [False, True], ids=["one weight", "equal weights"])
def test_nodes_with_the_same_weights_share_one_packed_copy(draw, is_copied, tmp_path):
    def held_by(count):
        g = Graph()
        weights, apply = draw(g)
        shared = weights if is_copied else [g.constant(weight) for weight in weights]
        results = [apply(*shared) for _ in range(count)]
        g.output(g.Relu(results[0]), *results[1:])

        session = open_file(g, tmp_path / f"{count}.onnx", map_files=True)
        first, *others = session.run(None, g.feeds)[:count]
        for other in others:
            np.testing.assert_allclose(np.maximum(other, 0), first, rtol=1e-3, atol=1e-3)
        buffers = sum(other.nbytes for other in others)
        return bytes_held(session, g.feeds) - buffers, sum(weight.nbytes for weight in weights)

    (alone, size), (together, _) = held_by(1), held_by(4)
    assert together - alone < 2 * size


def test_products_with_other_biases_and_activations_share_a_weight(tmp_path):
    g = Graph()
    x, weight = g.random(1, 1024), g.random(1024, 1024) / 32
    biases = g.random(8, 1024)

    y, expected, shared = g.input(x), x, g.constant(weight)
    for step, bias in enumerate(biases):
        y, expected = g.Add(g.MatMul(y, shared), bias), expected @ weight + bias
        y, expected = (g.Relu(y), expected.clip(0)) if step % 2 else (g.Tanh(y), np.tanh(expected))

    session = open_file(g.output(y), tmp_path / "model.onnx")
    np.testing.assert_allclose(session.run(None, g.feeds)[0], expected, atol=1e-4)
    assert bytes_held(session, g.feeds) < 1.5 * weight.nbytes


def test_weights_that_differ_in_one_element_are_not_shared(tmp_path):
    g = Graph()
    x = g.input(np.ones((1, 40), np.float32))
    for value in [1, 2, 3, 2, 1]:
        weight = np.zeros((40, 40), np.float32)
        weight[-1, -1] = value
        g.output(g.MatMul(x, weight))

    outputs = open_file(g, tmp_path / "model.onnx").run(None, g.feeds)
    assert [output[0, -1] for output in outputs[:5]] == [1, 2, 3, 2, 1]


def test_a_stream_opens_after_the_file_was_written_over(tmp_path):
    g = Graph()
    x = g.input(g.random(1, 64, 200), [1, 64, "time"], "x")
    winograd = g.Conv(x, g.random(64, 64, 5) / 16)
    g.output(g.Mul(g.Conv(g.Relu(winograd), g.random(64, 64, 1) / 8), g.random(64, 1)))
    onnx.save(g.model(), tmp_path / "model.onnx")

    session = runnel.InferenceSession(tmp_path / "model.onnx")
    (whole,) = session.run(None, g.feeds)
    (tmp_path / "model.onnx").write_bytes(b"")

    stream = runnel.Stream(session, axis="time")
    pieces = stream.push(g.feeds["x"]) + stream.flush()
    np.testing.assert_allclose(np.concatenate(pieces, axis=2), whole, atol=1e-4)


def test_a_weight_stays_while_another_tensor_shares_its_bytes(tmp_path):
    g = Graph()
    weight = g.random(128, 128)
    (tmp_path / "data").write_bytes(weight.tobytes())
    for name, rows, offset in ("whole", 128, 0), ("half", 64, weight.nbytes // 2):
        entries = [{"key": "location", "value": "data"}, {"key": "offset", "value": str(offset)}]
        tensor = onnx.TensorProto(name=name, data_type=1, dims=[rows, 128], external_data=entries)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        g.weights.append(tensor)

    g.output(g.Add(g.input(np.float32(0)), "half"), g.MatMul(g.input(g.random(1, 128)), "whole"))
    (tmp_path / "model.onnx").write_bytes(g.model().SerializeToString())
    half, _ = runnel.InferenceSession(tmp_path / "model.onnx").run(None, g.feeds)
    np.testing.assert_array_equal(half, weight[64:])


def test_a_file_that_is_read_counts_towards_the_limit(tmp_path):
    g = Graph()
    g.output(g.Gather(np.ones(LIMIT, np.uint8), g.input(np.array(5))))

    with pytest.raises(runnel.OutOfMemoryError, match="memory limit"):
        open_file(g, tmp_path / "model.onnx")
    assert open_file(g, tmp_path / "model.onnx", map_files=True).run(None, g.feeds)[0] == 1


def test_a_variant_without_room_for_the_weights_fails_and_loses_nothing(tmp_path):
    g = Graph()
    x, weight = g.input(g.random(1, 1024)), g.random(1024, 1024)
    g.output(g.Add(g.MatMul(x, weight), add_default(g, np.float32(0), "offset")))
    session = open_file(g, tmp_path / "model.onnx")
    before = session.run(None, {**g.feeds, "size": [LIMIT // 2]})[0]

    with pytest.raises(runnel.OutOfMemoryError):
        session.run(None, {**g.feeds, "offset": 1})
    np.testing.assert_array_equal(session.run(None, g.feeds)[0], before)


def test_a_load_during_rewrites_gives_one_whole_model_or_an_error(tmp_path):
    def contents(value):
        g = Graph()
        g.output(g.Add(g.input(np.float32(0), name="x"), np.full(MIB, value, np.float32)))
        return g.model().SerializeToString()

    path, versions, is_done = tmp_path / "model.onnx", [contents(1), contents(2)], False
    path.touch()

    def rewrite():
        while not is_done:
            versions.reverse()
            path.write_bytes(versions[0])

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        for _ in range(50):
            try:
                (result,) = runnel.InferenceSession(path).run(None, {"x": 0})
            except (runnel.FileError, runnel.InvalidModelError):
                continue
            assert np.unique(result).tolist() in ([1], [2])
    finally:
        is_done = True
        writer.join()


def test_a_session_is_not_copied_from_a_file_that_has_changed(tmp_path):
    g = Graph()
    session = open_file(g, tmp_path / "model.onnx")
    assert copy.copy(session).get_inputs() == session.get_inputs()

    os.truncate(tmp_path / "model.onnx", 1)
    with pytest.raises(runnel.FileError, match=r"model\.onnx has changed"):
        copy.copy(session)

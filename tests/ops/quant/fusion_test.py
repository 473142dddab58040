"""Quantized models reach the integer kernels, and give ONNX Runtime's results there."""

import numpy as np
import onnx
import pytest
from graphs import Graph
from onnxruntime import quantization
from oracle import reference_session

INTEGER = {"IntegerConv", "IntegerMatMul"}


class Written(Graph):
    """A model that a tool wrote, with the inputs of the graph that it came from."""

    def __init__(self, path, source):
        super().__init__()
        self.written, self.feeds = onnx.load(path), source.feeds

    def model(self):
        return self.written


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.left = [feeds]

    def get_next(self):
        return self.left.pop() if self.left else None


def weights(g, *shape):
    return g.random(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def residual_network(folder):
    g = Graph(opset=17)
    x = g.input(g.random(2, 3, 12, 12), ["batch", 3, 12, 12])
    x = g.Relu(g.Conv(x, weights(g, 24, 3, 3, 3), g.random(24), pads=[1] * 4))
    y = g.Relu(g.Conv(x, weights(g, 24, 1, 3, 3), g.random(24), pads=[1] * 4, group=24))
    x = g.Relu(g.Add(g.Conv(y, weights(g, 24, 24, 1, 1), g.random(24)), x))
    x = g.Flatten(g.Conv(x, weights(g, 8, 12, 3, 3), strides=[2, 2], group=2))
    g.output(g.Gemm(x, weights(g, 10, 200), g.random(10), transB=1))
    return saved(g, folder, ["batch", 10])


def saved(g, folder, output_shape):
    model = g.model()
    declared = onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, output_shape)
    model.graph.output[0].type.CopyFrom(declared)
    onnx.save(model, folder / "float.onnx")
    return g, folder / "float.onnx"


def output_step(model):
    """The scale of the DequantizeLinear that ends a model."""
    last = next(node for node in model.graph.node if node.output[0] == model.graph.output[0].name)
    scale = next(tensor for tensor in model.graph.initializer if tensor.name == last.input[1])
    return float(onnx.numpy_helper.to_array(scale))


@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("activations", ["QUInt8", "QInt8"])
def test_a_qdq_network_stays_in_bytes_from_end_to_end(check, tmp_path, per_channel, activations):
    source, path = residual_network(tmp_path)
    quantization.quantize_static(
        path,
        tmp_path / "qdq.onnx",
        Calibration(source.feeds),
        per_channel=per_channel,
        activation_type=quantization.QuantType[activations],
    )
    g = Written(tmp_path / "qdq.onnx", source)

    ops = check.info(g)["optimized_ops"]
    assert (ops["IntegerConv"], ops["IntegerMatMul"]) == (4, 1)
    assert set(ops) <= INTEGER | {"Quantize", "Dequantize", "Transpose"}

    # The reference sums in floats, so a result on the edge of a level may fall on either side.
    check(g, rtol=0, atol=1.01 * output_step(g.model()))


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_products_take_in_their_scaling_bias_and_activation(check, tmp_path, per_channel):
    g = Graph(opset=17)
    x = g.input(g.random(2, 6, 9), ["batch", 6, 9])
    x = g.Relu(g.Conv(x, weights(g, 20, 6, 3), g.random(20), pads=[1, 1]))
    g.output(g.Add(g.Tanh(g.Add(g.MatMul(x, weights(g, 9, 9)), g.random(9))), x))
    source, path = saved(g, tmp_path, ["batch", 20, 9])

    # With unsigned weights, ONNX Runtime's sums are exact too.
    unsigned = quantization.QuantType.QUInt8
    target = tmp_path / "dynamic.onnx"
    quantization.quantize_dynamic(path, target, per_channel=per_channel, weight_type=unsigned)
    g = Written(target, source)

    ops = check.info(g)["optimized_ops"]
    assert set(ops) == INTEGER | {"DynamicQuantizeLinear", "Mul", "Transpose"}
    check(g)


def dequantized(g, *shape, axis=None):
    per = () if axis is None else shape[axis : axis + 1]
    levels = g.rng.integers(-128, 128, shape).astype(np.int8)
    scale = np.asarray(g.rng.uniform(0.002, 0.01, per), np.float32)
    return g.DequantizeLinear(levels, scale, g.random(*per, dtype=np.int8), axis=axis or 0)


def rounded_input(g, *shape):
    scaling = np.float32(0.02), np.uint8(120)
    return g.DequantizeLinear(g.QuantizeLinear(g.input(g.random(*shape)), *scaling), *scaling)


def test_weights_may_be_transposed_after_they_are_dequantized(check):
    g = Graph()
    g.output(g.MatMul(rounded_input(g, 3, 5, 40), g.Transpose(dequantized(g, 7, 40, axis=0))))
    check.optimizes(g, {"Quantize": 1, "IntegerMatMul": 1})


def test_scales_along_the_summed_axis_keep_the_product_in_floats(check):
    g = Graph()
    g.output(g.MatMul(rounded_input(g, 5, 40), dequantized(g, 40, 40, axis=0)))
    check.optimizes(g, {"Quantize": 1, "Dequantize": 1, "MatMul": 1})


def test_a_quantized_table_is_gathered_from_before_it_is_dequantized(check):
    g = Graph()
    g.output(g.Gather(dequantized(g, 50, 8), g.input(g.random(2, 3, dtype=np.int64))))
    check.fires(g, "gather-before-dequantizing", {"Gather": 1, "Dequantize": 1})


def test_the_largest_bytes_do_not_saturate(check):
    g = Graph()
    left = np.full((9, 64), 255, np.uint8)
    right = np.tile(np.array([127, -128], np.int8), (64, 10))
    g.output(g.MatMulInteger(g.input(left), right))

    assert check.info(g)["optimized_ops"] == {"IntegerMatMul": 1}
    check(g, expected=[left.astype(np.int32) @ right], rtol=0, atol=0)


def test_a_qdq_signal_streams_through_the_integer_kernels(check):
    g = Graph()
    scaling = np.float32(0.02), np.int8(3)
    x = g.input(g.random(1, 8, 30), [1, 8, "time"])
    x = g.DequantizeLinear(g.QuantizeLinear(x, *scaling), *scaling)
    g.output(g.Add(g.Conv(x, dequantized(g, 8, 8, 3, axis=0), pads=[2, 0]), x))

    assert "Conv" not in check.info(g)["optimized_ops"]
    check.add(g, expected=reference_session(g.model()).run(None, g.feeds))
    check.run("--axis", "time", "--chunk", 7)


def filtered_bytes(g, levels):
    x = g.input(g.rng.integers(0, 256, (2, levels.shape[1], 13, 10)).astype(np.uint8))
    return g.output(g.ConvInteger(x, levels, np.uint8(7), pads=[1, 0, 1, 2]))


def plain_sums(g, levels):
    (x,) = g.feeds.values()
    padded = np.pad(x.astype(np.int32) - 7, [(0, 0), (0, 0), (1, 1), (0, 2)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return np.einsum("bcyxij,ocij->boyx", windows, levels.astype(np.int32))


@pytest.mark.parametrize(
    ("channels", "lowest"), [(20, -128), (130, 126)], ids=["any weights", "too large for it"]
)
def test_sums_are_exact_where_winograd_is_preferred(check, channels, lowest):
    g = Graph()
    levels = g.rng.integers(lowest, 128, (24, channels, 3, 3)).astype(np.int8)
    filtered_bytes(g, levels)

    assert check.info(g, "--isa", "scalar")["rules"]["integer-winograd"] == 1
    check(g, expected=[plain_sums(g, levels)], rtol=0, atol=0)

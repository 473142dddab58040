"""Models that ONNX Runtime's own optimizers and quantizer have rewritten."""

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import Graph
from microsoft import HEADS, HIDDEN, Converted, classifier, encoder, typed_model
from onnxruntime import quantization
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.onnx_model_bert import BertOnnxModel


def fuse_transformer(g, use_multi_head=False):
    options = FusionOptions("bert")
    options.use_multi_head_attention = use_multi_head
    options.enable_shape_inference = False
    optimizer = BertOnnxModel(typed_model(g), HEADS, HIDDEN)
    optimizer.optimize(options)
    optimizer.topological_sort()
    return Converted(optimizer.model, g.feeds)


def save_optimized(graph, path, level=onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(graph.model().SerializeToString(), options)
    return Converted(onnx.load(path), graph.feeds)


@pytest.mark.parametrize("attention", ["Attention", "MultiHeadAttention"])
def test_an_optimized_encoder_fuses_as_the_plain_one_does(check, attention):
    fused = fuse_transformer(encoder(), attention == "MultiHeadAttention")
    assert {attention, "EmbedLayerNormalization", "SkipLayerNormalization", "BiasGelu"} <= fused.ops
    check(fused, also=[[array[:1, :4] for array in fused.feeds.values()]])

    report = check.info(fused)
    assert report["outputs"][0]["shape"] == ["batch", "tokens", HIDDEN]
    expected = {"MatMul": 8, "Attention": 2, "LayerNormalization": 5}
    assert expected.items() <= report["optimized_ops"].items()
    assert not {"Gelu", "Split", "Transpose", "Softmax"} & report["optimized_ops"].keys()


def test_a_saved_session_fuses_as_the_plain_model_does(check, tmp_path):
    fused = save_optimized(classifier(), tmp_path / "saved.onnx")
    assert {"FusedConv", "FusedGemm"} <= fused.ops
    check.optimizes(fused, check.info(classifier())["optimized_ops"])


def test_a_dynamically_quantized_encoder(check, tmp_path):
    fused, path = fuse_transformer(encoder()), tmp_path / "quantized.onnx"
    fused.model().opset_import.add(domain="com.microsoft", version=1)
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(fused.model(), path, reduce_range=True, extra_options=options)
    quantized = save_optimized(Converted(onnx.load(path), fused.feeds), tmp_path / "saved.onnx")
    assert {"QEmbedLayerNormalization", "QAttention", "DynamicQuantizeMatMul"} <= quantized.ops

    # One activation that rounds the other way moves the results by about a step of 8 bits.
    check(quantized, rtol=0, atol=0.03)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds):
        self.remaining = [feeds]

    def get_next(self):
        return self.remaining.pop() if self.remaining else None


@pytest.mark.parametrize("per_channel", [False, True])
def test_a_classifier_in_the_operator_format(check, tmp_path, per_channel):
    g, path = classifier(), tmp_path / "quantized.onnx"
    quantization.quantize_static(
        typed_model(g),
        path,
        Calibration(g.feeds),
        quant_format=quantization.QuantFormat.QOperator,
        activation_type=quantization.QuantType.QUInt8,
        per_channel=per_channel,
        reduce_range=True,
    )

    quantized = Converted(onnx.load(path), g.feeds)
    kinds = [
        "Add",
        "Mul",
        "Sigmoid",
        "LeakyRelu",
        "Concat",
        "AveragePool",
        "GlobalAveragePool",
        "Softmax",
    ]
    assert {"QGemm", *(f"QLinear{kind}" for kind in kinds)} <= quantized.ops
    check(quantized, rtol=0, atol=float(np.float32(1.01 / 256)))


def test_a_quantized_session_that_was_saved_channels_last(check, tmp_path):
    g, path = Graph(17), tmp_path / "quantized.onnx"
    features = g.Conv(g.input(g.random(1, 3, 9, 9)), g.random(8, 3, 3, 3))
    g.output(g.Conv(g.MaxPool(features, kernel_shape=[2, 2]), g.random(4, 8, 1, 1)))
    options = {"quant_format": quantization.QuantFormat.QOperator, "reduce_range": True}
    options["activation_type"] = quantization.QuantType.QUInt8
    quantization.quantize_static(typed_model(g), path, Calibration(g.feeds), **options)

    level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    saved = save_optimized(Converted(onnx.load(path), g.feeds), tmp_path / "saved.onnx", level)
    assert "NhwcMaxPool" in saved.ops
    check(saved)

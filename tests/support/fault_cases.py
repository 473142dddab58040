"""The cases that tests/faults/ puts through faults, and the program that makes the faults."""

import os
import subprocess

import numpy as np
import onnx
import pytest
import searches
import stream_indexing as indexing
from build_folder import BUILD
from detector import MODEL, clip_samples
from graphs import Graph, Sequence, strings
from microsoft import classifier, encoder, microsoft
from onnx import TensorProto, helper
from oracle import write_case
from voices import vocode, voice

from tests.conformance.cases import FOLDERS, suite_folder
from tests.conformance.suite import EXCEPTIONS, read_exceptions

thorough = pytest.mark.skipif(
    "RUNNEL_ALL_FAULTS" not in os.environ, reason="it is for ./dev faults"
)

CARD = """\
version: 1
model: model.onnx
description: "A card with text, numbers, lists and pins"
dims: {batch: 1}
pins: {offset: [[0.5], [1.5]]}
stream:
  axis: time
  capacity: 100
"""


def probe(fault, cases):
    """Puts cases through a fault that they must survive, and returns how often it was made."""
    result = subprocess.run(
        [BUILD / "tests/fault_probe", fault, *cases],
        capture_output=True,
        text=True,
        errors="replace",
        timeout=3000,
        check=False,
    )
    last_case = max(result.stderr.rfind(f"{case}\n") for case in cases)
    assert result.returncode == 0, result.stderr[max(last_case, 0) :]
    return int(result.stdout)


def suite_cases():
    """Those of ONNX's own that Runnel passes."""
    suite = suite_folder()
    exceptions = {suite / name for name in read_exceptions(EXCEPTIONS)}
    models = [model for folder in FOLDERS for model in (suite / folder).glob("*/model.onnx")]
    return sorted({model.parent for model in models} - exceptions)


def save_case(folder, model, *data_sets, **metadata):
    """The probe needs no expected outputs. `metadata` tells it how to stream the model."""
    helper.set_model_props(model, metadata)
    write_case(folder, model, [(inputs, []) for inputs in data_sets], 0, 0)
    return folder


def save_graph(folder, g, *also, **metadata):
    return save_case(folder, g.model(), list(g.feeds.values()), *also, **metadata)


def control_flow(folder):
    g = Graph()
    x = g.input(g.random(3, 4), ["rows", 4])

    turn = g.body()
    _, going = turn.input(np.int64(0)), turn.input(np.bool_(True))
    carried = turn.input(g.random(3, 4), ["n", 4])
    grown, shrunk = turn.body(), turn.body()
    grown.output(grown.Concat(carried, x, axis=0))
    shrunk.output(shrunk.Tanh(carried))
    is_positive = turn.Greater(turn.ReduceSum(carried, keepdims=0), 0.0)
    chosen = turn.If(is_positive, then_branch=grown, else_branch=shrunk)
    turn.output(going, chosen, turn.ReduceMax(chosen, keepdims=0))

    step = g.body()
    total = step.Add(step.input(g.random(4)), step.input(g.random(4)))
    step.output(total, step.Neg(total))

    g.output(*g.Loop(3, np.bool_(True), x, body=turn, outputs=2))
    g.output(*g.Scan(g.random(4), x, body=step, num_scan_inputs=1, outputs=2))
    g.output(g.NonZero(g.Relu(x)), g.Unique(x))
    g.weights.append(TensorProto(name="damaged and unused", data_type=TensorProto.FLOAT, dims=[1]))
    return save_graph(folder, g, [np.abs(g.random(50, 4))])


def containers_and_text(folder):
    g = Graph()
    items = g.container(Sequence([g.random(2), g.random(3)]))
    words = g.input(strings(["Red fox", "Grün 12", "a b c"]), ["count"])

    each = g.body()
    each.output(each.Neg(each.input(g.random(2), ["n"])))
    mapped = g.SequenceMap(g.SequenceInsert(items, g.random(4)), body=each)
    joined = g.ConcatFromSequence(mapped, axis=0)

    g.output(mapped, g.Optional(joined), g.Cast(joined, to=TensorProto.STRING))
    g.output(*g.StringSplit(g.StringConcat(words, strings([" end"])), outputs=2))
    g.output(g.StringNormalizer(words, case_change_action="UPPER", stopwords=["a b c"]))
    g.output(g.RegexFullMatch(words, pattern=r"(?i)\w+ \w+"))

    scores = g.Reshape(joined, [3, 3])
    g.output(g.ZipMap(scores, classlabels_strings=["a", "b", "c"], domain="ai.onnx.ml"))
    return save_graph(folder, g)


def functions_and_gradients(folder):
    """It also has an old opset, weights in another file, and two sizes under one name."""
    g = Graph(opset=11)
    x = g.input(g.random(2, 4), ["n", 4], "x")
    other = g.input(g.random(2), ["n"])

    y = g.Softmax(g.node("Swell", g.Gemm(x, g.random(4, 4), g.random(4)), domain="local"))
    slope = g.Gradient(x, xs=["x"], y=y, domain="ai.onnx.preview.training")
    g.output(slope, g.Unsqueeze(other, axes=[0]))

    nodes = [helper.make_node("Sigmoid", ["a"], ["s"]), helper.make_node("Mul", ["a", "s"], ["b"])]
    model = g.model()
    opsets = [helper.make_opsetid("", g.opset)]
    model.functions.append(helper.make_function("local", "Swell", ["a"], ["b"], nodes, opsets))

    save_case(folder, model, list(g.feeds.values()), [g.random(3, 4), g.random(5)])
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, size_threshold=0)
    return folder


def quantized(folder):
    g = Graph()
    scaling = np.float32(1 / 16), np.int8(1)

    def rounded(x):
        return g.DequantizeLinear(g.QuantizeLinear(x, *scaling), *scaling)

    x = rounded(g.input(g.random(1, 4, 16)))
    x = rounded(g.Conv(x, g.DequantizeLinear(g.random(4, 4, 1, dtype=np.int8), *scaling)))
    levels, scales = g.random(5, 1, 8, dtype=np.uint8), g.random(5, 1)
    g.output(microsoft(g, "MatMulNBits", x, levels, scales, K=16, N=5, block_size=16))
    return save_graph(folder, g)


def quantized_image(folder):
    g = Graph()
    scaling = np.float32(1 / 16), np.int8(1)

    def rounded(x):
        return g.DequantizeLinear(g.QuantizeLinear(x, *scaling), *scaling)

    x = rounded(g.input(g.random(1, 16, 6, 6)))
    y = rounded(g.Conv(x, g.DequantizeLinear(g.random(16, 16, 3, 3, dtype=np.int8), *scaling)))
    y = rounded(g.Mul(rounded(g.Abs(y)), rounded(g.GlobalAveragePool(x))))
    first, second = g.Split(y, axis=1, num_outputs=2, outputs=2)
    y = rounded(g.Concat(rounded(second), rounded(first), axis=1))
    g.output(rounded(g.MaxPool(y, kernel_shape=[2, 2])))
    return save_graph(folder, g)


def experts(folder):
    g = Graph()
    x = g.input(g.random(1, 3, 16), [1, "time", 16])
    router = g.Reshape(g.MatMul(x, g.random(16, 2)), [-1, 2])
    x = microsoft(g, "MoE", x, router, g.random(2, 4, 16), None, g.random(2, 16, 4))
    layer = g.random(2, 16, 8, dtype=np.uint8), g.random(2, 16), None
    x = microsoft(g, "QMoE", x, router, *layer, *layer)

    sorted_rows = g.random(5, 1, 8, dtype=np.uint8), g.random(5, 1), None, np.zeros(16, np.int32)
    g.output(microsoft(g, "MatMulNBits", x, *sorted_rows, K=16, N=5, block_size=16))
    return save_graph(folder, g, axis="time")


def generation(folder):
    g = Graph(opset=17)
    searches.add_weights(g)
    ids, numbers = g.input(np.int32([[1, 2]]), ["batch", "length"]), np.int32([[5], [0], [2], [2]])
    bodies = {"encoder": searches.encoder(g, False), "decoder": searches.cross_decoder(g, False)}
    searches.search(
        g, "BeamSearch", ids, *numbers, model_type=1, decoder_start_token_id=1, **bodies
    )
    searches.search(g, "Sampling", ids, numbers[0], decoder=searches.gpt_decoder(g), top_p=0.9)
    return save_graph(folder, g)


def products_for_blas(folder):
    """Small integers make every sum exact, in whatever order it is taken."""
    g = Graph()
    x = g.input(np.float64(g.random(96, 96, dtype=np.int8)))
    return save_graph(folder, g.output(g.MatMul(g.MatMul(x, x), g.Neg(x))))


def derived_stream(folder):
    g = Graph(opset=23)
    x = g.input(g.random(1, 2, 6), ["batch", 2, "time"])
    x = g.Relu(g.Conv(x, g.random(4, 2, 3), pads=[1, 1]))
    x = g.Transpose(g.ConvTranspose(x, g.random(4, 4, 2), strides=[2]), perm=[2, 0, 1])
    x = g.Transpose(
        g.GRU(x, g.random(1, 12, 4), g.random(1, 12, 4), hidden_size=4), perm=[2, 1, 0, 3]
    )
    g.output(g.Attention(x, x, x, is_causal=1))
    return save_graph(folder, g, [g.random(1, 2, 20)], axis="time")


def indexed_stream(folder):
    g = Graph()
    x = g.input(g.random(1, 3, 6), [1, 3, "time"])
    frames = g.Range(1, indexing.size_of(g, x), 1)
    x = indexing.put_by_grid(g, x, frames, g.Slice(x, [0, 0], [2, -1], [1, 2]), channels=[2, 0])
    g.output(indexing.unfold(g, indexing.add_by_col2im(g, x, 3, 2), 2))
    return save_graph(folder, g, [g.random(1, 3, 20)], axis="time")


def stepped_stream(folder):
    g = Graph()
    x = g.input(g.random(1, 3), ["time", 3])
    state = g.input(g.random(1, 3), name="state")
    after = g.Tanh(g.Add(g.ReduceSum(x, [0]), state))
    g.output(g.MatMul(after, g.random(3, 2)), after)
    return save_graph(folder, g, [g.random(8, 3), g.random(1, 3)], axis="time", state="state")


def cut_stream(folder):
    g = voice(lambda g, x: vocode(g, g.Softmax(x, axis=2)))
    return save_graph(folder, g, axis="sound:2")


def restored_weights(folder):
    """Its variants need weights that were discarded once they were packed."""
    g = Graph()
    x = g.input(g.random(2, 80), ["time", 80])
    offset = g.constant(g.random(1, 80))
    g.inputs.append(helper.make_tensor_value_info(offset, TensorProto.FLOAT, ["rows", 80]))

    narrow = g.Cast(g.MatMul(g.Add(x, offset), g.random(80, 80)), to=TensorProto.FLOAT16)
    g.output(g.MatMul(narrow, g.random(80, 80, dtype=np.float16)))
    return save_graph(folder, g, axis="time")


def with_card(folder):
    """The probe goes on to the rest of the API for this one."""
    g = Graph()
    x = g.input(g.random(1, 2, 9), ["batch", 2, "time"])
    g.output(g.Conv(g.Add(x, g.input(g.random(2, 1), name="offset")), g.random(2, 2, 3)))
    save_graph(folder, g)
    (folder / "card.yaml").write_text(CARD)
    return folder


def transformer(folder):
    return save_graph(folder, encoder())


def vision(folder):
    return save_graph(folder, classifier())


def detector(folder):
    samples = clip_samples()[None]
    return save_case(
        folder, onnx.load(MODEL), [samples[:, :480]], [samples[:, :1600]], axis="samples"
    )


SMALL = (
    control_flow,
    containers_and_text,
    functions_and_gradients,
    quantized,
    quantized_image,
    experts,
    generation,
    products_for_blas,
    derived_stream,
    indexed_stream,
    stepped_stream,
    cut_stream,
    restored_weights,
    with_card,
)
LARGE = (transformer, vision, detector)


def save_cases(folder, makers):
    return [make(folder / make.__name__) for make in makers]

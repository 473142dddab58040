"""The files that the C client reads."""

import numpy as np
import onnx
import onnxruntime

HEADER = """<ir_version: 10,
    opset_import: ["": 21, "ai.onnx.ml": 3, "com.microsoft": 1, "elsewhere": 1]>"""

# A name that a profile must escape, and in which it must not lose its place.
AWKWARD_NAME = 'say "hi","op":"x",{"name":"\\'

GRAPHS = {
    "affine": """(float[batch, 3] x, float[1] gain) => (float[rows, 3] y, float[found] positive)
        <float[1] gain = {2}, float[3] bias = {10, 20, 30}, float zero = {0}, int64[1] flat = {-1}>
        {
            scaled = Mul(x, gain)
            y = Add(scaled, bias)
            list = Reshape(y, flat)
            is_positive = Greater(list, zero)
            positive = Compress(list, is_positive)
        }""",
    "nibbles": """(int4[3] x) => (float[3] real, int4[3] negated)
        <float one = {1}>
        {
            real = DequantizeLinear(x, one)
            opposite = Neg(real)
            negated = QuantizeLinear<output_dtype = 22>(opposite, one)
        }""",
    "strings": "(string[n] x) => (string[n] twice) { twice = StringConcat(x, x) }",
    "sequences": """(seq(float[?]) parts) => (seq(float[?]) longer) {
            whole = ConcatFromSequence<axis = 0>(parts)
            longer = SequenceInsert(parts, whole)
        }""",
    "maps": """(map(string, float[]) prices) => (seq(map(string, float[])) rows) {
            row = ai.onnx.ml.DictVectorizer<string_vocabulary = ["pear", "apple", "fig"]>(prices)
            rows = ai.onnx.ml.ZipMap<classlabels_strings = ["pear", "apple", "fig"]>(row)
        }""",
    "optionals": """(optional(float[1]) x) => (bool is_given, optional(float[1]) same) {
            is_given = OptionalHasElement(x)
            same = Identity(x)
        }""",
    "count": """(int64 x) => (float y)
        <float zero = {0}, float one = {1}, bool yes = {1}>
        {
            y = Loop(x, yes, zero) <body = turn (int64 i, bool on, float sum)
                => (bool goes_on, float next) { goes_on = Identity(on) next = Add(sum, one) }>
        }""",
    "decoder": """(float[1, 1, 32] x, int32[1] last,
            float[1, 2, past, 16] past_key, float[1, 2, past, 16] past_value)
        => (float[1, 1, 32] y,
            float[1, 2, total, 16] present_key, float[1, 2, total, 16] present_value)
        <int32 one = {1}>
        {
            query = Sub(x, x)
            newest = ReduceMax<keepdims = 0>(last)
            length = Add(newest, one)
            y, present_key, present_value =
                com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 2>(
                    query, x, x, past_key, past_value, last, length)
        }""",
    "invalid": "(float[1] x) => (float[1] y) { y = Relu(x, x) }",
    "foreign": "(float[1] x) => (float[1] y) { y = elsewhere.Divine(x) }",
}


def describe(affine):
    affine.producer_name, affine.model_version = "maker", 7
    affine.doc_string, affine.graph.doc_string = "of the model", "of the graph"
    affine.metadata_props.add(key="domain", value="custom")
    affine.graph.node[-1].name = AWKWARD_NAME


def save_with_bias_apart(affine, folder):
    (bias,) = (weight for weight in affine.graph.initializer if weight.name == "bias")
    bias.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(bias), "bias"))
    onnx.external_data_helper.set_external_data(bias, "bias.bin")

    folder.mkdir()
    onnx.save(affine, folder / "affine.onnx")


def save_in_own_formats(folder):
    """ONNX Runtime writes these itself."""
    adapter = onnxruntime.AdapterFormat()
    adapter.set_parameters({"gain": onnxruntime.OrtValue.ortvalue_from_numpy(np.float32([5]))})
    adapter.export_adapter(str(folder / "gain.onnx_adapter"))

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(folder / "affine.ort"), 3
    onnxruntime.InferenceSession(folder / "affine.onnx", options)


def write_models(folder):
    models = {
        name: onnx.parser.parse_model(f"{HEADER} {name} {graph}") for name, graph in GRAPHS.items()
    }
    describe(models["affine"])
    for name, model in models.items():
        onnx.save(model, folder / f"{name}.onnx")

    (folder / "truncated.onnx").write_bytes(models["affine"].SerializeToString()[:100])
    (folder / "page.onnx").write_text("<!DOCTYPE html><title>Not found</title>")
    save_with_bias_apart(models["affine"], folder / "apart")
    save_in_own_formats(folder)

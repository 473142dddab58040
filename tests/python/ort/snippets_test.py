"""Each snippet gives the same value on runnel.ort as on ONNX Runtime, or raises the same class."""

import builtins
import gc
import json
import os
import queue
import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from runnel import ort as stand_in


def model(text, opset=21):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "ai.onnx.ml": 3, "other": 1]>'
    return onnx.parser.parse_model(f"{header} graph {text}").SerializeToString()


def unary(node, given="float[n] x", gives="float[n] y"):
    return model(f"({given}) => ({gives}) {{y = {node}}}")


def described():
    proto = onnx.load_from_string(unary("Relu(x)", "float[a, b, c] x", "float[p, q, 5] y"))
    proto.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "?"
    proto.graph.input[0].type.tensor_type.shape.dim[2].Clear()
    proto.graph.doc_string, proto.doc_string, proto.model_version = "graph", "model", 3
    onnx.helper.set_model_props(proto, {"labels": "a,b"})
    return proto.SerializeToString()


def with_external_weight():
    proto = onnx.load_from_string(unary("Add(x, w)", "float[2] x"))
    weight = proto.graph.initializer.add(name="w", data_type=1, dims=[2], data_location=1)
    weight.external_data.add(key="location", value="w.bin")
    return proto.SerializeToString()


MODELS = {
    "ADD": model(
        "(float[n, 2] a, float[m, 2] b) => (float[n, 2] sum, float[k, ?] neg)"
        "{sum = Add(a, b) neg = Neg(a)}"
    ),
    "WEIGHTED": model("(float[2] x) => (float[2] y) <float[2] w = {1, 2}> {y = Add(x, w)}"),
    "DEFAULTED": model("(float[2] x, float[2] w = {1, 2}) => (float[2] y) {y = Add(x, w)}"),
    "EXTERNAL": with_external_weight(),
    "DESCRIBED": described(),
    "GATHER": unary("Gather(x, i)", "float[m] x, int64[n] i"),
    "RESHAPE": unary("Reshape(x, i)", "float[m] x, int64[k] i", "float[rows, 2] y"),
    "TEXT": unary("Identity(x)", "string[n] x", "string[n] y"),
    "LIST": unary("SequenceConstruct(x, x)", gives="seq(float[n]) y"),
    "LENGTH": unary("SequenceLength(x)", "seq(float[n]) x", "int64 y"),
    "MAYBE": unary("Identity(x)", "optional(float[n]) x", "optional(float[n]) y"),
    "NARROW": unary("Cast<to = 16>(x)", gives="bfloat16[n] y"),
    "WIDEN": unary("Cast<to = 1>(x)", "bfloat16[n] x"),
    "ZIP": unary(
        "ai.onnx.ml.ZipMap<classlabels_int64s = [1, 2]>(x)",
        "float[n, 2] x",
        "seq(map(int64, float)) y",
    ),
}

# In a snippet, `s` is a session of ADD, `feed` feeds it `x` twice, and `v` shares `x`.
LOADING = """
Session("absent.onnx")
Session(write("page.onnx", b"<html>"))
Session(write("half.onnx", ADD[:50]))
Session(b"")
Session(bytearray(ADD))
Session(unary("Frobnicate(x)"))
Session(unary("other.Frobnicate(x)"))
Session(unary("Relu(absent)"))
Session(unary("Relu(x, x)"))
Session(unary("Add(x, i)", "float[n] x, int64[n] i"))
Session(unary("Add(x, z)", "float[2] x, float[3] z"))
Session(unary("Relu(x)", "string[n] x", "string[n] y"))
Session(model("(float[n] x) => (float[n] y) {y = Relu(x)}", opset=99))
t = Session(Path(write("add.onnx", ADD))); t._model_path, t._model_bytes, s._model_path
s._model_bytes == ADD, s._providers, s.get_providers(), s.get_provider_options()
s.set_providers(["CPUExecutionProvider"], [{}]); s._sess.run(["sum"], feed, None)
ports(s), ports(Session(DESCRIBED)), ports(Session(RESHAPE)), ports(Session(ZIP))
s.get_inputs()[0].shape[0] = 1; s.get_inputs()[0].shape
str(Session(DEFAULTED).get_overridable_initializers()[0])
m = Session(DESCRIBED).get_modelmeta(); members(m)
members(s.get_input_memory_infos()[0]), len(s.get_output_memory_infos())
[(d.ep_name, d.device.type) for d in s.get_input_epdevices() + ort.get_ep_devices()]
s.get_tuning_results(), s.end_profiling(), s.get_profiling_start_time_ns()
"""

OPTIONS = """
[getattr(options(), name) for name in members(onnxruntime.SessionOptions())]
members(ort.RunOptions()), members(ort.OrtArenaCfg({"max_mem": 5})), ort.get_all_providers()
ort.get_version_string(), ort.package_name, ort.cuda_version, ort.get_device()
ort.set_default_logger_severity(7)
ort.disable_telemetry_events(), ort.set_default_logger_verbosity(0)
options(intra_op_num_threads="2")
options(graph_optimization_level=99)
options(misspelled=1)
Session(ADD, options(intra_op_num_threads=-1)).get_session_options().intra_op_num_threads
Session(ADD, options(execution_order=ort.ExecutionOrder.PRIORITY_BASED)).run(None, feed)
o.add_session_config_entry("a", "1"); Session(ADD, o)._sess_options.get_session_config_entry("a")
o.add_session_config_entry("a", 1)
o.get_session_config_entry("a")
r = ort.RunOptions(); r.add_run_config_entry("a", "b"); r.get_run_config_entry("a")
ort.RunOptions().get_run_config_entry("a")
r = ort.RunOptions(); r.terminate = True; s.run(None, feed, r)
o.add_free_dimension_override_by_name("n", 3); ports(Session(ADD, o))[:3]
o.add_free_dimension_override_by_name("absent", 3); ports(Session(ADD, o))
o.add_free_dimension_override_by_denotation("DATA_BATCH", 3); Session(ADD, o).run(None, feed)
o.set_load_cancellation_flag(True); Session(ADD, o)
o.add_provider_for_devices(ort.get_ep_devices(), {}); o.has_providers(), options().has_providers()
o.add_initializer("w", pair); Session(WEIGHTED, o).run(None, {"x": x[0]})
o.add_initializer("absent", pair); Session(WEIGHTED, o).run(None, {"x": x[0]})
o.add_external_initializers(["w"], [pair]); Session(EXTERNAL, o).run(None, {"x": x[0]})
supply_file(o, "w.bin", x[2].tobytes()); Session(EXTERNAL, o).run(None, {"x": x[0]})
o.optimized_model_filepath = "o.onnx"; Session(ADD, o); Session("o.onnx").run(None, feed)
o.optimized_model_filepath = "absent/o.onnx"; Session(ADD, o)
t = Session(ADD, options(enable_profiling=True)); t.run(None, feed); profile(t), t.end_profiling()
Session(ADD, options(enable_profiling=True, profile_file_prefix="p")); files("p_*.json")
"""

RUNNING = """
s.run(None, feed), s.run(("neg", "neg"), feed), s.run([], feed)
s.run(None, {"a": x})
s.run(None, {**feed, "c": x})
s.run(None, {**feed, "c": None})
s.run(["absent"], feed)
s.run("sum", feed)
s.run(None, [x])
s.run(None, {**feed, "a": x.astype(float)})
s.run(None, {**feed, "a": x.ravel()})
s.run(None, {**feed, "a": x.T})
s.run(None, {**feed, "a": x[:2]})
s.run(None, {"a": x.tolist(), "b": v})
Session(GATHER).run(None, {"x": x[0], "i": [9]})
Session(RESHAPE).run(None, {"x": x[0], "i": [9, 2]})
Session(TEXT).run(None, {"x": np.array(["a", 1, np.nan], object)})
Session(DEFAULTED).run(None, {"x": x[0], "w": pair})
Session(MAYBE).run(None, {}), Session(MAYBE).run(None, {"x": pair})
run_async(["sum"], feed)
run_async(None, {**feed, "a": x[:2]})
run_async(["absent"], feed)
run_async(None, {"a": x})
"""

VALUES = """
facts(v), v.device_name(), v.data_ptr() == x.ctypes.data, v.__dlpack_device__()
v.numpy()[0] = 9; x, np.asarray(v, float), np.from_dlpack(v)
Value.ortvalue_from_numpy(x.T).numpy(), facts(Value.ortvalue_from_numpy(np.array(True)))
Value.ortvalue_from_numpy(np.array(["a"]))
Value.ortvalue_from_numpy([1])
Value.ortvalue_from_numpy(x, "cuda")
Value(x)
[facts(Value.ortvalue_from_shape_and_type([2, 3], kind)) for kind in (np.int8, bool, 10, 16, 17)]
Value.ortvalue_from_shape_and_type([-2], np.float32)
Value.ortvalue_from_shape_and_type([2], np.str_)
facts(s.create_ortvalue_from_shape_and_type([2], np.float32, "cpu"))
Value.from_dlpack(x).update_inplace(x.ravel() + 1); x
Value.from_dlpack(v.__dlpack__()).numpy()
v.update_inplace(x[0])
v.update_inplace([1])
w = Value.ortvalue_from_numpy(x * 0); w.update_inplace(v); w.numpy()
v.as_sparse_tensor()
[(facts(y), y.numpy()) for y in s.run_with_ort_values(None, {"a": v, "b": v})]
s.run_with_ort_values(None, feed)
y = result(NARROW, pair); facts(y), Session(WIDEN).run(None, {"x": y})
result(NARROW, pair).numpy()
result(WIDEN, Value.ortvalue_from_numpy_with_onnx_type(np.uint16([0x3FC0]), 16)).numpy()
Value.ortvalue_from_numpy_with_onnx_type(np.uint8([1, 2]), 16)
y = result(LIST, pair); kind(y), y.element_type(), result(LENGTH, y).numpy()
result(LIST, pair).numpy()
result(LIST, pair).shape()
kind(result(ZIP, v)), kind(result(MAYBE, pair))
Session(MAYBE).run_with_ort_values(None, {})[0].has_value()
"""

BINDING = """
b.bind_output("neg"); b.bind_output("sum"); run(b).copy_outputs_to_cpu()
b.bind_output("sum"); x[:] = 7; run(b).get_outputs()[0].numpy()
b.bind_output("sum"); y = run(b).get_outputs()[0].numpy(); x[:] = 7; run(b); y
b.bind_output("sum"); y = run(b).copy_outputs_to_cpu(); x[:] = 7; run(b); y
b.bind_output("sum"); y = run(b).get_outputs()[0]; b.bind_output("sum"); x[:] = 7; run(b); y.numpy()
b.bind_output("neg"); run(b); b.bind_cpu_input("a", x[:1]); run(b)
b.bind_output("sum"); b.get_outputs()[0].has_value()
b.bind_output("sum", "cuda"); run(b).get_outputs()[0].device_name()
b.bind_output("sum"); len(run(b).get_outputs_as_ortvaluevector())
b.bind_output("sum"); b.clear_binding_outputs(); run(b)
b.bind_output("sum"); b.clear_binding_inputs(); run(b)
b.bind_output("absent"); run(b)
b.bind_cpu_input("absent", x)
b.bind_cpu_input("a", x.tolist())
b.bind_cpu_input("a", x.astype(float)); b.bind_output("sum"); run(b)
y = x * 3; b.bind_input("a", *memory(y)); b.bind_output("sum", *memory(x)); run(b); x
y = x * 0; b.bind_output("sum", "cpu", 0, 1, y.shape, y.ctypes.data); run(b); y
y = Value.ortvalue_from_numpy(x * 0); b.bind_ortvalue_output("neg", y); run(b); y.numpy()
y = np.zeros((4, 2), np.float32); b.bind_output("sum", *memory(y)); run(b)
y = np.zeros((3, 2)); b.bind_output("sum", *memory(y)); run(b)
b.bind_output("sum", "cpu", 0, np.float32, [3, 2], 0)
b.bind_output("sum", buffer_ptr=x.ctypes.data)
b.bind_output("sum"); Session(ADD).run_with_iobinding(b)
bound_result(LIST, pair), bound_result(ZIP, v)
"""


class Namespace:
    """What a snippet may use, made of one of the two modules."""

    def __init__(self, ort):
        self.ort, self.Session, self.Value = ort, ort.InferenceSession, ort.OrtValue
        self.s = self.Session(MODELS["ADD"], self.options(intra_op_num_threads=2))
        self.o = self.options()
        self.x = np.arange(6, dtype=np.float32).reshape(3, 2)
        self.feed = {"a": self.x, "b": self.x}
        self.v = self.Value.ortvalue_from_numpy(self.x)
        self.pair = self.Value.ortvalue_from_numpy(np.float32([5, 6]))

        self.b = self.s.io_binding()
        self.b.bind_cpu_input("a", self.x)
        self.b.bind_ortvalue_input("b", self.v)

    def options(self, **settings):
        options = self.ort.SessionOptions()
        for name, value in settings.items():
            setattr(options, name, value)
        return options

    def supply_file(self, options, name, contents):
        self.contents = contents
        options.add_external_initializers_from_files_in_memory([name], [contents], [len(contents)])

    def run(self, binding):
        binding.synchronize_inputs()
        self.s.run_with_iobinding(binding)
        binding.synchronize_outputs()
        return binding

    def run_async(self, names, feed):
        calls = queue.Queue()
        self.s.run_async(names, feed, lambda *arguments: calls.put(arguments), "data")
        outputs, data, error = calls.get(timeout=60)
        return outputs, data, bool(error)

    def result(self, model, value):
        return self.Session(model).run_with_ort_values(["y"], {"x": value})[0]

    def bound_result(self, model, value):
        session = self.Session(model)
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", value)
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        return binding.copy_outputs_to_cpu()


def write(name, contents):
    Path(name).write_bytes(contents)
    return name


def files(pattern):
    gc.collect()
    return [len(json.loads(path.read_text())) > 0 for path in Path().glob(pattern)]


def members(thing):
    values = {name: getattr(thing, name) for name in dir(thing) if not name.startswith("_")}
    return {name: value for name, value in values.items() if not callable(value)}


def ports(session):
    return [str(port) for port in session.get_inputs() + session.get_outputs()]


def kind(value):
    return value.data_type(), value.is_tensor(), value.is_tensor_sequence(), value.has_value()


def facts(value):
    return *kind(value), value.element_type(), value.shape(), value.tensor_size_in_bytes()


def memory(array):
    return "cpu", 0, array.dtype.type, array.shape, array.ctypes.data


def profile(session):
    name = session.end_profiling()
    events = json.loads(Path(name).read_text())
    (run,) = (event for event in events if event["name"] == "model_run")
    nodes = [event for event in events if event["cat"] == "Node"]
    return (
        re.sub(r"\d", "0", name),
        sorted(run),
        run["pid"] == os.getpid(),
        sorted((node["args"]["op_name"], node["name"].endswith("_kernel_time")) for node in nodes),
        all(run["ts"] <= node["ts"] <= run["ts"] + run["dur"] + 1 for node in nodes),
    )


def plain(value):
    """In a form that compares with ==, whichever module made it."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tolist()
    if isinstance(value, list | tuple):
        return type(value)(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return int(value) if hasattr(type(value), "__members__") else value


def outcome(snippet, ort, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    namespace = Namespace(ort)
    names = {**globals(), **MODELS, **{name: getattr(namespace, name) for name in dir(namespace)}}

    statements, _, expression = snippet.rpartition("; ")
    try:
        exec(statements, names)
        return plain(eval(expression, names))
    except Exception as error:
        return error


SNIPPETS = [*filter(None, (LOADING + OPTIONS + RUNNING + VALUES + BINDING).splitlines())]


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_a_snippet_does_the_same(snippet, tmp_path, monkeypatch):
    expected = outcome(snippet, onnxruntime, tmp_path / "theirs", monkeypatch)
    actual = outcome(snippet, stand_in, tmp_path / "ours", monkeypatch)

    if not isinstance(expected, Exception):
        assert actual == expected
        return

    assert not isinstance(expected, NameError | SyntaxError)
    name = type(expected).__name__
    home = builtins if type(expected).__module__ == "builtins" else stand_in.capi._pybind_state
    assert isinstance(actual, getattr(home, name))
    assert home is builtins or str(actual).startswith("[ONNXRuntimeError] : ")

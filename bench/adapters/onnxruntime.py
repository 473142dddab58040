"""ONNX Runtime, with its inputs and outputs bound once."""

from functools import partial

import onnxruntime

from bench.adapters import OpenModel, Request


def open_session(
    request: Request, settings: dict[str, str] | None = None
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    for key, value in (settings or {}).items():
        options.add_session_config_entry(key, value)
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = request.threads
    return onnxruntime.InferenceSession(request.model, options, ["CPUExecutionProvider"])


def open_model(request: Request, settings: dict[str, str] | None = None) -> OpenModel:
    session = open_session(request, settings)
    binding = session.io_binding()
    for name, array in request.inputs.items():
        binding.bind_ortvalue_input(name, onnxruntime.OrtValue.ortvalue_from_numpy(array))
    for port in session.get_outputs():
        binding.bind_output(port.name)

    return OpenModel(partial(session.run_with_iobinding, binding), binding.copy_outputs_to_cpu)

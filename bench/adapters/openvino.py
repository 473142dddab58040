"""OpenVINO in its latency mode, held to float32, with its inputs bound once."""

from functools import partial

import openvino
from openvino.frontend import FrontEndManager

from bench.adapters import OpenModel, Request

# These load the CPU plugin and the ONNX reader, which are libraries of their own.
CORE = openvino.Core()
CORE.get_versions("CPU")
READER = FrontEndManager().load_by_framework("onnx")

SETTINGS = {
    "PERFORMANCE_HINT": "LATENCY",
    "INFERENCE_PRECISION_HINT": "f32",
    # By default it rounds caches, and the activations that meet compressed weights, to 8 bits.
    "KV_CACHE_PRECISION": "f32",
    "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
    # The latency mode would otherwise leave out a thread whose core has one already.
    "ENABLE_HYPER_THREADING": True,
}


def open_model(request: Request) -> OpenModel:
    model = CORE.read_model(request.model)
    if request.static:
        model.reshape({name: list(array.shape) for name, array in request.inputs.items()})

    settings = {**SETTINGS, "INFERENCE_NUM_THREADS": request.threads}
    inference = CORE.compile_model(model, "CPU", settings).create_infer_request()
    for name, array in request.inputs.items():
        inference.set_tensor(name, openvino.Tensor(array, shared_memory=array.ndim > 0))

    # The class's own method converts its arguments and results in Python; its base's does not.
    run = partial(openvino._pyopenvino.InferRequest.infer, inference, {}, True, False)
    return OpenModel(run, lambda: [tensor.data for tensor in inference.output_tensors])

"""ONNX Runtime without the multiply of unsigned by signed bytes that can saturate on x86."""

from bench.adapters import OpenModel, Request, onnxruntime


def open_model(request: Request) -> OpenModel:
    return onnxruntime.open_model(request, {"session.x64quantprecision": "1"})

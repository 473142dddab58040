"""What ONNX Runtime's extension module holds."""

# ruff: noqa: F401

from runnel.ort._errors import (
    DeviceReset,
    EngineError,
    EPFail,
    Fail,
    InvalidArgument,
    InvalidGraph,
    InvalidProtobuf,
    ModelLoadCanceled,
    ModelLoaded,
    ModelRequiresCompilation,
    NoModel,
    NoSuchFile,
    NotFound,
    NotImplemented,
    RuntimeException,
)
from runnel.ort._errors import refusing as _refusing
from runnel.ort._names import *  # noqa: F403
from runnel.ort._options import SessionOptions
from runnel.ort._values import OrtValueVector

get_default_session_options = SessionOptions

get_all_operator_schema = _refusing("list of schemas; see `runnel ops`")
get_all_opkernel_def = _refusing("list of kernels; see `runnel ops`")

# The tools in onnxruntime.quantization import these.
quantize_matmul_2bits = quantize_qdq_matmul_2bits = _refusing("quantizer for blocks of weights")
quantize_matmul_4bits = quantize_qdq_matmul_4bits = quantize_matmul_2bits
quantize_matmul_8bits = quantize_matmul_bnb4 = quantize_matmul_2bits

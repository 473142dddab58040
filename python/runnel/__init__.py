"""Runs and streams ONNX models. `runnel.ort` has the interface of ONNX Runtime."""

from runnel._chat import ChatTemplate
from runnel._decoder import Decoder
from runnel._description import ModelMetadata, NodeArg
from runnel._embedder import Embedder
from runnel._errors import (
    CancelledError,
    DeviceError,
    FileError,
    InputError,
    InvalidModelError,
    LimitError,
    OutOfMemoryError,
    RunnelError,
    UnsupportedError,
)
from runnel._generator import Generated, TextGenerator
from runnel._media import convert_sound
from runnel._native import engine as _engine
from runnel._options import (
    ExecutionMode,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    blas_use_one_thread,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from runnel._processor import Processor
from runnel._results import Box, ClassShare, Label, Mask, Segment
from runnel._session import InferenceSession
from runnel._stand_in import replace_onnxruntime
from runnel._stream import Stream, StreamOutput
from runnel._table import TableScorer
from runnel._tensor import Device, Tensor, devices
from runnel._thread_pool import ThreadPool
from runnel._tokenizer import Detokenizer, Encoding, Tokenizer
from runnel._transcriber import Phrase, Transcriber, Transcript

__version__: str = _engine.VERSION

__all__ = [
    "Box",
    "CancelledError",
    "ChatTemplate",
    "ClassShare",
    "Decoder",
    "Detokenizer",
    "Device",
    "DeviceError",
    "Embedder",
    "Encoding",
    "ExecutionMode",
    "FileError",
    "Generated",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InputError",
    "InvalidModelError",
    "Label",
    "LimitError",
    "Mask",
    "ModelMetadata",
    "NodeArg",
    "OutOfMemoryError",
    "Phrase",
    "Processor",
    "RunOptions",
    "RunnelError",
    "Segment",
    "SessionOptions",
    "Stream",
    "StreamOutput",
    "TableScorer",
    "Tensor",
    "TextGenerator",
    "ThreadPool",
    "Tokenizer",
    "Transcriber",
    "Transcript",
    "UnsupportedError",
    "__version__",
    "blas_use_one_thread",
    "convert_sound",
    "devices",
    "get_available_providers",
    "get_device",
    "replace_onnxruntime",
    "set_default_logger_severity",
]

# Pickles and tracebacks then hold the public names, whatever becomes of the private modules.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__

"""The public names of the Python package, without their bodies."""

import enum
from dataclasses import dataclass


class RunnelError(Exception): ...


class InvalidModelError(RunnelError): ...


class UnsupportedError(RunnelError): ...


class InputError(RunnelError, ValueError): ...


class FileError(RunnelError, OSError): ...


class LimitError(RunnelError): ...


class OutOfMemoryError(RunnelError, MemoryError): ...


class CancelledError(RunnelError): ...


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass
class NodeArg:
    name: str
    type: str
    shape: list


@dataclass
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict


@dataclass(kw_only=True)
class SessionOptions:
    intra_op_num_threads: int = 0
    graph_optimization_level: int = GraphOptimizationLevel.ORT_ENABLE_ALL
    seed: int | None = None
    memory_limit: int = 0
    load_time_limit: float = 0
    time_limit: float = 0
    inter_op_num_threads: int = 0
    execution_mode: int = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    enable_profiling: bool = False
    profile_file_prefix: str = ""
    optimized_model_filepath: str = ""

    def add_free_dimension_override_by_name(self, name, size): ...
    def pin_input(self, name, value): ...
    def add_gradient(self, y, x, *, name=None, seed=None): ...
    def add_session_config_entry(self, key, value): ...
    def get_session_config_entry(self, key): ...


class RunOptions:
    log_severity_level: int
    log_verbosity_level: int
    logid: str

    def __init__(self): ...

    @property
    def terminate(self): ...
    @terminate.setter
    def terminate(self, terminate): ...


class InferenceSession:
    def __init__(
        self, path_or_bytes, sess_options=None, providers=None, provider_options=None, **kwargs
    ): ...
    def run(self, output_names, input_feed, run_options=None): ...
    def get_inputs(self): ...
    def get_outputs(self): ...
    def get_modelmeta(self): ...
    def get_session_options(self): ...
    def get_providers(self): ...
    def get_provider_options(self): ...
    def set_providers(self, providers=None, provider_options=None): ...


@dataclass
class StreamOutput:
    name: str
    axis: int
    rate: object
    lookahead: int | None


class Stream:
    def __init__(
        self,
        model,
        axis=(),
        *,
        inputs=None,
        dims=None,
        rates=None,
        state=None,
        windows=None,
        remainder=None,
        capacity=None,
        quantum=None,
        threads=None,
        time_limit=None,
    ): ...
    def push(self, chunk): ...
    def flush(self): ...
    def reset(self): ...
    def copy(self): ...

    @property
    def input_names(self): ...
    @property
    def outputs(self): ...
    @property
    def terminate(self): ...
    @terminate.setter
    def terminate(self, terminate): ...


def blas_use_one_thread(): ...
def get_available_providers(): ...
def get_device(): ...
def set_default_logger_severity(severity): ...

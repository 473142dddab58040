"""Choices for a session, under the names that ONNX Runtime gives them."""

import enum
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import numpy.typing as npt

from runnel._errors import InputError
from runnel._native import engine
from runnel._thread_pool import ThreadPool
from runnel._types import Array

CPU_PROVIDER = "CPUExecutionProvider"

Providers = Sequence[str | tuple[str, Mapping[Any, Any]]]

# The name, y, x and seed.
_Gradient = tuple[str | None, str, str, str | None]


class GraphOptimizationLevel(enum.IntEnum):
    """Every level but the first turns on all of Runnel's optimizer."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    """Runnel shares each node among its threads in either mode."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True, kw_only=True, eq=False)
class SessionOptions:
    """How to load a model. A session copies these, so later changes do not reach it."""

    intra_op_num_threads: int = 0
    """The threads of one run, the caller's included. 0 is one for each usable core."""

    thread_pool: ThreadPool | None = None
    """Workers to share with other sessions. Without it, a session has a pool of its own."""

    device: str | None = None
    """One of "cpu", "opencl" or "opencl:N". Without it, a card's own, or else the CPU."""

    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL

    seed: int | None = None
    """Makes the random operators repeatable."""

    map_files: bool = False
    """Maps the model's files, which must then not be written to while the session lives."""

    cache_folder: str | os.PathLike[str] | None = None
    """Keeps prepared models there, so that later loads are quick and share their memory."""

    half_caches: bool = False
    """Makes the inputs and outputs that are a decoder's caches float16."""

    variant: str | None = None
    """Takes a folder's model_VARIANT.onnx, such as "q4"."""

    memory_limit: int = 0
    """The bytes that the model, its runs and its streams may hold. 0 goes by the machine."""

    time_limit: float = 0
    """The seconds that a run may take. 0 is no limit."""

    load_time_limit: float = 0
    """The seconds that loading the model, or preparing it for a stream, may take. 0 is no limit."""

    # These tune parts of ONNX Runtime that Runnel does not have, and change no result.
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    # These ask for files that Runnel does not write, so setting one brings a warning.
    enable_profiling: bool = False
    profile_file_prefix: str = ""
    optimized_model_filepath: str = ""

    _dims: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _inputs: dict[str, Array] = field(default_factory=dict, init=False, repr=False)
    _gradients: list[_Gradient] = field(default_factory=list, init=False, repr=False)
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Fixes the size of the input axes called `name`."""
        self._dims[name] = size

    def pin_input(self, name: str, value: npt.ArrayLike) -> None:
        """Makes an input a constant, or replaces the default that the file holds for it.

        An array keeps its dtype. Python's own numbers become int64 or float32.
        """
        array = np.array(value)
        is_plain_float = array.dtype.kind == "f" and not hasattr(value, "dtype")
        self._inputs[name] = array.astype(np.float32) if is_plain_float else array

    def add_gradient(
        self, y: str, x: str, *, name: str | None = None, seed: str | None = None
    ) -> None:
        """Adds an output, X_grad by default: the gradient of the sum of `y` with respect to `x`.

        `seed` names a new input, by which `y` is multiplied first.
        """
        self._gradients.append((name, y, x, seed))

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Only two keys have an effect.

        They are "session.model_external_initializers_file_folder_path" and "runnel.cache_folder".
        """
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise InputError(f'the options have no entry "{key}"')
        return self._entries[key]


class RunOptions:
    """Lets another thread stop runs. Runnel never logs, so the other settings change nothing."""

    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""

    def __init__(self) -> None:
        self._terminate = False
        self._running: list[engine.Session] = []
        self._lock = threading.RLock()

    @property
    def terminate(self) -> bool:
        """While this is set, runs that were given these options stop before their next node."""
        return self._terminate

    @terminate.setter
    def terminate(self, terminate: bool) -> None:
        with self._lock:
            self._terminate = terminate
            for session in self._running:
                session.set_cancelled(terminate)

    def _run(self, session: engine.Session, outputs: list[int], feed: dict[str, Any]) -> list[Any]:
        try:
            with self._lock:
                self._running.append(session)
                session.set_cancelled(self._terminate)
            return session.run(outputs, feed)
        finally:
            with self._lock:
                self._running.remove(session)
                session.set_cancelled(False)


def warn_of_unwritten_files(options: SessionOptions) -> None:
    for name, command in [
        ("enable_profiling", "runnel bench --profile"),
        ("optimized_model_filepath", "runnel info --optimized"),
    ]:
        if getattr(options, name):
            warnings.warn(f"Runnel ignores {name}; see `{command}`", stacklevel=3)


def warn_of_missing_providers(providers: Providers | None) -> None:
    for provider in [providers] if isinstance(providers, str) else providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name != CPU_PROVIDER:
            warnings.warn(f"{name} is not available, so {CPU_PROVIDER} is used", stacklevel=3)


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Runnel never logs, at any severity."""


def blas_use_one_thread() -> None:
    """Lets Runnel set the system's OpenBLAS to one thread, for the whole process.

    Large products of two run-time operands then go through it. Call this before loading models.
    """
    engine.blas_use_one_thread()

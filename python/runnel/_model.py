"""Loading a model from a file, a card or bytes."""

from __future__ import annotations

import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from runnel._arguments import c_integer, c_name
from runnel._description import Ports
from runnel._errors import FileError, InputError
from runnel._native import engine
from runnel._options import GraphOptimizationLevel, SessionOptions
from runnel._tensor import Tensor
from runnel._thread_pool import ThreadPool
from runnel._types import ValueType
from runnel._values import lend_input

if TYPE_CHECKING:
    from runnel._card import Card

ModelSource = str | os.PathLike[str] | bytes | bytearray | memoryview

_DATA_FOLDER_KEY = "session.model_external_initializers_file_folder_path"
_CACHE_FOLDER_KEY = "runnel.cache_folder"

# In the order of rn_cache_use.
_CACHE_USES = ("off", "hit", "written", "refused", "failed")


def _load_card(path: str, variant: str | None) -> Card | None:
    """None for a model's own path, which then needs no library for cards."""
    is_card = c_name(path).lower().endswith((b".yaml", b".yml")) or os.path.isdir(path)
    if not is_card and variant is None:
        return None

    from runnel._card import Card

    return Card(path, variant)


def _version_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def engine_options(choices: SessionOptions, card: Card | None = None) -> engine.Options:
    options = engine.options_create()
    optimize = choices.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL
    engine.options_set_switches(options, optimize, choices.map_files, choices.half_caches)
    memory_limit = c_integer(choices.memory_limit, 2**64)
    engine.options_set_limits(options, memory_limit, choices.load_time_limit)
    threads = c_integer(choices.intra_op_num_threads)

    # As in ONNX Runtime, a session's workers stay within its thread count for any callers.
    pool = choices.thread_pool or ThreadPool(threads)
    if not isinstance(pool, ThreadPool):
        raise InputError(f"thread_pool must be a runnel.ThreadPool, not {pool!r}")
    engine.options_set_threads(options, threads, pool._handle)

    if choices.device is not None:
        engine.options_set_device(options, c_name(choices.device))
    if (folder := choices._entries.get(_DATA_FOLDER_KEY)) is not None:
        engine.options_set_data_folder(options, os.fsencode(folder))
    if cache := choices.cache_folder or choices._entries.get(_CACHE_FOLDER_KEY):
        engine.options_set_cache_folder(options, os.fsencode(cache))

    if card is not None:
        card.apply_pins(options)
    for name, size in choices._dims.items():
        engine.options_pin_dim(options, c_name(name), c_integer(size))
    for name, value in choices._inputs.items():
        engine.options_pin_input(options, c_name(name), lend_input(name, value, ValueType()))
    for output, y, x, seed in choices._gradients:
        c_output, c_seed = (text if text is None else c_name(text) for text in (output, seed))
        engine.options_add_gradient(options, c_output, c_name(y), c_name(x), c_seed)
    return options


class Model:
    """A C model. `source` loads it again, from any working directory."""

    def __init__(self, source: ModelSource, choices: SessionOptions) -> None:
        self.source: str | bytes
        self.card: Card | None = None

        if isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
            self.handle = engine.model_load_memory(self.source, self._options(choices))
        else:
            self.source = str(Path(source).absolute())
            self.handle = self._load_path(self.source, choices)

        use, problem = engine.model_cache_use(self.handle)
        self.cache_use = _CACHE_USES[use]
        if problem:
            warnings.warn(f"the model is not cached: {problem}", stacklevel=4)

        self._versions = {path: _version_of(path) for path in engine.model_files(self.handle)}
        self.inputs = Ports("input", engine.model_inputs(self.handle))
        self.outputs = Ports("output", engine.model_outputs(self.handle))
        self.every_output = list(range(len(self.outputs.names)))

    @cached_property
    def defaults(self) -> Ports:
        """The inputs that have a default. Old files have one for each weight."""
        return Ports("input", engine.model_default_inputs(self.handle))

    def _has_default(self, name: str) -> bool:
        return name not in self.inputs and name in self.defaults

    def input_index(self, name: str) -> int:
        """As a C session counts them: those with a default follow the others."""
        if self._has_default(name):
            return len(self.inputs.names) + self.defaults.index(name)
        return self.inputs.index(name)

    def input_type(self, name: str) -> ValueType:
        """Of an input with or without a default."""
        ports = self.defaults if self._has_default(name) else self.inputs
        return ports.types[ports.index(name)]

    def lend(self, name: str, value: object) -> engine.Tensor:
        if isinstance(value, Tensor):
            return value._handle
        return lend_input(name, value, self.input_type(name))

    def check_files_unchanged(self) -> None:
        """Otherwise `source` would load another model."""
        for path, version in self._versions.items():
            if _version_of(path) != version:
                raise FileError(f"{path} has changed since the session loaded it")

    def _load_path(self, path: str, choices: SessionOptions) -> engine.Model:
        self.card = _load_card(path, choices.variant)
        if self.card is not None:
            path = self.card.model_path

        # C gives no errno, by which callers tell a missing file from other failures.
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except OSError as error:
            raise FileError(error.errno, error.strerror, path) from None

        if self.card is not None:
            return self.card.load_model(self._options(choices))
        return engine.model_load(os.fsencode(path), self._options(choices))

    def _options(self, choices: SessionOptions) -> engine.Options:
        return engine_options(choices, self.card)

    def stream_options(self) -> engine.StreamOptions:
        """New options, which hold what the card says of streaming."""
        options = engine.stream_options_create()
        if self.card is not None:
            self.card.apply_stream(options)
        return options

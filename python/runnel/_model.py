"""Loading a model from a file, a card or bytes."""

import itertools
import os
from ctypes import POINTER, Structure, byref, c_bool, c_char_p, c_int, c_size_t, c_void_p
from functools import cached_property
from pathlib import Path

from runnel import _c
from runnel._binding import Function, Handle, Library, Status, c_integer, c_name
from runnel._description import Ports
from runnel._errors import FileError, InputError
from runnel._options import GraphOptimizationLevel, SessionOptions
from runnel._thread_pool import ThreadPool
from runnel._types import ValueType
from runnel._values import lend_input

ModelSource = str | os.PathLike[str] | bytes | bytearray | memoryview

_DATA_FOLDER_KEY = "session.model_external_initializers_file_folder_path"


class CardPort(Structure):
    """What a card says of one input or output. A section that it lacks is None."""

    _fields_ = (
        ("name", c_char_p),
        *((section, c_void_p) for section in ("image", "audio", "labels", "segments")),
    )


_CARDS = Library("runnel-card")
_path_is_card = _CARDS.quick("path_is_card", c_bool, c_char_p)
_card_load = _CARDS.slow("card_load", Status, c_char_p, c_void_p)
_card_free = _CARDS.quick("card_free", None, c_void_p)
_card_model_path = _CARDS.quick("card_model_path", c_char_p, c_void_p)
_card_apply_pins = _CARDS.slow("card_apply_pins", Status, c_void_p, c_void_p)
_card_check_model = _CARDS.quick("card_check_model", Status, c_void_p, c_void_p)
_card_input_at = _CARDS.quick("card_input_at", POINTER(CardPort), c_void_p, c_size_t)
_card_output_at = _CARDS.quick("card_output_at", POINTER(CardPort), c_void_p, c_size_t)
_card_sample_rate = _CARDS.quick("card_sample_rate", c_int, c_void_p)
_card_apply_stream = _CARDS.quick("card_apply_stream", Status, c_void_p, c_void_p)


def _version_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Model:
    """A C model. `source` loads it again, from any working directory."""

    def __init__(self, source: ModelSource, choices: SessionOptions) -> None:
        self.source: str | bytes
        self.card: Handle | None = None

        if isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
            arguments = self.source, len(self.source), self._options(choices)
            self.handle = Handle(_c.model_load_memory, _c.model_free, *arguments, needs=self.source)
        else:
            self.source = str(Path(source).absolute())
            self.handle = self._load_path(self.source, choices)

        handle = self.handle
        files = [os.fsdecode(_c.model_file(handle, i)) for i in range(_c.model_file_count(handle))]
        self._versions = {path: _version_of(path) for path in files}

        inputs, outputs = range(_c.model_input_count(handle)), range(_c.model_output_count(handle))
        self.inputs = Ports("input", (_c.model_input(handle, index) for index in inputs))
        self.outputs = Ports("output", (_c.model_output(handle, index) for index in outputs))

        # A decoder's caches, as the index of each input and that of its output.
        self.caches: dict[int, int] = {}
        output = c_size_t()
        for index in inputs:
            if _c.model_find_cache(handle, index, byref(output)):
                self.caches[index] = output.value
        self.presents = frozenset(self.caches.values())

    @cached_property
    def defaults(self) -> Ports:
        """The inputs that have a default. Old files have one for each weight."""
        indices = range(_c.model_default_input_count(self.handle))
        return Ports("input", (_c.model_default_input_at(self.handle, index) for index in indices))

    def type_of_input(self, name: str) -> ValueType:
        """Of an input with or without a default."""
        ports = self.defaults if name not in self.inputs and name in self.defaults else self.inputs
        return ports.types[ports.index(name)]

    def card_inputs(self) -> list[CardPort]:
        """Valid as long as the model. There are none without a card."""
        return self._card_ports(_card_input_at)

    def card_outputs(self) -> list[CardPort]:
        return self._card_ports(_card_output_at)

    def card_sample_rate(self) -> int:
        """0 where no card gives one."""
        return int(_card_sample_rate(self.card))

    def _card_ports(self, port_at: Function) -> list[CardPort]:
        pointers = (port_at(self.card, index) for index in itertools.count())
        return [pointer.contents for pointer in itertools.takewhile(bool, pointers)]

    def check_files_unchanged(self) -> None:
        """Otherwise `source` would load another model."""
        for path, version in self._versions.items():
            if _version_of(path) != version:
                raise FileError(f"{path} has changed since the session loaded it")

    def _load_path(self, path: str, choices: SessionOptions) -> Handle:
        if _path_is_card(c_name(path)):
            self.card = Handle(_card_load, _card_free, os.fsencode(path))
            path = os.fsdecode(_card_model_path(self.card))

        # C gives no errno, by which callers tell a missing file from other failures.
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
        except OSError as error:
            raise FileError(error.errno, error.strerror, path) from None

        handle = Handle(_c.model_load, _c.model_free, os.fsencode(path), self._options(choices))
        if self.card is not None:
            _card_check_model(self.card, handle)
        return handle

    def _options(self, choices: SessionOptions) -> Handle:
        options = Handle(_c.options_create, _c.options_free)
        optimize = choices.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL
        _c.options_set_optimize(options, optimize)
        _c.options_set_map_files(options, choices.map_files)
        _c.options_set_half_caches(options, choices.half_caches)
        _c.options_set_threads(options, c_integer(choices.intra_op_num_threads))
        _c.options_set_memory_limit(options, c_integer(choices.memory_limit, 2**64))
        _c.options_set_load_time_limit(options, choices.load_time_limit)

        # As in ONNX Runtime, a session's workers stay within its thread count for any callers.
        pool = choices.thread_pool or ThreadPool(choices.intra_op_num_threads)
        if not isinstance(pool, ThreadPool):
            raise InputError(f"thread_pool must be a runnel.ThreadPool, not {pool!r}")
        _c.options_set_thread_pool(options, pool._handle)

        if (folder := choices._entries.get(_DATA_FOLDER_KEY)) is not None:
            _c.options_set_data_folder(options, os.fsencode(folder))

        if self.card is not None:
            _card_apply_pins(self.card, options)
        for name, size in choices._dims.items():
            _c.options_pin_dim(options, c_name(name), c_integer(size))
        for name, value in choices._inputs.items():
            loan = lend_input(name, value, ValueType())
            _c.options_pin_input(options, c_name(name), loan.tensor())
        for names in choices._gradients:
            _c.options_add_gradient(options, *(n if n is None else c_name(n) for n in names))
        return options

    def stream_options(self) -> Handle:
        """New options, which hold what the card says of streaming."""
        options = Handle(_c.stream_options_create, _c.stream_options_free)
        if self.card is not None:
            _card_apply_stream(self.card, options)
        return options

"""Loading a model from a file, a card or bytes."""

import os
from ctypes import c_bool, c_char_p, c_void_p
from pathlib import Path

from runnel import _c
from runnel._binding import Handle, Library, Status, c_integer, c_name
from runnel._description import Ports
from runnel._errors import FileError, RunnelError
from runnel._options import GraphOptimizationLevel, SessionOptions
from runnel._types import ValueType
from runnel._values import lend_input

ModelSource = str | os.PathLike[str] | bytes | bytearray | memoryview

_DATA_FOLDER_KEY = "session.model_external_initializers_file_folder_path"

_CARDS = Library("runnel-card")
_path_is_card = _CARDS.quick("path_is_card", c_bool, c_char_p)
_card_load = _CARDS.slow("card_load", Status, c_char_p, c_void_p)
_card_free = _CARDS.quick("card_free", None, c_void_p)
_card_model_path = _CARDS.quick("card_model_path", c_char_p, c_void_p)
_card_apply_pins = _CARDS.slow("card_apply_pins", Status, c_void_p, c_void_p)
_card_check_model = _CARDS.quick("card_check_model", Status, c_void_p, c_void_p)
_card_apply_stream = _CARDS.quick("card_apply_stream", Status, c_void_p, c_void_p)


class Model:
    """A C model. `source` loads it again, from any working directory."""

    def __init__(self, source: ModelSource, choices: SessionOptions) -> None:
        self.source: str | bytes
        self._card: Handle | None = None

        if isinstance(source, bytes | bytearray | memoryview):
            self.source = bytes(source)
            self.handle = self._load_bytes(self.source, choices, None)
        else:
            self.source = str(Path(source).absolute())
            self.handle = self._load_path(self.source, choices)

        handle = self.handle
        inputs, outputs = range(_c.model_input_count(handle)), range(_c.model_output_count(handle))
        self.inputs = Ports("input", (_c.model_input(handle, index) for index in inputs))
        self.outputs = Ports("output", (_c.model_output(handle, index) for index in outputs))

    def _load_path(self, path: str, choices: SessionOptions) -> Handle:
        if _path_is_card(c_name(path)):
            self._card = Handle(_card_load, _card_free, os.fsencode(path))
            path = os.fsdecode(_card_model_path(self._card))

        # Mapping the file would crash a script that saves another model over it, as many do.
        try:
            contents = Path(path).read_bytes()
        except OSError as error:
            raise FileError(error.errno, error.strerror, path) from None

        try:
            handle = self._load_bytes(contents, choices, os.path.dirname(path))
        except RunnelError as error:
            raise type(error)(f"{path}: {error}") from None

        if self._card is not None:
            _card_check_model(self._card, handle)
        return handle

    def _load_bytes(self, contents: bytes, choices: SessionOptions, folder: str | None) -> Handle:
        options = Handle(_c.options_create, _c.options_free)
        optimize = choices.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL
        _c.options_set_optimize(options, optimize)
        _c.options_set_threads(options, c_integer(choices.intra_op_num_threads))
        _c.options_set_memory_limit(options, c_integer(choices.memory_limit, 2**64))
        _c.options_set_load_time_limit(options, choices.load_time_limit)

        if (folder := folder or choices._entries.get(_DATA_FOLDER_KEY)) is not None:
            _c.options_set_data_folder(options, os.fsencode(folder))

        if self._card is not None:
            _card_apply_pins(self._card, options)
        for name, size in choices._dims.items():
            _c.options_pin_dim(options, c_name(name), c_integer(size))
        for name, value in choices._inputs.items():
            loan = lend_input(name, value, ValueType())
            _c.options_pin_input(options, c_name(name), loan.tensor())
        for names in choices._gradients:
            _c.options_add_gradient(options, *(n if n is None else c_name(n) for n in names))

        arguments = contents, len(contents), options
        return Handle(_c.model_load_memory, _c.model_free, *arguments, needs=contents)

    def stream_options(self) -> Handle:
        """New options, which hold what the card says of streaming."""
        options = Handle(_c.stream_options_create, _c.stream_options_free)
        if self._card is not None:
            _card_apply_stream(self._card, options)
        return options

"""The Runnel session behind one of ONNX Runtime's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

import runnel
from runnel._arguments import c_integer, c_name
from runnel._model import Model, ModelSource
from runnel._native import engine
from runnel._types import STRING
from runnel._values import Numbers
from runnel.ort._options import SessionOptions
from runnel.ort._values import OrtValue


def _tensor_of(value: OrtValue) -> engine.Tensor:
    return Numbers(value.element_type(), value._own_memory()).tensor()


class _Model(Model):
    """It takes ONNX Runtime's further options and values."""

    def _options(self, choices: runnel.SessionOptions) -> engine.Options:
        options = super()._options(choices)
        assert isinstance(choices, SessionOptions)

        for name, size in choices._sizes.items():
            engine.options_supply_dim(options, c_name(name), c_integer(size))
        for name, value in choices._weights.items():
            engine.options_supply_weight(options, c_name(name), _tensor_of(value))
        for name, (buffer, length) in choices._data_files.items():
            contents = np.frombuffer(buffer, np.uint8)[:length]
            engine.options_supply_data_file(options, c_name(name), contents)
        return options

    def lend(self, name: str, value: object) -> engine.Tensor:
        dtype = self.input_type(name).dtype
        if isinstance(value, OrtValue):
            value = value._as_python()
            if (tensor := engine.tensor_in_place(dtype, value)) is not None:
                return tensor

        # A column of text from pandas has NaN for what is missing.
        if dtype == STRING and isinstance(value, np.ndarray) and value.dtype == object:
            texts = [item if isinstance(item, str | bytes) else str(item) for item in value.flat]
            value = np.array(texts, object).reshape(value.shape)
        return super().lend(name, value)

    @cached_property
    def pasts(self) -> dict[str, str]:
        """For each output that is a decoder's cache, the input that it extends."""
        caches = engine.model_caches(self.handle)
        return {self.outputs.names[present]: self.inputs.names[past] for past, present in caches}


class Runner(runnel.InferenceSession):
    _model: _Model
    _model_class = _Model

    def __init__(self, source: ModelSource, options: SessionOptions) -> None:
        self._options = options._resolve()
        self._load(source)

    def wrap_output(self, name: str, result: Any) -> OrtValue:
        outputs = self._model.outputs
        declared = outputs.types[outputs.indices[name]]
        return OrtValue._of_output(result, declared, is_cache=name in self._model.pasts)

    def run_in_place(
        self,
        names: Sequence[str],
        feed: Mapping[str, Any],
        caches: Mapping[str, OrtValue],
        run_options: runnel.RunOptions | None,
    ) -> list[Any]:
        """Runs with some outputs bound to memory, and gives their shapes in their places."""
        indices = self._model.outputs.indices
        session = self._take_session()
        try:
            for name, value in caches.items():
                session.bind_output(indices[name], _tensor_of(value))
            return self._run(session, names, feed, run_options)
        finally:
            for name in caches:
                session.bind_output(indices[name], None)
            self._idle.append(session)

    def end_profiling(self) -> str:
        return ""

    def profiling_start_ns(self) -> int:
        return 0

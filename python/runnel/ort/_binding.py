"""`IOBinding`: inputs and outputs that stay bound from one run to the next."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import runnel
from runnel._types import Array
from runnel.ort._devices import require_cpu
from runnel.ort._values import ElementType, OrtValue, OrtValueVector

if TYPE_CHECKING:
    from runnel.ort._session import InferenceSession


def _has_memory(value: OrtValue) -> bool:
    return isinstance(value._contents, np.ndarray)


class IOBinding:
    """An output that is bound without memory keeps that of its first run for later ones.

    As in ONNX Runtime, every failure here is a RuntimeError.
    """

    def __init__(self, session: InferenceSession) -> None:
        self._runner = session._runner
        self._inputs: dict[str, OrtValue] = {}
        self._outputs: dict[str, OrtValue] = {}

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        try:
            self._runner._model.input_index(name)
        except runnel.InputError as error:
            raise RuntimeError(str(error)) from None
        self._inputs[name] = ortvalue._get_c_value()

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self.bind_ortvalue_input(name, OrtValue.ortvalue_from_numpy(arr_on_cpu))

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: ElementType,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        require_cpu(device_type)
        self.bind_ortvalue_input(name, OrtValue._at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue._get_c_value()

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: ElementType | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without `buffer_ptr`, the output is in the CPU's memory whatever the device."""
        if buffer_ptr is None:
            self._outputs[name] = OrtValue._of(None, OrtValue._type)
            return

        if element_type is None or shape is None:
            raise ValueError("memory that is bound to an output needs its element_type and shape")
        require_cpu(device_type)
        self._outputs[name] = OrtValue._at(buffer_ptr, element_type, shape)

    def synchronize_inputs(self) -> None:
        """The CPU has nothing to wait for."""

    def synchronize_outputs(self) -> None:
        """The CPU has nothing to wait for."""

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()

    def get_outputs(self) -> list[OrtValue]:
        return list(self._outputs.values())

    def get_outputs_as_ortvaluevector(self) -> OrtValueVector:
        return OrtValueVector(self._outputs.values())

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [value._copy_as_python() for value in self._outputs.values()]

    def _shared_caches(self) -> dict[str, OrtValue]:
        """The outputs that are bound to the memory of the caches that they extend."""
        shared = {}
        for name, past_name in self._runner._model.pasts.items():
            present, past = self._outputs.get(name), self._inputs.get(past_name)
            if (
                present is not None
                and past is not None
                and all(_has_memory(value) and not value._is_cache for value in (past, present))
                and past._type == present._type
                and past.data_ptr() == present.data_ptr() != 0
            ):
                shared[name] = present
        return shared

    def _run(self, run_options: runnel.RunOptions | None) -> None:
        if not self._outputs:
            raise RuntimeError("no output is bound")

        names, shared = list(self._outputs), self._shared_caches()
        feed = {name: value._as_python() for name, value in self._inputs.items()}
        try:
            results = self._runner.run_in_place(names, feed, shared, run_options)
        except runnel.RunnelError as error:
            raise RuntimeError(f"Error in execution: {error}") from None

        computed = {}
        for name, result in zip(names, results, strict=True):
            if name in shared:
                self._check_fit(name, shared[name].data_type(), list(result))
            else:
                value = computed[name] = self._runner.wrap_output(name, result)
                if _has_memory(self._outputs[name]):
                    self._check_fit(name, value.data_type(), value.shape())

        for name, value in computed.items():
            self._deliver(name, value)

    def _check_fit(self, name: str, data_type: str, shape: list[int]) -> None:
        bound = self._outputs[name]
        if (bound.data_type(), bound.shape()) != (data_type, shape):
            raise RuntimeError(
                f'Error in execution: output "{name}" is {data_type} of shape {shape}, '
                f"but it is bound to {bound.data_type()} of shape {bound.shape()}"
            )

    def _deliver(self, name: str, value: OrtValue) -> None:
        bound = self._outputs[name]
        if not _has_memory(bound):
            self._outputs[name] = value
        elif bound._is_cache:
            bound._contents = value._contents
        else:
            np.copyto(bound._contents, value._contents)

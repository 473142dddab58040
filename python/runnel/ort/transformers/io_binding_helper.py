"""Converts between the element types of ONNX Runtime, ONNX, NumPy and PyTorch."""

from typing import Any

import numpy as np

from runnel._types import NUMPY_DTYPES, SEQUENCE, ValueType, dtype_name
from runnel.ort._description import NodeArg
from runnel.ort._session import InferenceSession

_ONNX_TYPES = {
    str(ValueType(number)): number for number in range(SEQUENCE) if dtype_name(number) != "unknown"
}


def _missing(kind: object, library: str) -> ValueError:
    return ValueError(f"{library} has no element type for {kind}")


def _type_of(ports: list[NodeArg], name: str) -> str:
    for port in ports:
        if port.name == name:
            return port.type
    raise ValueError(f'there is no "{name}" among {[port.name for port in ports]}')


def _map_ports(session: InferenceSession, convert: Any) -> dict[str, Any]:
    return {port.name: convert(port.type) for port in session.get_inputs() + session.get_outputs()}


def _torch_type(name: str) -> Any:
    import torch

    dtype = getattr(torch, name.replace("float8", "float8_"), None)
    if not isinstance(dtype, torch.dtype):
        raise _missing(name, "PyTorch")
    return dtype


class TypeHelper:
    @staticmethod
    def get_input_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(ort_session.get_inputs(), name)

    @staticmethod
    def get_output_type(ort_session: InferenceSession, name: str) -> str:
        return _type_of(ort_session.get_outputs(), name)

    @staticmethod
    def ort_type_to_onnx_type(ort_type: str) -> int:
        if ort_type not in _ONNX_TYPES:
            raise _missing(ort_type, "ONNX")
        return _ONNX_TYPES[ort_type]

    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> type:
        dtype = NUMPY_DTYPES.get(TypeHelper.ort_type_to_onnx_type(ort_type))
        if dtype is None:
            raise _missing(ort_type, "NumPy")
        return bool if dtype.kind == "b" else dtype.type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        return _torch_type(dtype_name(TypeHelper.ort_type_to_onnx_type(ort_type)))

    @staticmethod
    def numpy_type_to_torch_type(numpy_type: Any) -> Any:
        return _torch_type(np.dtype(numpy_type).name)

    @staticmethod
    def torch_type_to_numpy_type(torch_type: Any) -> type:
        for number, dtype in NUMPY_DTYPES.items():
            if str(torch_type) == f"torch.{dtype.name}":
                return TypeHelper.ort_type_to_numpy_type(str(ValueType(number)))
        raise _missing(torch_type, "NumPy")

    @staticmethod
    def get_io_onnx_type_map(ort_session: InferenceSession) -> dict[str, int]:
        return _map_ports(ort_session, TypeHelper.ort_type_to_onnx_type)

    @staticmethod
    def get_io_numpy_type_map(ort_session: InferenceSession) -> dict[str, type]:
        return _map_ports(ort_session, TypeHelper.ort_type_to_numpy_type)

    @staticmethod
    def get_io_torch_type_map(ort_session: InferenceSession) -> dict[str, Any]:
        return _map_ports(ort_session, TypeHelper.ort_type_to_torch_type)

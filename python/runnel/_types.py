"""The types of values, as the C library, NumPy and ONNX Runtime name them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from runnel._native import engine

Array = npt.NDArray[Any]

# The numbers of rn_dtype.
UNKNOWN, STRING, SEQUENCE, OPTIONAL, MAP = 0, 8, 61, 62, 63

NUMPY_DTYPES: dict[int, np.dtype[Any]] = {
    number: np.dtype(engine.dtype_describe(number)[0])
    for number in (1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13)
}
DTYPE_NUMBERS = {dtype: number for number, dtype in NUMPY_DTYPES.items()}

_CONTAINER_NAMES = {SEQUENCE: "seq", OPTIONAL: "optional", MAP: "map"}
_ONNX_NAMES = {"float32": "float", "float64": "double"}


def dtype_name(dtype: int) -> str:
    name, _, _ = engine.dtype_describe(dtype)
    return name


def python_dtype(dtype: int) -> np.dtype[Any]:
    """The dtype in which Python sees these numbers: a wider one, for those that NumPy lacks."""
    _, _, visible = engine.dtype_describe(dtype)
    return NUMPY_DTYPES[visible]


def storage_dtype(dtype: int) -> np.dtype[Any]:
    """A dtype that holds these numbers as C lays them out."""
    if dtype in NUMPY_DTYPES:
        return NUMPY_DTYPES[dtype]

    _, size, _ = engine.dtype_describe(dtype)
    return np.dtype(f"u{size}")


@dataclass(frozen=True)
class ValueType:
    """A dtype, and for a container the types of what it holds."""

    dtype: int = UNKNOWN
    items: tuple[ValueType, ...] = ()

    @classmethod
    def of_port(cls, port_type: engine.PortType) -> ValueType:
        if port_type is None:
            return cls()

        dtype, first, second = port_type
        count = {SEQUENCE: 1, OPTIONAL: 1, MAP: 2}.get(dtype, 0)
        return cls(dtype, tuple(cls.of_port(item) for item in (first, second)[:count]))

    def _element_name(self) -> str:
        name = dtype_name(self.dtype)
        return _ONNX_NAMES.get(name, name)

    def __str__(self) -> str:
        """ONNX Runtime's name for it, such as "seq(map(int64,tensor(float)))"."""
        if self.dtype not in _CONTAINER_NAMES:
            return f"tensor({self._element_name()})"

        keys = f"{self.items[0]._element_name()}," if self.dtype == MAP else ""
        return f"{_CONTAINER_NAMES[self.dtype]}({keys}{self.items[-1]})"

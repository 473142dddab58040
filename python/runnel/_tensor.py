"""Devices, and tensors that lie on one."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from runnel._arguments import c_name
from runnel._errors import InputError
from runnel._native import engine
from runnel._types import DTYPE_NUMBERS, Array, python_dtype

Axes: TypeAlias = int | Sequence[int] | None
Operand: TypeAlias = "Tensor | float"


@dataclass(frozen=True)
class Device:
    """`name` is what options and tensors take. `memory` counts bytes."""

    name: str
    description: str
    memory: int


def devices() -> list[Device]:
    """The CPU, and then what OpenCL has, with GPUs first."""
    return [Device(*fields) for fields in engine.device_list()]


def _dtype_number(dtype: npt.DTypeLike) -> int:
    native = np.dtype(dtype).newbyteorder("=")
    if native not in DTYPE_NUMBERS:
        raise InputError(f"a Tensor holds numbers or bools, not {native}")
    return DTYPE_NUMBERS[native]


def _borrow(value: npt.ArrayLike) -> engine.Tensor:
    """Python's own floats become float32."""
    array = np.asarray(value)
    is_plain_float = array.dtype.kind == "f" and not hasattr(value, "dtype")
    dtype = np.dtype(np.float32) if is_plain_float else array.dtype.newbyteorder("=")
    number = _dtype_number(dtype)
    return engine.tensor_of_numbers(number, array.shape, np.require(array, dtype, ["C", "A"]))


def _sizes(sizes: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(map(operator.index, sizes if isinstance(sizes, Sequence) else [sizes]))


class Tensor:
    """A copy of `value` on a device or on the CPU, which never changes.

    Arithmetic runs where its operands lie, and is ONNX's: dtypes must agree, but for Python's
    numbers, and integers divide towards zero.
    """

    # This has NumPy leave `array + tensor` to the tensor, which says how to move the array.
    __array_ufunc__ = None

    def __init__(
        self, value: npt.ArrayLike | Tensor, device: str = "cpu", dtype: npt.DTypeLike | None = None
    ) -> None:
        if isinstance(value, Tensor):
            source = value._handle
        else:
            is_plain = dtype is not None and not hasattr(value, "dtype")
            source = _borrow(np.asarray(value, dtype) if is_plain else value)

        number = engine.tensor_describe(source)[1] if dtype is None else _dtype_number(dtype)
        self._handle: engine.Tensor = engine.tensor_copy_to(source, c_name(device), number)

    @classmethod
    def _over(cls, handle: engine.Tensor) -> Tensor:
        tensor = cls.__new__(cls)
        tensor._handle = handle
        return tensor

    @classmethod
    def zeros(
        cls, shape: int | Sequence[int], device: str = "cpu", dtype: npt.DTypeLike = np.float32
    ) -> Tensor:
        """Makes them on the device, without a copy."""
        return cls._over(
            engine.tensor_create_on(c_name(device), _dtype_number(dtype), _sizes(shape))
        )

    @property
    def device(self) -> str:
        return engine.tensor_describe(self._handle)[0]

    @property
    def dtype(self) -> np.dtype[Any]:
        return python_dtype(engine.tensor_describe(self._handle)[1])

    @property
    def shape(self) -> tuple[int, ...]:
        return engine.tensor_describe(self._handle)[2]

    def to(self, device: str | None = None, dtype: npt.DTypeLike | None = None) -> Tensor:
        """A copy on another device, or in another dtype, or both."""
        return Tensor(self, self.device if device is None else device, dtype)

    def numpy(self) -> Array:
        """A copy on the CPU."""
        on_cpu = self if self.device == "cpu" else self.to("cpu")
        array: Array = engine.tensor_value(on_cpu._handle)
        return array

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Array:
        if self.device != "cpu":
            raise InputError(f"the tensor lies on {self.device}: fetch it with .numpy()")
        if copy is False:
            raise InputError("an array is always a copy of a Tensor")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[type[Tensor], tuple[Array, str]]:
        return Tensor, (self.numpy(), self.device)

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def __add__(self, other: Operand) -> Tensor:
        return _apply("Add", self, other)

    def __radd__(self, other: Operand) -> Tensor:
        return _apply("Add", other, self)

    def __sub__(self, other: Operand) -> Tensor:
        return _apply("Sub", self, other)

    def __rsub__(self, other: Operand) -> Tensor:
        return _apply("Sub", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return _apply("Mul", self, other)

    def __rmul__(self, other: Operand) -> Tensor:
        return _apply("Mul", other, self)

    def __truediv__(self, other: Operand) -> Tensor:
        return _apply("Div", self, other)

    def __rtruediv__(self, other: Operand) -> Tensor:
        return _apply("Div", other, self)

    def __pow__(self, other: Operand) -> Tensor:
        return _apply("Pow", self, other)

    def __matmul__(self, other: Tensor) -> Tensor:
        return _apply("MatMul", self, other)

    def __rmatmul__(self, other: Tensor) -> Tensor:
        return _apply("MatMul", other, self)

    def __neg__(self) -> Tensor:
        return _apply("Neg", self)

    def __abs__(self) -> Tensor:
        return _apply("Abs", self)

    def reshape(self, shape: int | Sequence[int]) -> Tensor:
        """One size may be -1."""
        sizes = _sizes(shape)
        if 0 in sizes and 0 in self.shape:
            return Tensor.zeros(sizes, self.device, self.dtype)
        if 0 in sizes:
            raise InputError(f"a tensor of shape {self.shape} cannot take the shape {sizes}")
        return _apply("Reshape", self, Tensor(np.array(sizes, np.int64)))

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return self._reduce("ReduceSum", axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return self._reduce("ReduceMean", axis, keepdims)

    def max(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return self._reduce("ReduceMax", axis, keepdims)

    def min(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        return self._reduce("ReduceMin", axis, keepdims)

    def _reduce(self, name: str, axis: Axes, keepdims: bool) -> Tensor:
        axes = np.array(range(len(self.shape)) if axis is None else _sizes(axis), np.int64)
        return Tensor._over(engine.tensor_apply(name, (self._handle, _borrow(axes)), keepdims))


def _operand(value: object) -> engine.Tensor | float:
    if isinstance(value, Tensor):
        return value._handle
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, int | float) else _borrow(np.asarray(value))


def _apply(name: str, *operands: object) -> Tensor:
    return Tensor._over(engine.tensor_apply(name, tuple(map(_operand, operands))))

"""`OrtValue`: a tensor or a container, which shares the memory that it was made from."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import numpy.typing as npt

from runnel._types import (
    DTYPE_NUMBERS,
    NUMPY_DTYPES,
    OPTIONAL,
    SEQUENCE,
    STRING,
    Array,
    ValueType,
    dtype_name,
    storage_dtype,
)
from runnel._values import numbers_of_input, widen
from runnel.ort._devices import OrtMemoryInfo, require_cpu
from runnel.ort._errors import refusing, unserved

ElementType = int | npt.DTypeLike

# ONNX Runtime packs these dtypes, of which Runnel gives each element a byte.
_PACKED_BITS = {21: 4, 22: 4, 23: 4, 25: 2, 26: 2, 27: 6, 28: 6}
_DLPACK_CPU = (1, 0)
_TENSOR_TYPES = {dtype: ValueType(number) for dtype, number in DTYPE_NUMBERS.items()}
_TENSOR_TYPES[np.dtype(object)] = ValueType(STRING)


def _dtype_number(element_type: ElementType) -> int:
    """Of a NumPy dtype or an ONNX element type, for numbers that lie in the caller's memory."""
    if isinstance(element_type, int):
        number = element_type
    else:
        number = DTYPE_NUMBERS.get(np.dtype(element_type), STRING)

    if number in _PACKED_BITS:
        raise unserved(f"{dtype_name(number)} in packed memory; feed an array of its numbers")
    if number == STRING or number >= SEQUENCE or dtype_name(number) == "unknown":
        raise RuntimeError(f"an OrtValue cannot be made with elements of type {element_type}")
    return number


def _array_at(address: int, dtype: np.dtype[Any], shape: Sequence[int], owner: object) -> Array:
    if 0 in shape:
        return np.empty(shape, dtype)
    if not address:
        raise RuntimeError("the pointer to a value's memory is NULL")

    interface = {"version": 3, "data": (address, False), "typestr": dtype.str, "shape": shape}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


def _checked_shape(shape: Sequence[int]) -> tuple[int, ...]:
    if any(size < 0 for size in shape):
        raise RuntimeError(f"the shape {list(shape)} has a negative size")
    return tuple(shape)


class OrtValue:
    """Make one with a class method, or take it from a run."""

    # An array that is laid out as C reads its dtype, a list, a dict, or None for no value.
    _contents: Any = None
    _type = ValueType()

    # A decoder's cache shares its memory with its other lengths, so nothing writes there.
    _is_cache = False

    def __init__(self, ortvalue: OrtValue, numpy_obj: object = None) -> None:
        if not isinstance(ortvalue, OrtValue):
            raise ValueError("make an OrtValue with OrtValue.ortvalue_from_numpy")
        vars(self).update(vars(ortvalue))

    @classmethod
    def _of(cls, contents: Any, value_type: ValueType) -> Self:
        value = cls.__new__(cls)
        value._contents, value._type = contents, value_type
        return value

    @classmethod
    def _of_output(cls, result: Any, declared: ValueType, is_cache: bool) -> Self:
        declared = declared.items[0] if declared.dtype == OPTIONAL else declared
        if not isinstance(result, np.ndarray):
            return cls._of(result, declared)

        value = cls._of(result, _TENSOR_TYPES[result.dtype])
        if declared.dtype and declared.dtype != value._type.dtype:
            value._contents = numbers_of_input("", result, declared.dtype).array
            value._type = declared
        value._is_cache = is_cache
        return value

    @classmethod
    def _at(cls, address: int, element_type: ElementType, shape: Sequence[int]) -> Self:
        number = _dtype_number(element_type)
        array = _array_at(address, storage_dtype(number), _checked_shape(shape), None)
        return cls._of(array, ValueType(number))

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Array, /, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> Self:
        """Shares the array's memory if that is contiguous."""
        require_cpu(device_type)
        if not isinstance(numpy_obj, np.ndarray) or numpy_obj.dtype not in DTYPE_NUMBERS:
            raise RuntimeError("an OrtValue is made from an array of real numbers")
        return cls._of(np.asarray(numpy_obj, order="C"), _TENSOR_TYPES[numpy_obj.dtype])

    @classmethod
    def ortvalue_from_numpy_with_onnx_type(cls, data: Array, /, onnx_element_type: int) -> Self:
        """Takes the array's bits for elements of another type, such as bfloat16."""
        number = _dtype_number(onnx_element_type)
        dtype = storage_dtype(number)
        if data.itemsize != dtype.itemsize:
            raise RuntimeError(f"{data.dtype} and {dtype_name(number)} differ in size")
        return cls._of(np.asarray(data, order="C").view(dtype), ValueType(number))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: ElementType,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
        memory_info: OrtMemoryInfo | None = None,
    ) -> Self:
        require_cpu(device_type if memory_info is None else memory_info.name)
        number = _dtype_number(element_type)
        return cls._of(np.zeros(_checked_shape(shape), storage_dtype(number)), ValueType(number))

    @classmethod
    def from_dlpack(cls, data: Any, /) -> Self:
        """Shares the memory of another library's tensor, or of a DLPack capsule."""
        if not hasattr(data, "__dlpack__"):
            capsule = data
            data = SimpleNamespace(
                __dlpack__=lambda **_: capsule, __dlpack_device__=lambda: _DLPACK_CPU
            )

        array = np.from_dlpack(data)
        if not array.flags.c_contiguous:
            raise RuntimeError("an OrtValue shares only memory that is contiguous")

        # NumPy may call the memory read-only, but an output can be bound to it.
        writable = _array_at(array.ctypes.data, array.dtype, array.shape, array)
        return cls.ortvalue_from_numpy(writable)

    ort_value_from_sparse_tensor = refusing("sparse values")

    def as_sparse_tensor(self) -> None:
        raise RuntimeError("the OrtValue is not a sparse tensor")

    def _tensor(self) -> Array:
        if not isinstance(self._contents, np.ndarray):
            held = self._type if self.has_value() else "no value"
            raise RuntimeError(f"the OrtValue holds {held}, and not a tensor")
        return self._contents

    def _own_memory(self) -> Array:
        """The tensor in contiguous memory, which may be written to."""
        if self._is_cache:
            self._contents, self._is_cache = self._tensor().copy(), False
        return self._tensor()

    def _is_narrow(self) -> bool:
        """Whether it has numbers of a dtype that NumPy lacks."""
        dtype = self._type.dtype
        return dtype not in NUMPY_DTYPES and dtype != STRING and type(self._contents) is np.ndarray

    def _as_python(self) -> Any:
        """As `run` takes and gives it."""
        return widen(self._contents, self._type.dtype) if self._is_narrow() else self._contents

    def _copy_as_python(self) -> Any:
        return copy.deepcopy(self._as_python())

    def _get_c_value(self) -> Self:
        return self

    _ortvalue = property(_get_c_value)

    def has_value(self) -> bool:
        return self._contents is not None

    def is_tensor(self) -> bool:
        return not self._type.items

    def is_sparse_tensor(self) -> bool:
        return False

    def is_tensor_sequence(self) -> bool:
        return self._type.dtype == SEQUENCE and not self._type.items[0].items

    def data_type(self) -> str:
        return str(self._type)

    def element_type(self) -> int:
        element = self._type.items[0] if self.is_tensor_sequence() else self._type
        if element.items:
            raise RuntimeError(f"the OrtValue holds {self._type}, which has no one element type")
        return element.dtype

    def device_name(self) -> str:
        return "cpu"

    def shape(self) -> list[int]:
        return list(self._tensor().shape)

    def tensor_size_in_bytes(self) -> int:
        tensor = self._tensor()
        return math.ceil(tensor.size * _PACKED_BITS.get(self._type.dtype, 8 * tensor.itemsize) / 8)

    def data_ptr(self) -> int:
        tensor = self._own_memory()
        _dtype_number(self._type.dtype)
        return tensor.ctypes.data if tensor.size > 0 else 0

    def numpy(self) -> Array:
        """An array in the same memory."""
        if self._is_narrow():
            raise RuntimeError(f"NumPy has no {dtype_name(self._type.dtype)}")
        return self._tensor().view()

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is None:
            return np.asarray(self.numpy(), dtype)
        return np.array(self.numpy(), dtype, copy=copy)

    def __dlpack__(self, **options: Any) -> Any:
        self._own_memory()
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def update_inplace(self, data: Array | OrtValue) -> None:
        """Copies as many elements as the value has, of the same size, in any shape."""
        if not isinstance(data, np.ndarray | OrtValue):
            raise TypeError(f"the data must be an array or an OrtValue, not {type(data).__name__}")

        source = data._tensor() if isinstance(data, OrtValue) else data
        target = self._own_memory()
        if self._is_narrow() and source.itemsize == target.itemsize:
            source = source.view(target.dtype)
        if source.size != target.size or source.dtype != target.dtype:
            raise RuntimeError(
                f"the OrtValue has {target.size} elements of {dtype_name(self._type.dtype)}, "
                f"but the data has {source.size} of {source.dtype}"
            )
        np.copyto(target, source.reshape(target.shape))


class OrtValueVector(list[OrtValue]):
    def push_back(self, value: Any, is_bool: bool = False) -> None:
        """Takes an OrtValue or a DLPack capsule."""
        self.append(value if isinstance(value, OrtValue) else OrtValue.from_dlpack(value))

    def reserve(self, count: int) -> None: ...

    def shrink_to_fit(self) -> None: ...

    def element_type_at(self, index: int) -> int:
        return self[index].element_type()

    def dlpack_at(self, index: int) -> Any:
        return self[index].__dlpack__()

    def to_dlpacks(self, to_tensor: Any) -> list[Any]:
        capsules = [value.__dlpack__() for value in self]
        return capsules if to_tensor is None else list(map(to_tensor, capsules))


def copy_tensors(src: Sequence[OrtValue], dst: Sequence[OrtValue], stream: object = None) -> None:
    for source, target in zip(src, dst, strict=True):
        target.update_inplace(source)

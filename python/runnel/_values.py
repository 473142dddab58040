"""Lending Python's values to the C library as tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from runnel._arguments import encode
from runnel._errors import InputError
from runnel._native import engine
from runnel._types import (
    DTYPE_NUMBERS,
    MAP,
    NUMPY_DTYPES,
    OPTIONAL,
    SEQUENCE,
    STRING,
    UNKNOWN,
    Array,
    ValueType,
    dtype_name,
    python_dtype,
    storage_dtype,
)


class Numbers(NamedTuple):
    """An array that is laid out as C reads `dtype`."""

    dtype: int
    array: Array

    def tensor(self) -> engine.Tensor:
        return engine.tensor_of_numbers(self.dtype, self.array.shape, self.array)


def lend_input(name: str, value: object, wanted: ValueType) -> engine.Tensor:
    try:
        return _lend(value, wanted)
    except (ValueError, OverflowError) as error:
        raise InputError(f'input "{name}": {error}') from None


def numbers_of_input(name: str, value: object, dtype: int) -> Numbers:
    try:
        return _to_numbers(value, dtype)
    except (ValueError, OverflowError) as error:
        raise InputError(f'input "{name}": {error}') from None


def _lend(value: object, wanted: ValueType) -> engine.Tensor:
    if wanted.dtype == OPTIONAL:
        return _lend_items(OPTIONAL, [] if value is None else [_lend(value, wanted.items[0])])

    if wanted.dtype == SEQUENCE:
        if not isinstance(value, list | tuple):
            raise ValueError(f"a sequence needs a list, not {type(value).__name__}")
        return _lend_items(SEQUENCE, [_lend(item, wanted.items[0]) for item in value])

    if wanted.dtype == MAP:
        if not isinstance(value, Mapping):
            raise ValueError(f"a map needs a dict, not {type(value).__name__}")
        keys, values = wanted.items
        return _lend_items(MAP, [_lend(list(value), keys), _lend(list(value.values()), values)])

    if wanted.dtype == STRING or (wanted.dtype == UNKNOWN and _holds_text(value)):
        return _lend_strings(np.asarray(value, object))
    return _to_numbers(value, wanted.dtype).tensor()


def _holds_text(value: object) -> bool:
    return np.asarray(value).dtype.kind in "OSUT"


def _lend_items(dtype: int, items: Sequence[engine.Tensor]) -> engine.Tensor:
    return engine.tensor_of_items(dtype, (len(items),), tuple(items))


def _lend_strings(strings: Array) -> engine.Tensor:
    encoded = [encode(text) if isinstance(text, str) else text for text in strings.flat]
    for text in encoded:
        if not isinstance(text, bytes):
            raise ValueError(f"the model needs strings, not {type(text).__name__}")
    return engine.tensor_of_items(STRING, strings.shape, tuple(encoded))


def _to_numbers(value: object, dtype: int) -> Numbers:
    """An array keeps its dtype, which C checks. Lists and scalars take the model's."""
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    keeps_dtype = dtype == UNKNOWN or (is_array and dtype in NUMPY_DTYPES)
    array = np.asarray(value) if keeps_dtype else _cast(value, dtype)

    if not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
    if array.dtype not in DTYPE_NUMBERS:
        raise ValueError(f"the model needs {dtype_name(dtype)}, not {array.dtype}")

    numbers = Numbers(DTYPE_NUMBERS[array.dtype], array)
    return numbers if dtype == UNKNOWN or dtype in NUMPY_DTYPES else _narrow(numbers, dtype)


def _cast(value: object, dtype: int) -> Array:
    array = np.asarray(value)
    if not np.can_cast(array.dtype, np.float64):
        raise ValueError(f"the model needs {dtype_name(dtype)}, not {array.dtype}")

    # From the value itself, since NumPy makes floats of a list with integers on both sides of 2^63.
    with np.errstate(invalid="ignore"):
        converted = np.array(value, python_dtype(dtype))
    _check_nothing_lost(array, converted, dtype)
    return converted


def _narrow(numbers: Numbers, dtype: int) -> Numbers:
    """To one of the dtypes that NumPy lacks."""
    narrow = Numbers(dtype, _converted(numbers, dtype))
    _check_nothing_lost(numbers.array, widen(narrow.array, dtype), dtype)
    return narrow


def _check_nothing_lost(given: Array, converted: Array, dtype: int) -> None:
    """Floats may be rounded, but integers must be exact."""
    if converted.dtype.kind != "f" and (lost := given != converted).any():
        raise ValueError(f"the model needs {dtype_name(dtype)}, which cannot hold {given[lost][0]}")


def _converted(numbers: Numbers, dtype: int) -> Array:
    elements = engine.tensor_convert(numbers.tensor(), dtype)
    return np.frombuffer(elements, storage_dtype(dtype)).reshape(numbers.array.shape)


def widen(array: Array, dtype: int) -> Array:
    """Numbers as C lays out `dtype`, in the dtype in which Python sees them."""
    if dtype in NUMPY_DTYPES:
        return array
    widened: Array = engine.tensor_value(Numbers(dtype, array).tensor())
    return widened

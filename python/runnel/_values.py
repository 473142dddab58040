"""Lending Python's values to the C library, and copying its tensors back."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from runnel import _c
from runnel._binding import Handle, decode, encode
from runnel._errors import InputError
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

_RN_STRING = np.dtype([("bytes", np.uintp), ("length", np.uintp)], align=True)


class Loan(NamedTuple):
    """An array that is laid out as C reads `dtype`, and whatever its elements point at."""

    dtype: int
    array: Array
    targets: object = None

    def parts(self) -> tuple[int, object, int, int]:
        """The dtype, shape, rank and data, as C's functions take them."""
        array = self.array
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        return self.dtype, shape, array.ndim, array.ctypes.data

    def tensor(self) -> Handle:
        return Handle(_c.tensor_wrap, _c.tensor_free, *self.parts(), needs=self)


def lend_input(name: str, value: object, wanted: ValueType) -> Loan:
    try:
        return _lend(value, wanted)
    except (ValueError, OverflowError) as error:
        raise InputError(f'input "{name}": {error}') from None


def _lend(value: object, wanted: ValueType) -> Loan:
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
    return _lend_numbers(value, wanted.dtype)


def _holds_text(value: object) -> bool:
    return np.asarray(value).dtype.kind in "OSUT"


def _lend_items(dtype: int, items: Sequence[Loan]) -> Loan:
    tensors = [item.tensor() for item in items]
    return Loan(dtype, np.array([tensor.address for tensor in tensors], np.uintp), tensors)


def _lend_strings(strings: Array) -> Loan:
    encoded = [encode(text) if isinstance(text, str) else text for text in strings.flat]
    for text in encoded:
        if not isinstance(text, bytes):
            raise ValueError(f"the model needs strings, not {type(text).__name__}")

    block = np.frombuffer(b"".join(encoded), np.uint8)
    elements = np.empty(len(encoded), _RN_STRING)
    elements["length"] = lengths = np.array([len(text) for text in encoded], np.uintp)
    elements["bytes"] = block.ctypes.data + np.cumsum(lengths) - lengths
    return Loan(STRING, elements.reshape(strings.shape), block)


def _lend_numbers(value: object, dtype: int) -> Loan:
    """An array keeps its dtype, which C checks. Lists and scalars take the model's."""
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    keeps_dtype = dtype == UNKNOWN or (is_array and dtype in NUMPY_DTYPES)
    array = np.asarray(value) if keeps_dtype else _cast(value, dtype)

    if not (array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative):
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
    if array.dtype not in DTYPE_NUMBERS:
        raise ValueError(f"the model needs {dtype_name(dtype)}, not {array.dtype}")

    loan = Loan(DTYPE_NUMBERS[array.dtype], array)
    return loan if dtype == UNKNOWN or dtype in NUMPY_DTYPES else _narrow(loan, dtype)


def _cast(value: object, dtype: int) -> Array:
    array = np.asarray(value)
    if not np.can_cast(array.dtype, np.float64):
        raise ValueError(f"the model needs {dtype_name(dtype)}, not {array.dtype}")

    # From the value itself, since NumPy makes floats of a list with integers on both sides of 2^63.
    with np.errstate(invalid="ignore"):
        converted = np.array(value, python_dtype(dtype))
    _check_nothing_lost(array, converted, dtype)
    return converted


def _narrow(loan: Loan, dtype: int) -> Loan:
    """To one of the dtypes that NumPy lacks."""
    narrow = Loan(dtype, _converted(loan, dtype))
    _check_nothing_lost(loan.array, widen(narrow.array, dtype), dtype)
    return narrow


def _check_nothing_lost(given: Array, converted: Array, dtype: int) -> None:
    """Floats may be rounded, but integers must be exact."""
    if converted.dtype.kind != "f" and (lost := given != converted).any():
        raise ValueError(f"the model needs {dtype_name(dtype)}, which cannot hold {given[lost][0]}")


def _converted(loan: Loan, dtype: int) -> Array:
    tensor = Handle(_c.tensor_convert, _c.tensor_free, loan.tensor(), dtype)
    return _copy_elements(tensor, storage_dtype(dtype))


def widen(array: Array, dtype: int) -> Array:
    """Numbers as C lays out `dtype`, in the dtype in which Python sees them."""
    if dtype in NUMPY_DTYPES:
        return array
    return _converted(Loan(dtype, array), DTYPE_NUMBERS[python_dtype(dtype)])


def shape_of(tensor: Handle | int) -> tuple[int, ...]:
    return tuple(_c.tensor_shape(tensor)[: _c.tensor_rank(tensor)])


def _copy_elements(tensor: Handle | int, dtype: np.dtype[Any]) -> Array:
    array = np.empty(shape_of(tensor), dtype)
    ctypes.memmove(array.ctypes.data, _c.tensor_data(tensor), array.nbytes)
    return array


def copy_value(tensor: Handle | int) -> Any:
    """An array, a list, a dict or None that shares no memory with the tensor."""
    dtype = _c.tensor_dtype(tensor)

    if dtype in (SEQUENCE, OPTIONAL, MAP):
        indices = range(_c.tensor_count(tensor))
        items = [copy_value(_c.tensor_item(tensor, index)) for index in indices]
        if dtype == MAP:
            return dict(zip(items[0].tolist(), items[1].tolist(), strict=True))
        return items if dtype == SEQUENCE else next(iter(items), None)

    if dtype == STRING:
        elements = _copy_elements(tensor, _RN_STRING)
        strings = [decode(ctypes.string_at(*element)) for element in elements.ravel().tolist()]
        return np.array(strings, object).reshape(elements.shape)

    return widen(_copy_elements(tensor, storage_dtype(dtype)), dtype)

"""Handing a decoder's caches to the caller, and taking them back, without a copy."""

from ctypes import c_int64

import numpy as np

from runnel import _c
from runnel._binding import Handle
from runnel._types import NUMPY_DTYPES, Array
from runnel._values import copy_value, shape_of


class _CacheMemory:
    """The `base` of an array that lies in a cache. It keeps that memory alive."""

    def __init__(self, tensor: Handle, dtype: np.dtype[np.generic]) -> None:
        self.tensor = tensor
        self.dtype = dtype
        self.shape = shape_of(tensor)

        strides = (c_int64 * len(self.shape))()
        address = _c.tensor_strided_data(tensor, strides)
        self.strides = tuple(stride * dtype.itemsize for stride in strides)
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "typestr": dtype.str,
            "shape": self.shape,
            "strides": self.strides,
        }


def keep_cache(session: Handle, output: int) -> Array:
    """An output as an array that no later run changes."""
    tensor = Handle(_c.session_keep_output, _c.tensor_free, session, output)
    dtype = NUMPY_DTYPES.get(_c.tensor_dtype(tensor))
    if dtype is None:
        copy: Array = copy_value(tensor)
        return copy
    return np.asarray(_CacheMemory(tensor, dtype))


def kept_tensor(value: object) -> Handle | None:
    """The C tensor of an array that `keep_cache` made, unless its layout has been changed since."""
    if type(value) is not np.ndarray or not isinstance(memory := value.base, _CacheMemory):
        return None
    layout = value.dtype, value.shape, value.strides
    return memory.tensor if layout == (memory.dtype, memory.shape, memory.strides) else None

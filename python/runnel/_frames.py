"""Between a port's own shape and the run of frames that a C stream works on."""

from __future__ import annotations

import math

import numpy as np
import numpy.typing as npt

from runnel._errors import InputError
from runnel._native import engine
from runnel._types import Array, dtype_name, storage_dtype
from runnel._values import numbers_of_input, widen

_PULL_BYTES = 1 << 16


class FrameLayout:
    """One streamed input or output."""

    def __init__(self, index: int, name: str, frame: engine.Frame) -> None:
        self.index, self.name = index, name
        self.dtype, self.shape, axis = frame

        # Frames that are whole tensors stack on a new first axis.
        self.axis = max(axis, 0)
        self.frames_per_pull = _PULL_BYTES // max(self.empty(1).nbytes, 1) + 1

    def to_frames(self, chunk: npt.ArrayLike) -> Array:
        dtype, array = numbers_of_input(self.name, chunk, self.dtype)
        if dtype != self.dtype:
            found, wanted = dtype_name(dtype), dtype_name(self.dtype)
            raise InputError(f'input "{self.name}" is {found}, but the model needs {wanted}')

        if array.ndim == 1 and math.prod(self.shape) == 1:
            return array.reshape(len(array), *self.shape)

        before, after = self.shape[: self.axis], self.shape[self.axis :]
        has_axis = array.ndim == len(self.shape) + 1
        if not has_axis or array.shape != (*before, array.shape[self.axis], *after):
            wanted = ", ".join(map(str, [*before, "frames", *after]))
            raise InputError(
                f'input "{self.name}" has shape {list(array.shape)}, but the stream needs '
                f"[{wanted}]; an axis that varies has size 1 unless `dims` gives another"
            )
        return np.ascontiguousarray(np.moveaxis(array, self.axis, 0))

    def from_frames(self, pieces: list[Array]) -> Array:
        frames = np.concatenate(pieces) if pieces else self.empty(0)
        return np.ascontiguousarray(np.moveaxis(widen(frames, self.dtype), 0, self.axis))

    def empty(self, count: int) -> Array:
        return np.empty((count, *self.shape), storage_dtype(self.dtype))

"""Runnel's C API, through ctypes.

The Python package binds the inputs and copies the outputs in every run. What is measured here is
what a C program pays: one call, on inputs that are bound already.
"""

import ctypes
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.adapters import Array, OpenModel, Request
from bench.engines import BUILD

LIBRARY = ctypes.CDLL(str(BUILD / "librunnel.so"))
LIBRARY.rn_last_error.restype = ctypes.c_char_p
LIBRARY.rn_dtype_name.restype = ctypes.c_char_p
LIBRARY.rn_session_output_at.restype = ctypes.c_void_p
LIBRARY.rn_tensor_shape.restype = ctypes.POINTER(ctypes.c_int64)
LIBRARY.rn_tensor_data.restype = ctypes.c_void_p
LIBRARY.rn_tensor_bytes.restype = ctypes.c_size_t
LIBRARY.rn_model_output_count.restype = ctypes.c_size_t

# The dtypes that NumPy has too are numbered below this.
DTYPE_LIMIT = 14
DTYPES = {LIBRARY.rn_dtype_name(number).decode(): number for number in range(DTYPE_LIMIT)}


def call(function: Any, *operands: object) -> None:
    if function(*operands) != 0:
        raise RuntimeError(LIBRARY.rn_last_error().decode())


def bind(session: ctypes.c_void_p, name: str, array: Array) -> None:
    """The session borrows the array."""
    shape = (ctypes.c_int64 * array.ndim)(*array.shape)
    data = ctypes.c_void_p(array.ctypes.data)
    dtype = DTYPES[array.dtype.name]
    call(LIBRARY.rn_session_bind, session, name.encode(), dtype, shape, array.ndim, data)


def open_session(
    path: Path,
    threads: int,
    map_files: bool = False,
    half_caches: bool = False,
    cache_folder: bytes = b"",
    device_name: bytes = b"cpu",
) -> tuple[ctypes.c_void_p, ctypes.c_void_p]:
    """A model and a session of it, which last as long as the process."""
    options, device, model, session = (ctypes.c_void_p() for _ in range(4))
    LIBRARY.rn_blas_use_one_thread()

    call(LIBRARY.rn_options_create, ctypes.byref(options))
    call(LIBRARY.rn_options_set_threads, options, threads)
    LIBRARY.rn_options_set_map_files(options, ctypes.c_bool(map_files))
    LIBRARY.rn_options_set_half_caches(options, ctypes.c_bool(half_caches))
    call(LIBRARY.rn_options_set_cache_folder, options, cache_folder)
    call(LIBRARY.rn_device_find, device_name, ctypes.byref(device))
    LIBRARY.rn_options_set_device(options, device)
    call(LIBRARY.rn_model_load, bytes(path), options, ctypes.byref(model))
    call(LIBRARY.rn_session_create, model, ctypes.byref(session))
    LIBRARY.rn_options_free(options)
    return model, session


def read_output(session: ctypes.c_void_p, index: int) -> Array:
    tensor = ctypes.c_void_p(LIBRARY.rn_session_output_at(session, ctypes.c_size_t(index)))
    dtype = LIBRARY.rn_dtype_name(LIBRARY.rn_tensor_dtype(tensor)).decode()
    shape = LIBRARY.rn_tensor_shape(tensor)[: LIBRARY.rn_tensor_rank(tensor)]
    data = ctypes.string_at(LIBRARY.rn_tensor_data(tensor), LIBRARY.rn_tensor_bytes(tensor))
    return np.frombuffer(data, dtype).reshape(shape)


def open_model(request: Request, **settings: Any) -> OpenModel:
    model, session = open_session(request.model, request.threads, **settings)
    for name, array in request.inputs.items():
        bind(session, name, array)

    indices = range(LIBRARY.rn_model_output_count(model))
    run = partial(call, LIBRARY.rn_session_run, session)
    return OpenModel(run, lambda: [read_output(session, index) for index in indices])

"""MNN's module interface, held to float32, on a converted file and with its inputs made once."""

from functools import partial
from typing import Any

import MNN
import numpy as np

from bench.adapters import Array, OpenModel, Request

CPU_BACKEND = 0


def _variable(array: Array) -> Any:
    """The converter has narrowed every integer input to 32 bits."""
    is_float = array.dtype.kind == "f"
    data = array.astype(np.float32 if is_float else np.int32, copy=False)
    dtype = MNN.expr.float if is_float else MNN.expr.int
    return MNN.expr.const(data, list(array.shape), MNN.expr.NCHW, dtype)


def _array(variable: Any) -> Array:
    return np.array(MNN.expr.convert(variable, MNN.expr.NCHW).read())


def open_model(request: Request) -> OpenModel:
    settings = {"backend": CPU_BACKEND, "numThread": request.threads, "precision": "high"}
    module = MNN.nn.load_module_from_file(
        str(request.model),
        list(request.inputs),
        [],
        runtime_manager=MNN.nn.create_runtime_manager((settings,)),
        shape_mutable=not request.static,
        rearrange=True,
    )

    run = partial(module.forward, [_variable(array) for array in request.inputs.values()])
    return OpenModel(run, lambda: [_array(variable) for variable in run()])

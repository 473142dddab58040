"""tract, through the C function behind its Python package, with its inputs made once."""

import ctypes
from pathlib import Path

import tract

from bench.adapters import Array, OpenModel, Request


def _fact(array: Array) -> str:
    """Such as "1,3,224,224,f32"."""
    element = "bool" if array.dtype == bool else f"{array.dtype.kind}{8 * array.itemsize}"
    return ",".join([*map(str, array.shape), element])


def _load(path: Path) -> tract.InferenceModel:
    """Without the declared shapes, whose symbols would contradict the inputs' numbers."""
    reader, pointer = tract.onnx(), ctypes.c_void_p()
    options = b'{"ignore_value_info": true}'
    load = tract.lib.tract_onnx_load_with_options
    tract.check(load(reader.ptr, bytes(path), options, ctypes.byref(pointer)))

    model = tract.InferenceModel(pointer)
    for index in range(model.output_count()):
        model.set_output_fact(index, None)
    return model


def open_model(request: Request) -> OpenModel:
    model = _load(request.model)
    arrays = [request.inputs[model.input_name(index)] for index in range(model.input_count())]
    if request.static:
        for index, array in enumerate(arrays):
            model.set_input_fact(index, _fact(array))

    runnable = model.into_model().into_runnable()
    inputs = [tract.Tensor.from_numpy(array) for array in arrays]
    input_pointers = (ctypes.c_void_p * len(inputs))(*(tensor.ptr for tensor in inputs))
    output_pointers = (ctypes.c_void_p * runnable.output_count())()
    places = [
        ctypes.byref(output_pointers, index * ctypes.sizeof(ctypes.c_void_p))
        for index in range(len(output_pointers))
    ]

    # One state for all runs would be quicker, but recurrent layers would carry theirs over.
    def run() -> None:
        tract.check(tract.lib.tract_runnable_run(runnable.ptr, input_pointers, output_pointers))
        for place in places:
            tract.lib.tract_tensor_destroy(place)

    return OpenModel(run, lambda: [tensor.to_numpy() for tensor in runnable.run(inputs)])

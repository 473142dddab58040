"""LiteRT with XNNPACK, its default, on a converted file and with its inputs set once."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from bench.adapters import OpenModel, Request


def open_model(request: Request) -> OpenModel:
    interpreter = Interpreter(str(request.model), num_threads=request.threads)
    interpreter.allocate_tensors()

    for port, array in zip(interpreter.get_input_details(), request.inputs.values(), strict=True):
        channels_last = np.moveaxis(array, 1, -1) if array.ndim > 2 else array
        fitting = channels_last if channels_last.shape == tuple(port["shape"]) else array
        interpreter.set_tensor(port["index"], fitting.astype(port["dtype"]))

    indices = [port["index"] for port in interpreter.get_output_details()]
    return OpenModel(interpreter.invoke, lambda: [interpreter.get_tensor(i) for i in indices])

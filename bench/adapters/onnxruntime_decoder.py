"""A step of a decoder in ONNX Runtime. As in onnxruntime-genai, past and present share a buffer."""

import json

import numpy as np
import onnxruntime

from bench.adapters import Array, OpenModel, Request
from bench.adapters.onnxruntime import open_session
from models.zoo.decoding import PAST, PRESENT


def open_model(request: Request) -> OpenModel:
    session = open_session(request)
    context, tokens = request.inputs["context"], request.inputs["tokens"]
    room = len(context) + len(tokens)
    mask = np.ones((1, room), np.int64)

    config = json.loads(request.model.with_name("genai_config.json").read_bytes())
    binding = session.io_binding()
    binding.bind_output("logits")
    buffers = []
    for port in session.get_inputs():
        if port.name.startswith(PAST):
            zeros = np.zeros(
                (1, port.shape[1], room, config["model"]["decoder"]["head_size"]), np.float32
            )
            cache = onnxruntime.OrtValue.ortvalue_from_numpy(zeros)
            buffers.append(cache)
            binding.bind_ortvalue_input(port.name, cache)
            binding.bind_ortvalue_output(port.name.replace(PAST, PRESENT), cache)

    # The binding does not keep the buffers alive.
    def feed(new: Array, seen: int, buffers: object = buffers) -> None:
        binding.bind_cpu_input("input_ids", new[None])
        binding.bind_cpu_input("attention_mask", mask[:, : seen + len(new)])
        binding.bind_output("logits")
        session.run_with_iobinding(binding)

    if len(context):
        feed(context, 0)
    return OpenModel(
        lambda: feed(tokens, len(context)), lambda: [binding.get_outputs()[0].numpy()[0, -1]]
    )

"""A step of a decoder through llama.cpp's C API, with its defaults, on the GGUF file."""

import llama_cpp
import numpy as np

from bench.adapters import Array, OpenModel, Request

LONGEST_CONTEXT = 2048


def open_model(request: Request) -> OpenModel:
    llama_cpp.llama_backend_init()
    path = bytes(request.model.with_suffix(".gguf"))
    model = llama_cpp.llama_model_load_from_file(path, llama_cpp.llama_model_default_params())

    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx = LONGEST_CONTEXT
    settings.n_threads = settings.n_threads_batch = request.threads
    state = llama_cpp.llama_init_from_model(model, settings)
    context, tokens = (request.inputs[name].astype(np.int32) for name in ("context", "tokens"))

    def feed(new: Array) -> None:
        batch = llama_cpp.llama_batch_get_one(np.ctypeslib.as_ctypes(new), len(new))
        if llama_cpp.llama_decode(state, batch) != 0:
            raise RuntimeError("llama_decode failed")

    def run() -> None:
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(state), 0, len(context), -1)
        feed(tokens)

    def outputs() -> list[Array]:
        size = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        return [np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(state, -1), [size])]

    if len(context):
        feed(context)
    return OpenModel(run, outputs)

"""A step of a decoder through Runnel's C API, in a session that keeps the caches."""

import ctypes

import numpy as np

from bench.adapters import Array, OpenModel, Request
from bench.adapters.runnel import LIBRARY, bind, call, open_session, read_output


def open_model(request: Request, half_caches: bool = False) -> OpenModel:
    _, session = open_session(request.model, request.threads, half_caches=half_caches)
    call(LIBRARY.rn_session_keep_caches, session)
    context, tokens = request.inputs["context"], request.inputs["tokens"]
    mask = np.ones((1, len(context) + len(tokens)), np.int64)

    def feed(new: Array, seen: int) -> None:
        bind(session, "input_ids", new[None])
        bind(session, "attention_mask", mask[:, : seen + len(new)])
        call(LIBRARY.rn_session_run, session)

    def run() -> None:
        call(LIBRARY.rn_session_cut_caches, session, ctypes.c_int64(len(context)))
        feed(tokens, len(context))

    if len(context):
        feed(context, 0)
    return OpenModel(run, lambda: [read_output(session, 0)[0, -1]])

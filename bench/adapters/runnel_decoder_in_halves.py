"""A step of a decoder in Runnel, with float16 caches."""

from functools import partial

from bench.adapters import runnel_decoder

open_model = partial(runnel_decoder.open_model, half_caches=True)

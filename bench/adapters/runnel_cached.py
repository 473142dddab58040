"""Runnel's C API, with the cache's folder that RUNNEL_BENCH_CACHE names."""

import os

from bench.adapters import OpenModel, Request, runnel


def open_model(request: Request) -> OpenModel:
    return runnel.open_model(request, cache_folder=os.environb[b"RUNNEL_BENCH_CACHE"])

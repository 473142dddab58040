"""Runnel's C API, on the device that RUNNEL_BENCH_DEVICE names."""

import os

from bench.adapters import OpenModel, Request, runnel


def open_model(request: Request) -> OpenModel:
    return runnel.open_model(request, device_name=os.environb[b"RUNNEL_BENCH_DEVICE"])

"""Runnel's C API, with the model's files mapped instead of read."""

from bench.adapters import OpenModel, Request, runnel


def open_model(request: Request) -> OpenModel:
    return runnel.open_model(request, map_files=True)

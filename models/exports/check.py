"""Streams a cached export, and judges what comes out."""

import json
from pathlib import Path

from models.exports.catalog import Architecture
from models.zoo.case import read_data_set
from models.zoo.catalog import ZooError
from models.zoo.reference import Arrays, distance
from models.zoo.runnel import Runnel

CHUNKS = ("1", "7", "160", "random")


def _stream(architecture: Architecture, case: Path, inputs: Arrays, chunk: str) -> Arrays:
    flags = [*architecture.stream_flags, "--chunk", chunk]
    return Runnel(case / "model.onnx", *flags, command="stream").run(inputs)


def _bits(arrays: Arrays) -> list[bytes]:
    return [array.tobytes() for array in arrays.values()]


def check_stream(architecture: Architecture, case: Path) -> float:
    """Returns the largest error, as a share of the tolerance."""
    tolerance = json.loads((case / "data.json").read_bytes())["atol"]
    largest = 0.0

    for number, length in enumerate(architecture.lengths[1:]):
        inputs = read_data_set(case, number, "input")
        first, *others = (_stream(architecture, case, inputs, chunk) for chunk in CHUNKS)

        error = distance(first, read_data_set(case, number, "output"))
        if error > tolerance:
            raise ZooError(f"{length} frames are {error:.1e} off; the tolerance is {tolerance:.1e}")
        largest = max(largest, error)

        for chunk, other in zip(CHUNKS[1:], others, strict=True):
            if _bits(other) != _bits(first):
                raise ZooError(f"{length} frames give other bits in chunks of {chunk} than of 1")
    return largest / tolerance


def check_refusal(architecture: Architecture, case: Path, words: str) -> None:
    try:
        _stream(architecture, case, read_data_set(case, 0, "input"), CHUNKS[0])
    except ZooError as error:
        if words not in str(error):
            raise ZooError(f'the refusal does not say "{words}": {error}') from error
    else:
        raise ZooError("it streams, though it needs the whole signal")

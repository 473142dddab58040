"""The functions of runnel/processor.h, without their prefix."""

from typing import type_check_only

import numpy as np
import numpy.typing as npt

from runnel._native.engine import Model, Stream, StreamOptions

@type_check_only
class Processor: ...

def create(
    model: Model, options: StreamOptions, model_rate: int, host_rate: int, /
) -> Processor: ...
def copy(source: Processor, /) -> Processor: ...
def stream_of(processor: Processor, /) -> Stream: ...
def describe(processor: Processor, /) -> tuple[int, int, int]:
    """Its latency, its input channels and its output channels."""

def channels_of(processor: Processor, output: int, /) -> tuple[int, int]:
    """The first of them, and their number."""

def run(
    processor: Processor,
    input: npt.NDArray[np.float32] | None,
    output: npt.NDArray[np.float32],
    frames: int,
    /,
) -> None: ...
def flush(processor: Processor, /) -> None: ...
def reset(processor: Processor, /) -> None: ...

"""Running a model in an audio callback."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
import numpy.typing as npt

from runnel._arguments import c_integer, c_name
from runnel._errors import InputError
from runnel._model import ModelSource
from runnel._native import engine
from runnel._session import InferenceSession
from runnel._stream import stream_options
from runnel._types import Array

if TYPE_CHECKING:
    from runnel._native import processors


class Processor:
    """Takes a block of sound and returns a block of the same length, `latency` frames late.

    sample_rate: the rate of the blocks, which are resampled if the model has another
    model_rate: the model's rate; by default its card's

    The other arguments are those of a Stream.
    """

    def __init__(
        self,
        model: InferenceSession | ModelSource,
        axis: str | Sequence[str] = (),
        *,
        sample_rate: int | None = None,
        model_rate: int | None = None,
        inputs: Mapping[str, npt.ArrayLike] | None = None,
        length_input: str | Sequence[str] = (),
        dims: Mapping[str, int] | None = None,
        state: Mapping[str, str] | None = None,
        windows: Mapping[str, tuple[int, int]] | None = None,
        capacity: int | None = None,
        spread: bool = False,
        threads: int | None = None,
        time_limit: float | None = None,
    ) -> None:
        from runnel._native import processors

        self._c = processors
        session = model if isinstance(model, InferenceSession) else InferenceSession(model)
        self._model = session._model

        card = self._model.card
        model_rate = model_rate or (card.sample_rate if card else 0)
        if sample_rate and not model_rate:
            raise InputError("resampling needs the model's rate: give `model_rate`, or a card")

        options = stream_options(
            self._model,
            axis,
            inputs=inputs,
            length_input=length_input,
            dims=dims,
            state=state,
            windows=windows,
            capacity=capacity,
            spread=spread,
            threads=threads,
        )
        rates = c_integer(model_rate), c_integer(sample_rate or 0)
        self._adopt(processors.create(self._model.handle, options, *rates))
        self._latency, self._input_channels, self._output_channels = processors.describe(
            self._handle
        )

        time_limit = session._options.time_limit if time_limit is None else time_limit
        engine.stream_set_time_limit(self._stream, time_limit)
        if (seed := session._next_seed()) is not None:
            engine.stream_set_seed(self._stream, seed)

    def _adopt(self, handle: processors.Processor) -> None:
        self._handle = handle
        self._stream = self._c.stream_of(handle)
        self._lock = threading.Lock()

    @property
    def latency(self) -> int:
        """The frames by which the output is late. It starts with as many zeros."""
        return self._latency

    @property
    def input_channels(self) -> int:
        """The elements of a frame of each streamed input, in the model's order."""
        return self._input_channels

    @property
    def output_channels(self) -> dict[str, slice]:
        """Where each output lies among the channels that `run` returns."""
        places = {}
        for index, name in enumerate(self._model.outputs.names):
            first, count = self._c.channels_of(self._handle, index)
            if count > 0:
                places[name] = slice(first, first + count)
        return places

    def run(self, block: npt.ArrayLike) -> Array:
        """Takes floats as [frames, channels] or [frames]. Returns float32 [frames, channels]."""
        samples = np.asarray(block)
        if samples.dtype.kind != "f":
            raise InputError(f"a block holds floats with a full scale of 1, not {samples.dtype}")
        if samples.ndim == 1:
            samples = samples[:, None]
        if samples.shape[1:] != (self.input_channels,):
            raise InputError(
                f"the block has shape {list(np.shape(block))}, but the model needs "
                f"[frames, {self.input_channels}]"
            )

        samples = np.ascontiguousarray(samples, np.float32)
        with self._lock:
            return self._run(samples, len(samples))

    def flush(self) -> Array:
        """Ends the signal, and returns the `latency` frames that were still to come."""
        with self._lock:
            self._c.flush(self._handle)
            return self._run(None, self.latency)

    def set_input(self, name: str, value: npt.ArrayLike) -> None:
        """As for a Stream. Any thread may call it, and never waits."""
        engine.stream_set_input(self._stream, c_name(name), self._model.lend(name, value))

    def reset(self) -> None:
        """Starts a new signal."""
        with self._lock:
            self._c.reset(self._handle)

    def copy(self) -> Self:
        """A processor at the same point of the same signal, which goes on by itself."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        with self._lock:
            twin._adopt(self._c.copy(self._handle))
        return twin

    __copy__ = copy

    def _run(self, samples: Array | None, frames: int) -> Array:
        result = np.empty((frames, self._output_channels), np.float32)
        self._c.run(self._handle, samples, result, frames)
        return result

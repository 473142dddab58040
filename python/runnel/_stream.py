"""Running a model on a signal that arrives in pieces."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import numpy as np
import numpy.typing as npt

from runnel._arguments import c_integer, c_name
from runnel._errors import InputError
from runnel._frames import FrameLayout
from runnel._model import Model, ModelSource
from runnel._native import engine
from runnel._session import InferenceSession
from runnel._types import Array


@dataclass(frozen=True)
class StreamOutput:
    """One of the arrays that `push` and `flush` return."""

    name: str

    axis: int
    """The axis along which its pieces join up."""

    rate: Fraction
    """Its frames for each frame of the first streamed input; 0 if their number is finite."""

    lookahead: int | None
    """The most input frames that any of its frames waits for; None if it comes at the flush."""

    steady_lookahead: int | None = None
    """The same once the signal is under way, since the first frames can wait longer."""


def stream_options(
    loaded: Model,
    axis: str | Sequence[str] = (),
    *,
    inputs: Mapping[str, npt.ArrayLike] | None = None,
    length_input: str | Sequence[str] = (),
    dims: Mapping[str, int] | None = None,
    rates: Mapping[str, int] | None = None,
    state: Mapping[str, str] | None = None,
    windows: Mapping[str, tuple[int, int]] | None = None,
    remainder: tuple[int, int] | None = None,
    capacity: int | None = None,
    quantum: int | None = None,
    spread: bool = False,
    threads: int | None = None,
) -> engine.StreamOptions:
    """What the card says, and then the arguments of a Stream."""
    options = loaded.stream_options()

    for name in [axis] if isinstance(axis, str) else axis:
        engine.stream_options_add_axis(options, c_name(name))
    for name, value in (inputs or {}).items():
        engine.stream_options_set_input(options, c_name(name), loaded.lend(name, value))
    for name in [length_input] if isinstance(length_input, str) else length_input:
        engine.stream_options_set_length_input(options, c_name(name))
    for name, size in (dims or {}).items():
        engine.stream_options_pin_dim(options, c_name(name), c_integer(size))
    for name, frames in (rates or {}).items():
        engine.stream_options_set_rate(options, c_name(name), c_integer(frames))
    for output, name in (state or {}).items():
        engine.stream_options_bind_state(options, c_name(output), c_name(name))
    for name, (window, hop) in (windows or {}).items():
        engine.stream_options_set_window(options, c_name(name), c_integer(window), c_integer(hop))

    if remainder is not None:
        engine.stream_options_set_remainder(
            options, c_integer(remainder[1]), c_integer(remainder[0])
        )
    if capacity is not None:
        engine.stream_options_set_capacity(options, c_integer(capacity))
    if quantum is not None:
        engine.stream_options_set_quantum(options, c_integer(quantum))
    engine.stream_options_set_spread(options, spread)
    if threads is not None:
        engine.stream_options_set_threads(options, c_integer(threads))
    return options


class Stream:
    """One signal's way through a model. Joined up, its results are those of the whole signal.

    `model` is a session, whose weights the stream shares, or anything that a session loads. The
    other arguments add to what a model card says:

    axis: the time axis, as a symbol or "INPUT:INDEX"; a list of them for several inputs. With
        "OUTPUT:INDEX" the inputs are whole, and `pull` or `chunks` gives that output as it is made
    inputs: the values of inputs that are not streamed, and the first values of state
    length_input: an input that holds the signal's length, or a list of them
    dims: the sizes of other axes, which are otherwise 1
    rates: by input, its frames for each frame of the other streamed inputs
    state: by output, the input that it feeds at the next step
    windows: by input, the frames that a step sees and how many of them are new; 0 sees them all
    remainder: (r, m) promises that the signal's length leaves r when divided by m
    capacity: the frames that a cache may grow to
    quantum: how many input frames are worked on at once
    spread: spreads each hop's work over the pushes of the next, for one more hop of lookahead
    threads: 1 by default; 0 is one for each usable core
    time_limit: the seconds for each push, pull or flush in C; by default the session's
    """

    def __init__(
        self,
        model: InferenceSession | ModelSource,
        axis: str | Sequence[str] = (),
        *,
        inputs: Mapping[str, npt.ArrayLike] | None = None,
        length_input: str | Sequence[str] = (),
        dims: Mapping[str, int] | None = None,
        rates: Mapping[str, int] | None = None,
        state: Mapping[str, str] | None = None,
        windows: Mapping[str, tuple[int, int]] | None = None,
        remainder: tuple[int, int] | None = None,
        capacity: int | None = None,
        quantum: int | None = None,
        spread: bool = False,
        threads: int | None = None,
        time_limit: float | None = None,
    ) -> None:
        session = model if isinstance(model, InferenceSession) else InferenceSession(model)
        loaded = session._model
        options = stream_options(
            loaded,
            axis,
            inputs=inputs,
            length_input=length_input,
            dims=dims,
            rates=rates,
            state=state,
            windows=windows,
            remainder=remainder,
            capacity=capacity,
            quantum=quantum,
            spread=spread,
            threads=threads,
        )

        self._model = loaded
        self._time_limit = session._options.time_limit if time_limit is None else time_limit
        self._adopt(engine.stream_open(loaded.handle, options))
        if (seed := session._next_seed()) is not None:
            engine.stream_set_seed(self._handle, seed)

    def _adopt(self, handle: engine.Stream) -> None:
        engine.stream_set_time_limit(handle, self._time_limit)
        self._handle = handle
        self._terminate = False
        self._lock = threading.Lock()
        self._inputs = {
            name: FrameLayout(index, name, frame)
            for index, name in enumerate(self._model.inputs.names)
            if (frame := engine.stream_input_frame(handle, index))
        }
        self._outputs = [
            FrameLayout(index, name, frame)
            for index, name in enumerate(self._model.outputs.names)
            if (frame := engine.stream_output_frame(handle, index))
        ]

        # By input, the frames for which C has no room until the other inputs catch up.
        self._waiting: dict[str, Array] = {}

    @property
    def input_names(self) -> list[str]:
        """The inputs that take chunks."""
        return list(self._inputs)

    @property
    def outputs(self) -> list[StreamOutput]:
        """The model's outputs in their order, without those that are bound as state."""
        return [self._describe(output) for output in self._outputs]

    @property
    def terminate(self) -> bool:
        """While this is set, by any thread, the stream stops computing. It then needs a reset."""
        return self._terminate

    @terminate.setter
    def terminate(self, terminate: bool) -> None:
        self._terminate = terminate
        engine.stream_set_cancelled(self._handle, terminate)

    def _describe(self, output: FrameLayout) -> StreamOutput:
        timing = engine.stream_output_timing(self._handle, output.index)
        frames, input_frames, lookahead, steady = timing
        rate = Fraction(frames, input_frames or 1)

        if lookahead < 0:
            return StreamOutput(output.name, output.axis, rate, None)
        return StreamOutput(output.name, output.axis, rate, lookahead, steady)

    def push(self, chunk: npt.ArrayLike | Mapping[str, npt.ArrayLike]) -> list[Array]:
        """Takes any number of frames, and returns for each output those that are now final.

        A chunk has the input's own shape, or is flat if a frame is one number. With several
        streamed inputs it is a dict, which need not have them all, nor at the same length.
        """
        arrivals = self._to_frames(chunk)

        with self._lock:
            waiting = dict(self._waiting)
            for name, frames in arrivals.items():
                waiting[name] = (
                    np.concatenate([waiting[name], frames]) if name in waiting else frames
                )

            pieces: list[list[Array]] = [[] for _ in self._outputs]
            while self._push_round(waiting) + self._pull_round(pieces) > 0:
                pass

            self._waiting = {name: frames.copy() for name, frames in waiting.items()}
        return self._join(pieces)

    def pull(self, frames: int) -> list[Array]:
        """Where the inputs are whole: the next `frames` frames of each output, or fewer at its end.

        The first pull of a signal runs the part of the model that cannot stream.
        """
        if self._inputs:
            raise InputError(f"the inputs {self.input_names} are streamed: `push` returns results")
        if frames < 1:
            raise InputError(f"a pull takes at least 1 frame, and not {frames}")

        with self._lock:
            pieces: list[list[Array]] = [[] for _ in self._outputs]
            while self._pull_round(pieces, frames) > 0:
                pass
        return self._join(pieces)

    def chunks(self, frames: int) -> Iterator[list[Array]]:
        """What `pull` gives, until the signal ends."""
        arrays = self.pull(frames)
        while any(array.size for array in arrays):
            yield arrays
            arrays = self.pull(frames)

    def flush(self) -> list[Array]:
        """Ends the signal, and returns the rest of each output."""
        with self._lock:
            if self._waiting:
                name = next(iter(self._waiting))
                raise InputError(f'input "{name}" is longer than the other streamed inputs')
            engine.stream_flush(self._handle)

            pieces: list[list[Array]] = [[] for _ in self._outputs]
            while self._pull_round(pieces) > 0:
                pass
        return self._join(pieces)

    def set_input(self, name: str, value: npt.ArrayLike) -> None:
        """Changes a static input, from the next push on. Any thread may call it at any time.

        Where the inputs are whole, the value is for the next signal, which `reset` starts.
        """
        tensor = self._model.lend(name, value)

        # A whole input is replaced in place, so not while another thread's pull reads it.
        with nullcontext() if self._inputs else self._lock:
            engine.stream_set_input(self._handle, c_name(name), tensor)

    def reset(self) -> None:
        """Starts a new signal."""
        with self._lock:
            engine.stream_reset(self._handle)
            self._waiting = {}

    def copy(self) -> Self:
        """A stream at the same point of the same signal, which goes on by itself."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))

        with self._lock:
            twin._adopt(engine.stream_clone(self._handle))
            twin._waiting = dict(self._waiting)
        return twin

    __copy__ = copy

    def _to_frames(self, chunk: npt.ArrayLike | Mapping[str, npt.ArrayLike]) -> dict[str, Array]:
        if not self._inputs:
            raise InputError("the inputs are whole, since time is an output's axis: call `pull`")
        if not isinstance(chunk, Mapping):
            if len(self._inputs) != 1:
                raise InputError(f"give the chunks as a dict by their names: {self.input_names}")
            chunk = dict.fromkeys(self._inputs, chunk)

        if unknown := chunk.keys() - self._inputs.keys():
            name = unknown.pop()
            raise InputError(f'"{name}" is not among the streamed inputs: {self.input_names}')
        return {name: self._inputs[name].to_frames(value) for name, value in chunk.items()}

    def _push_round(self, waiting: dict[str, Array]) -> int:
        total = 0

        for name, frames in list(waiting.items()):
            taken = engine.stream_push(self._handle, self._inputs[name].index, frames, len(frames))
            total += taken

            if taken < len(frames):
                waiting[name] = frames[taken:]
            else:
                del waiting[name]
        return total

    def _pull_round(self, pieces: list[list[Array]], most: int | None = None) -> int:
        """Adds to the pieces of each output, up to `most` frames in all."""
        total = 0

        for output, so_far in zip(self._outputs, pieces, strict=True):
            wanted = output.frames_per_pull if most is None else most - sum(map(len, so_far))
            buffer = output.empty(min(wanted, output.frames_per_pull))
            pulled = engine.stream_pull(self._handle, output.index, buffer, len(buffer))
            total += pulled

            if pulled > 0:
                so_far.append(buffer[:pulled].copy())
        return total

    def _join(self, pieces: list[list[Array]]) -> list[Array]:
        return [output.from_frames(own) for output, own in zip(self._outputs, pieces, strict=True)]

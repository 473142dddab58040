"""Running a model on whole tensors."""

from __future__ import annotations

import copy
import itertools
import operator
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from runnel._description import ModelMetadata, NodeArg, read_metadata
from runnel._errors import InputError
from runnel._model import Model, ModelSource
from runnel._native import engine
from runnel._options import (
    CPU_PROVIDER,
    Providers,
    RunOptions,
    SessionOptions,
    warn_of_missing_providers,
    warn_of_unwritten_files,
)
from runnel._tensor import Tensor

if TYPE_CHECKING:
    from runnel._pipeline import Pipeline
    from runnel._types import Array

# Stands for this process. Asking for its id would cost each run a system call.
_this_process = object()


def _enter_child() -> None:
    global _this_process
    _this_process = object()


os.register_at_fork(after_in_child=_enter_child)


class InferenceSession:
    """A loaded model, from a .onnx file, a model card, or the bytes of a .onnx file.

    Any number of threads may run it at once. It can be pickled, and used after a fork.
    """

    _model_class = Model

    def __init__(
        self,
        path_or_bytes: ModelSource,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **kwargs: object,
    ) -> None:
        """Like ONNX Runtime's, this ignores keywords that it does not know."""
        self._options = copy.deepcopy(sess_options) or SessionOptions()
        warn_of_missing_providers(providers)
        warn_of_unwritten_files(self._options)
        self._load(path_or_bytes)

    def _load(self, source: ModelSource) -> None:
        self._model = self._model_class(source, self._options)

        # A C session serves one run at a time, so overlapping runs each take their own from here.
        # Popping and appending are atomic, which leaves no lock for a fork to strand.
        self._idle: list[engine.Session] = []
        self._idle_pipelines: list[Pipeline] = []
        self._process = _this_process
        self._session_numbers = itertools.count()

    @property
    def cache_use(self) -> str:
        """What came of `cache_folder`: "off", "hit", "written", "refused" or "failed"."""
        return self._model.cache_use

    def __getstate__(self) -> dict[str, Any]:
        self._model.check_files_unchanged()
        loaded = ("_model", "_idle", "_idle_pipelines", "_process", "_session_numbers")
        state = {name: value for name, value in vars(self).items() if name not in loaded}
        return {**state, "_source": self._model.source}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._load(vars(self).pop("_source"))

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The named outputs, or all of them. They are the caller's to keep.

        Arrays that are contiguous and aligned are read in place, so leave them alone meanwhile.
        An input that has a default may be fed too, for this run alone. A decoder's cache that is
        fed back is extended in place, so its arrays from successive runs share their memory.
        """
        session = self._take_session()
        try:
            return self._run(session, output_names, input_feed, run_options)
        finally:
            self._idle.append(session)

    def run_on_device(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Tensor]:
        """As `run`, but the outputs stay on the model's device. Neither they nor the inputs that
        are Tensors there are copied.
        """
        indices = self._output_indices(output_names)
        session = self._take_session()
        try:
            for index in indices:
                session.leave_on_device(index, True)
            return list(
                map(Tensor._over, self._run(session, output_names, input_feed, run_options))
            )
        finally:
            for index in indices:
                session.leave_on_device(index, False)
            self._idle.append(session)

    @property
    def device(self) -> str:
        """The name of the device that the model was loaded on."""
        return engine.model_device(self._model.handle)

    def _run(
        self,
        session: engine.Session,
        output_names: Sequence[str] | None,
        feed: Mapping[str, Any],
        run_options: RunOptions | None,
    ) -> list[Any]:
        outputs = self._output_indices(output_names)
        if type(feed) is not dict:
            if not isinstance(feed, Mapping):
                names = self._model.inputs.names
                raise InputError(f"give the inputs as a dict by their names: {names}")
            feed = dict(feed)

        if run_options is None:
            return session.run(outputs, feed)
        return run_options._run(session, outputs, feed)

    def predict(
        self,
        data: Any,
        *,
        sample_rate: int | None = None,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> list[Any]:
        """Carries out the model's card on a picture, sound or text, and gives its `Label`s or
        `Box`es, with the best first, or its `Segment`s or `Mask`s.

        A picture is uint8 RGB of shape [height, width, 3], or gray, or RGBA. Sound has the shape
        [frames] or [frames, channels], at `sample_rate`. Text is a `str`, or a tuple of two.
        Several inputs go in a dict by name.
        """
        pipeline = self._take_pipeline()
        try:
            pipeline.choose(top_k, threshold)
            return pipeline.predict(data, sample_rate)
        finally:
            self._idle_pipelines.append(pipeline)

    def draw(self, data: Any, *, top_k: int | None = None, threshold: float | None = None) -> Array:
        """Gives a copy of the picture with the boxes and masks that `predict` finds drawn on it,
        as uint8 RGB of shape [height, width, 3].
        """
        pipeline = self._take_pipeline()
        try:
            pipeline.choose(top_k, threshold)
            return pipeline.draw(data)
        finally:
            self._idle_pipelines.append(pipeline)

    def _output_indices(self, names: Sequence[str] | None) -> list[int]:
        if isinstance(names, str):
            raise InputError(f'give the outputs as a list, such as ["{names}"], or None for all')
        return list(map(self._model.outputs.index, names)) if names else self._model.every_output

    def _notice_fork(self) -> None:
        """C sessions that came through a fork have no workers, whereas new ones do."""
        if self._process is not _this_process:
            self._process, self._idle, self._idle_pipelines = _this_process, [], []

    def _next_seed(self) -> int | None:
        seed = self._options.seed
        return None if seed is None else operator.index(seed) + next(self._session_numbers)

    def _take_pipeline(self) -> Pipeline:
        self._notice_fork()
        try:
            return self._idle_pipelines.pop()
        except IndexError:
            pass

        # This loads the pipeline's C library.
        from runnel._pipeline import Pipeline

        return Pipeline(self._model, self._options.time_limit, self._next_seed())

    def _take_session(self) -> engine.Session:
        self._notice_fork()
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_session()

    def _new_session(self) -> engine.Session:
        model = self._model
        session = engine.Session(
            model, model.handle, model.inputs.indices, self._options.time_limit
        )
        if (seed := self._next_seed()) is not None:
            session.set_seed(seed)
        return session

    def get_inputs(self) -> list[NodeArg]:
        return self._model.inputs.describe(self._model.inputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have a default, which `get_inputs` leaves out."""
        return self._model.defaults.describe(self._model.defaults)

    def get_outputs(self) -> list[NodeArg]:
        return self._model.outputs.describe(self._model.inputs)

    def get_modelmeta(self) -> ModelMetadata:
        return read_metadata(self._model.handle)

    def get_session_options(self) -> SessionOptions:
        return copy.deepcopy(self._options)

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """The session stays on the CPU, with a warning if another provider is asked for."""
        warn_of_missing_providers(providers)

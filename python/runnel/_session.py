"""Running a model on whole tensors."""

import copy
import itertools
import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from runnel import _c
from runnel._binding import Handle, c_name
from runnel._caches import keep_cache, kept_tensor
from runnel._description import ModelMetadata, NodeArg, read_metadata
from runnel._errors import InputError
from runnel._model import Model, ModelSource
from runnel._options import (
    CPU_PROVIDER,
    Providers,
    RunOptions,
    SessionOptions,
    warn_of_missing_providers,
    warn_of_unwritten_files,
)
from runnel._types import OPTIONAL
from runnel._values import Loan, copy_value, lend_input

if TYPE_CHECKING:
    from runnel._pipeline import Pipeline


@dataclass
class _Session:
    """A C session, and the inputs with a default that are bound in it."""

    handle: Handle
    fed_defaults: set[str] = field(default_factory=set)

    # State stays bound after a run that fails, so what was lent for it must live on.
    loans: dict[int, Loan | Handle] = field(default_factory=dict)

    def bind(self, loans: Mapping[int, Loan | Handle], default_loans: Mapping[str, Loan]) -> None:
        self.loans.update(loans)
        for index, loan in loans.items():
            if isinstance(loan, Loan):
                _c.session_bind_at(self.handle, index, *loan.parts())
            else:
                _c.session_bind_tensor(self.handle, index, loan)

        if self.fed_defaults or default_loans:
            for name in self.fed_defaults - default_loans.keys():
                _c.session_unbind(self.handle, c_name(name))

            self.fed_defaults = set(default_loans)
            for name, loan in default_loans.items():
                _c.session_bind(self.handle, c_name(name), *loan.parts())


class InferenceSession:
    """A loaded model, from a .onnx file, a model card, or the bytes of a .onnx file.

    Any number of threads may run it at once. It can be pickled, and used after a fork.
    """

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
        self._model = Model(source, self._options)

        # A C session serves one run at a time, so overlapping runs each take their own from here.
        # Popping and appending are atomic, which leaves no lock for a fork to strand.
        self._idle: list[_Session] = []
        self._idle_pipelines: list[Pipeline] = []
        self._process = os.getpid()
        self._session_numbers = itertools.count()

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
            session.loans.clear()
            self._idle.append(session)

    def _run(
        self,
        session: _Session,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None,
        state: Container[int] = (),
    ) -> list[Any]:
        indices = self._output_indices(output_names)
        loans = self._lend_inputs(input_feed, state)
        default_loans = self._lend_defaults(input_feed)

        session.bind(loans, default_loans)
        if run_options is None:
            _c.session_run(session.handle)
        else:
            run_options._run(session.handle)
        session.loans.clear()

        presents = self._model.presents
        return [
            keep_cache(session.handle, index)
            if index in presents
            else copy_value(_c.session_output_at(session.handle, index))
            for index in indices
        ]

    def predict(
        self, data: Any, *, sample_rate: int | None = None, top_k: int | None = None
    ) -> list[Any]:
        """Carries out the model's card on a picture or on sound, and gives its `Label`s, with
        the best first, or its `Segment`s.

        A picture is uint8 RGB of shape [height, width, 3], or gray, or RGBA. Sound has the shape
        [frames] or [frames, channels], at `sample_rate`. Several inputs go in a dict by name.
        """
        pipeline = self._take_pipeline()
        try:
            return pipeline.predict(data, sample_rate, top_k)
        finally:
            self._idle_pipelines.append(pipeline)

    def _output_indices(self, names: Sequence[str] | None) -> Sequence[int]:
        outputs = self._model.outputs
        if isinstance(names, str):
            raise InputError(f'give the outputs as a list, such as ["{names}"], or None for all')
        return [outputs.index(name) for name in names] if names else range(len(outputs.names))

    def _lend_inputs(
        self, feed: Mapping[str, Any], state: Container[int]
    ) -> dict[int, Loan | Handle]:
        inputs = self._model.inputs
        if not isinstance(feed, Mapping):
            raise InputError(f"give the inputs as a dict by their names: {inputs.names}")
        values = {
            inputs.index(name): value
            for name, value in feed.items()
            if name in inputs or name not in self._model.defaults
        }

        loans: dict[int, Loan | Handle] = {}
        for index, (name, wanted) in enumerate(zip(inputs.names, inputs.types, strict=True)):
            value = values.get(index)
            if value is None and index in state:
                continue
            if value is None and wanted.dtype != OPTIONAL:
                raise InputError(f'input "{name}" is missing')
            loans[index] = kept_tensor(value) or lend_input(name, value, wanted)
        return loans

    def _lend_defaults(self, feed: Mapping[str, Any]) -> dict[str, Loan]:
        model = self._model
        return {
            name: lend_input(name, value, model.type_of_input(name))
            for name, value in feed.items()
            if name not in model.inputs and value is not None
        }

    def _notice_fork(self) -> None:
        """C sessions that came through a fork have no workers, whereas new ones do."""
        if self._process != os.getpid():
            self._process, self._idle, self._idle_pipelines = os.getpid(), [], []

    def _next_seed(self) -> int | None:
        seed = self._options.seed
        return None if seed is None else seed + next(self._session_numbers)

    def _take_pipeline(self) -> "Pipeline":
        self._notice_fork()
        try:
            return self._idle_pipelines.pop()
        except IndexError:
            pass

        # This loads the pipeline's C library.
        from runnel._pipeline import Pipeline

        return Pipeline(self._model, self._options.time_limit, self._next_seed())

    def _take_session(self) -> _Session:
        self._notice_fork()
        try:
            return self._idle.pop()
        except IndexError:
            return self._new_session()

    def _new_session(self) -> _Session:
        model = self._model.handle
        session = Handle(_c.session_create, _c.session_free, model, needs=model)
        _c.session_set_time_limit(session, self._options.time_limit)
        if (seed := self._next_seed()) is not None:
            _c.session_set_seed(session, seed)
        return _Session(session)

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

"""`InferenceSession`, with each of ONNX Runtime's ways to run it."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self

import runnel
from runnel._options import CPU_PROVIDER, Providers, warn_of_missing_providers
from runnel._types import OPTIONAL
from runnel.ort import _errors
from runnel.ort._binding import IOBinding
from runnel.ort._description import ModelMetadata, NodeArg, describe
from runnel.ort._devices import OrtEpDevice, OrtMemoryInfo, cpu_memory
from runnel.ort._environment import has_no_effect
from runnel.ort._options import RunOptions, SessionOptions
from runnel.ort._profile import ProfiledRunner
from runnel.ort._runner import Runner
from runnel.ort._saving import save_model
from runnel.ort._values import OrtValue, OrtValueVector

Callback = Callable[[list[Any], Any, str], object]


def _load(source: str | bytes, options: SessionOptions) -> Runner:
    def notice_cancelling() -> None:
        if options._cancels_load:
            raise _errors.ModelLoadCanceled._saying("the load was cancelled")

    notice_cancelling()
    try:
        runner = (ProfiledRunner if options.enable_profiling else Runner)(source, options)
    except runnel.RunnelError as error:
        raise _errors.load_error(error) from None
    notice_cancelling()

    if options.optimized_model_filepath:
        save_model(runner._model, options)
    return runner


class InferenceSession:
    """A loaded model. Any number of threads may run it at once.

    Its private members have ONNX Runtime's names, since packages such as Optimum read them.
    """

    # The process whose threads serve `run_async`, and those threads.
    _background: tuple[int, ThreadPoolExecutor] | None = None

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(path_or_bytes, str | bytes | os.PathLike):
            raise TypeError(f"a model is a path or bytes, not {type(path_or_bytes).__name__}")
        if not isinstance(sess_options, SessionOptions | None):
            raise TypeError(f"sess_options must be SessionOptions, not {sess_options!r}")

        source = os.fspath(path_or_bytes)
        self._model_path = source if isinstance(source, str) else None
        self._model_bytes = source if isinstance(source, bytes) else None

        options = sess_options or SessionOptions()
        warn_of_missing_providers(providers or options._providers)
        self._runner = _load(source, options)
        self._sess_options = options._copy()
        self._sess_options_initial = sess_options

        self._providers = [CPU_PROVIDER]
        self._provider_options: dict[str, dict[str, str]] = {CPU_PROVIDER: {}}
        self._fallback_providers = [CPU_PROVIDER]
        self._enable_fallback = int(kwargs.get("enable_fallback", 1)) == 1

        model = self._runner._model
        self._inputs_meta = describe(model.inputs, model.inputs)
        self._outputs_meta = describe(model.outputs, model.inputs)
        self._model_meta = ModelMetadata(model.handle)

    @cached_property
    def _overridable_initializers(self) -> list[NodeArg]:
        defaults = self._runner._model.defaults
        return describe(defaults, defaults)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_background": None}

    @property
    def _sess(self) -> Self:
        """Programs call `_sess.run` to skip ONNX Runtime's checks in Python."""
        return self

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """The named outputs, or all of them. The feed has arrays, lists, dicts or OrtValues."""
        try:
            return self._runner.run(output_names, input_feed, run_options)
        except runnel.RunnelError as error:
            failure = _errors.run_error(error)

        # Checking only after a failure keeps a call cheap.
        self._check_call(output_names, input_feed)
        feed = self._without_unknown_nones(input_feed)
        if len(feed) < len(input_feed):
            return self.run(output_names, feed, run_options)
        raise failure

    def _check_call(self, output_names: Sequence[str] | None, feed: Mapping[str, Any]) -> None:
        inputs, names = self._runner._model.inputs, list(feed.keys())
        missing = [
            name
            for name, value_type in zip(inputs.names, inputs.types, strict=True)
            if name not in feed and value_type.dtype != OPTIONAL
        ]
        if missing:
            raise ValueError(f"Required inputs ({missing}) are missing from input feed ({names}).")
        if isinstance(output_names, str):
            raise TypeError(f'give the outputs as a list, such as ["{output_names}"]')

    def _without_unknown_nones(self, feed: Mapping[str, Any]) -> dict[str, Any]:
        """ONNX Runtime passes over a None, even for a name that the model lacks."""
        known = self._runner._model.inputs
        return {name: value for name, value in feed.items() if value is not None or name in known}

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        names = output_names or self._runner._model.outputs.names
        feed = {name: value._as_python() for name, value in input_dict_ort_values.items()}
        results = InferenceSession.run(self, names, feed, run_options)
        return list(map(self._runner.wrap_output, names, results))

    def run_with_ortvaluevector(
        self,
        run_options: RunOptions | None,
        feed_names: Sequence[str],
        feeds: OrtValueVector,
        fetch_names: Sequence[str],
        fetches: OrtValueVector,
        fetch_devices: object,
    ) -> None:
        binding = self.io_binding()
        for name, value in zip(feed_names, feeds, strict=True):
            binding.bind_ortvalue_input(name, value)
        for name in fetch_names:
            binding.bind_output(name)
        for name, value in zip(fetch_names, fetches, strict=False):
            binding.bind_ortvalue_output(name, value)

        self.run_with_iobinding(binding, run_options)
        fetches[:] = binding.get_outputs()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if iobinding._runner is not self._runner:
            raise ValueError("the IOBinding belongs to another session")
        iobinding._run(run_options)

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callback,
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Returns at once. Another thread then calls `callback(outputs, user_data, error)`, in
        which the error is "" unless the run failed."""
        self._check_call(output_names, input_feed)
        names, feed = list(output_names or ()), dict(input_feed)

        def run_and_call_back() -> None:
            try:
                outputs, message = InferenceSession.run(self, names, feed, run_options), ""
            except Exception as error:
                outputs, message = [], str(error)

            try:
                callback(outputs, user_data, message)
            except Exception:
                traceback.print_exc()

        self._background_threads().submit(run_and_call_back)

    def _background_threads(self) -> ThreadPoolExecutor:
        if self._background is None or self._background[0] != os.getpid():
            count = self._runner._options.intra_op_num_threads or os.cpu_count()
            self._background = os.getpid(), ThreadPoolExecutor(count, "runnel")
        return self._background[1]

    def end_profiling(self) -> str:
        """Writes the profile and gives its file's name, or "" if none is being made."""
        return self._runner.end_profiling()

    def get_profiling_start_time_ns(self) -> int:
        return self._runner.profiling_start_ns()

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs_meta

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs_meta

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._overridable_initializers

    def get_modelmeta(self) -> ModelMetadata:
        return self._model_meta

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return self._provider_options

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """The session stays on the CPU, with a warning if another provider is asked for."""
        warn_of_missing_providers(providers)

    def disable_fallback(self) -> None:
        self._enable_fallback = False

    def enable_fallback(self) -> None:
        self._enable_fallback = True

    def get_input_memory_infos(self) -> list[OrtMemoryInfo]:
        return [cpu_memory() for _ in self._inputs_meta]

    def get_output_memory_infos(self) -> list[OrtMemoryInfo]:
        return [cpu_memory() for _ in self._outputs_meta]

    def get_input_epdevices(self) -> list[OrtEpDevice]:
        return [OrtEpDevice() for _ in self._inputs_meta]

    def get_tuning_results(self) -> list[Any]:
        return []

    create_ortvalue_from_shape_and_type = staticmethod(OrtValue.ortvalue_from_shape_and_type)
    get_provider_graph_assignment_info = _errors.refusing("assignment of nodes to providers")

    # These concern other providers.
    release_captured_graph = has_no_effect
    set_ep_dynamic_options = has_no_effect
    set_tuning_results = has_no_effect

"""The options of a session and of a run."""

from __future__ import annotations

import copy
import enum
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import runnel
from runnel.ort import _environment
from runnel.ort._devices import OrtEpDevice, OrtExecutionProviderDevicePolicy
from runnel.ort._errors import refusing
from runnel.ort._values import OrtValue


class ExecutionOrder(enum.IntEnum):
    """Runnel orders the nodes in the same way for each."""

    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


_SETTING_TYPES: dict[str, Any] = {
    "intra_op_num_threads": SupportsIndex,
    "inter_op_num_threads": SupportsIndex,
    "log_severity_level": SupportsIndex,
    "log_verbosity_level": SupportsIndex,
    "graph_optimization_level": runnel.GraphOptimizationLevel,
    "execution_mode": runnel.ExecutionMode,
    "execution_order": ExecutionOrder,
    "logid": str,
    "profile_file_prefix": str | os.PathLike,
    "optimized_model_filepath": str | os.PathLike,
}


def _add_entry(entries: dict[str, str], key: str, value: str) -> None:
    if not isinstance(key, str) or not isinstance(value, str):
        raise TypeError(f"an entry's key and value are strings, and not {key!r} and {value!r}")
    if not key:
        raise RuntimeError("an entry's key cannot be empty")
    entries[key] = value


def _find_entry(entries: dict[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f'the options have no entry "{key}"')
    return entries[key]


@dataclass(slots=True, kw_only=True, eq=False)
class SessionOptions(runnel.SessionOptions):
    """ONNX Runtime's options, as well as Runnel's own."""

    profile_file_prefix: str = "onnxruntime_profile_"
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    use_per_session_threads: bool = True

    _sizes: dict[str, int] = field(default_factory=dict, init=False, repr=False)
    _weights: dict[str, OrtValue] = field(default_factory=dict, init=False, repr=False)
    _data_files: dict[str, tuple[Any, int]] = field(default_factory=dict, init=False, repr=False)
    _providers: list[str] = field(default_factory=list, init=False, repr=False)
    _cancels_load: bool = field(default=False, init=False, repr=False)

    def __setattr__(self, name: str, value: object) -> None:
        if not isinstance(value, _SETTING_TYPES.get(name, object)):
            raise TypeError(f"{name} cannot be {value!r}")
        object.__setattr__(self, name, value)

    def _copy(self) -> SessionOptions:
        """It shares the weights and the files."""
        shared = [*self._weights.values(), *self._data_files.values()]
        return copy.deepcopy(self, {id(item): item for item in shared})

    def _resolve(self) -> SessionOptions:
        """A copy in which Runnel's own settings say what the others ask for."""
        options = self._copy()
        options.intra_op_num_threads = _environment.thread_count(self.intra_op_num_threads)
        if not self.use_per_session_threads:
            options.intra_op_num_threads, options.thread_pool = 0, _environment.shared_pool()
        if self.seed is None:
            options.seed = _environment.settings.seed
        return options

    def add_session_config_entry(self, key: str, value: str) -> None:
        _add_entry(self._entries, key, value)

    def get_session_config_entry(self, key: str) -> str:
        return _find_entry(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Fixes the size of the input axes called `name`, if the model has any."""
        self._sizes[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        """The axes stay free, and so take this size among others."""

    def add_initializer(self, name: str, value: OrtValue) -> None:
        """Replaces the weight called `name`, if the model has one."""
        if not isinstance(value, OrtValue):
            raise TypeError(f"a weight must be an OrtValue, not {type(value).__name__}")
        self._weights[name] = value

    def add_external_initializers(self, names: Sequence[str], values: Sequence[OrtValue]) -> None:
        for name, value in zip(names, values, strict=True):
            self.add_initializer(name, value)

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        self._data_files.update(zip(names, zip(buffers, lengths, strict=True), strict=True))

    def add_provider(self, name: str, options: Mapping[str, str]) -> None:
        self._providers.append(name)

    def add_provider_for_devices(
        self, devices: Sequence[OrtEpDevice], options: Mapping[str, str]
    ) -> None:
        self._providers += [device.ep_name for device in devices]

    def set_provider_selection_policy(self, policy: OrtExecutionProviderDevicePolicy) -> None:
        """Every policy has only the CPU to choose."""
        self._providers += runnel.get_available_providers()

    def set_provider_selection_policy_delegate(self, delegate: Callable[..., Any]) -> None:
        self.set_provider_selection_policy(OrtExecutionProviderDevicePolicy.DEFAULT)

    def has_providers(self) -> bool:
        return bool(self._providers)

    def set_load_cancellation_flag(self, value: bool) -> None:
        """A load looks at this when it begins and when it ends."""
        self._cancels_load = value

    register_custom_ops_library = refusing("libraries of custom operators")
    set_ep_context_data_read_func = refusing("compiler for providers")
    clear_ep_context_data_read_func = _environment.has_no_effect


class RunOptions(runnel.RunOptions):
    """Only `terminate` has an effect."""

    only_execute_path_to_fetches = False

    def __init__(self) -> None:
        super().__init__()
        self._entries: dict[str, str] = {}

    def add_run_config_entry(self, key: str, value: str) -> None:
        _add_entry(self._entries, key, value)

    def get_run_config_entry(self, key: str) -> str:
        return _find_entry(self._entries, key)

    add_active_adapter = refusing("LoRA adapters")

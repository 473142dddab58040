"""The names at the top of `onnxruntime`, which its `capi` modules have too."""

from runnel import ExecutionMode, GraphOptimizationLevel, get_available_providers, get_device
from runnel.ort._binding import IOBinding
from runnel.ort._description import ModelMetadata, NodeArg
from runnel.ort._devices import (
    OrtAllocatorType,
    OrtArenaCfg,
    OrtDevice,
    OrtDeviceMemoryType,
    OrtDeviceVendorId,
    OrtEpDevice,
    OrtExecutionProviderDevicePolicy,
    OrtHardwareDevice,
    OrtHardwareDeviceType,
    OrtMemoryInfo,
    OrtMemoryInfoDeviceType,
    OrtMemType,
    get_all_providers,
    get_ep_devices,
)
from runnel.ort._environment import (
    get_build_info,
    get_version_string,
    has_collective_ops,
    has_no_effect,
    print_debug_info,
    set_default_logger_severity,
    set_global_thread_pool_sizes,
    set_seed,
)
from runnel.ort._options import ExecutionOrder, RunOptions, SessionOptions
from runnel.ort._session import InferenceSession
from runnel.ort._unserved import (
    AdapterFormat,
    LoraAdapter,
    ModelCompiler,
    ModelPackage,
    ModelPackageComponentContext,
    ModelPackageContext,
    ModelPackageOptions,
    ModelPackageWriteMode,
    OrtCompileApiFlags,
    OrtEpAssignedNode,
    OrtEpAssignedSubgraph,
    OrtEpContextData,
    OrtEpContextDataBuffer,
    OrtExternalInitializerInfo,
    OrtSparseFormat,
    OrtSyncStream,
    SessionIOBinding,
    SparseTensor,
    register_execution_provider_library,
    unregister_execution_provider_library,
)
from runnel.ort._values import OrtValue, copy_tensors

create_and_register_allocator = has_no_effect
create_and_register_allocator_v2 = has_no_effect
disable_telemetry_events = has_no_effect
enable_telemetry_events = has_no_effect
preload_dlls = has_no_effect
set_default_logger_callback = has_no_effect
set_default_logger_verbosity = has_no_effect

__all__ = [
    "AdapterFormat",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "LoraAdapter",
    "ModelCompiler",
    "ModelMetadata",
    "ModelPackage",
    "ModelPackageComponentContext",
    "ModelPackageContext",
    "ModelPackageOptions",
    "ModelPackageWriteMode",
    "NodeArg",
    "OrtAllocatorType",
    "OrtArenaCfg",
    "OrtCompileApiFlags",
    "OrtDevice",
    "OrtDeviceMemoryType",
    "OrtDeviceVendorId",
    "OrtEpAssignedNode",
    "OrtEpAssignedSubgraph",
    "OrtEpContextData",
    "OrtEpContextDataBuffer",
    "OrtEpDevice",
    "OrtExecutionProviderDevicePolicy",
    "OrtExternalInitializerInfo",
    "OrtHardwareDevice",
    "OrtHardwareDeviceType",
    "OrtMemType",
    "OrtMemoryInfo",
    "OrtMemoryInfoDeviceType",
    "OrtSparseFormat",
    "OrtSyncStream",
    "OrtValue",
    "RunOptions",
    "SessionIOBinding",
    "SessionOptions",
    "SparseTensor",
    "copy_tensors",
    "create_and_register_allocator",
    "create_and_register_allocator_v2",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_ep_devices",
    "get_version_string",
    "has_collective_ops",
    "preload_dlls",
    "print_debug_info",
    "register_execution_provider_library",
    "set_default_logger_callback",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_global_thread_pool_sizes",
    "set_seed",
    "unregister_execution_provider_library",
]

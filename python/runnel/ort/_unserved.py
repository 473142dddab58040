"""Names that programs import or use as types, for features that Runnel does not have."""

import enum
from collections.abc import Callable
from typing import Any, NoReturn

from runnel.ort._errors import refusing, unserved


class _Unserved(type):
    """A class that refuses to be called, as do its class methods."""

    _feature: str

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise unserved(cls._feature)

    def __getattr__(cls, name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(name)
        return refusing(cls._feature)


def _unserved_class(name: str, feature: str) -> Any:
    return _Unserved(name, (), {"_feature": f"{feature} ({name})"})


AdapterFormat = _unserved_class("AdapterFormat", "LoRA adapters")
LoraAdapter = _unserved_class("LoraAdapter", "LoRA adapters")
ModelCompiler = _unserved_class("ModelCompiler", "compiler for providers")
ModelPackage = _unserved_class("ModelPackage", "model packages")
ModelPackageComponentContext = _unserved_class("ModelPackageComponentContext", "model packages")
ModelPackageContext = _unserved_class("ModelPackageContext", "model packages")
ModelPackageOptions = _unserved_class("ModelPackageOptions", "model packages")
OrtEpAssignedNode = _unserved_class("OrtEpAssignedNode", "other providers")
OrtEpAssignedSubgraph = _unserved_class("OrtEpAssignedSubgraph", "other providers")
OrtEpContextData = _unserved_class("OrtEpContextData", "compiler for providers")
OrtEpContextDataBuffer = _unserved_class("OrtEpContextDataBuffer", "compiler for providers")
OrtExternalInitializerInfo = _unserved_class("OrtExternalInitializerInfo", "compiler for providers")
OrtSyncStream = _unserved_class("OrtSyncStream", "device streams")
SessionIOBinding = _unserved_class("SessionIOBinding", "binding other than session.io_binding()")
SparseTensor = _unserved_class("SparseTensor", "sparse values")

register_execution_provider_library = refusing("libraries of providers")
unregister_execution_provider_library = refusing("libraries of providers")


class ModelPackageWriteMode(enum.IntEnum):
    PRESERVE = 0
    DENSE = 1


class OrtCompileApiFlags(enum.IntEnum):
    NONE = 0
    ERROR_IF_NO_NODES_COMPILED = 1
    ERROR_IF_OUTPUT_FILE_EXISTS = 2


class OrtSparseFormat(enum.IntEnum):
    ORT_SPARSE_UNDEFINED = 0
    ORT_SPARSE_COO = 1
    ORT_SPARSE_CSRC = 2
    ORT_SPARSE_BLOCK_SPARSE = 4

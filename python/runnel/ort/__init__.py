"""ONNX Runtime's Python interface, on Runnel.

After `runnel.replace_onnxruntime()`, this folder is also imported as `onnxruntime`. So its public
modules only gather names, from private ones that they import by the names that those have here.
"""

from runnel.ort._names import *  # noqa: F403

from . import capi as capi
from .capi.build_and_package_info import __version__ as __version__
from .capi.build_and_package_info import package_name as package_name

version = __version__
cuda_version = ""

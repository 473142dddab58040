"""Making `onnxruntime` mean `runnel.ort`, in this process and in those that it starts."""

import os
import sys
import warnings


def replace_onnxruntime() -> None:
    """Later imports of `onnxruntime` and its submodules get Runnel, as does its metadata.

    So do Python processes that this one starts, by way of an entry in PYTHONPATH.
    """
    from runnel._stand_in import runnel_finder

    if runnel_finder.install() and "onnxruntime" in sys.modules:
        message = "onnxruntime has been imported already, and the modules that did so keep it"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        for name in [name for name in sys.modules if name.partition(".")[0] == "onnxruntime"]:
            del sys.modules[name]

    folder = os.path.dirname(os.path.abspath(__file__))
    path = os.environ.get("PYTHONPATH")
    if not path:
        os.environ["PYTHONPATH"] = folder
    elif folder not in path.split(os.pathsep):
        os.environ["PYTHONPATH"] = folder + os.pathsep + path

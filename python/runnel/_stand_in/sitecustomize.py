"""Python runs this as it starts, in the children of a process that has replaced ONNX Runtime."""

import importlib.machinery
import importlib.util
import os
import sys

import runnel_finder


def _run_hidden_twin() -> None:
    """The system or the user may have a module of this name too."""
    here = os.path.dirname(os.path.abspath(__file__))
    elsewhere = [folder for folder in sys.path if os.path.abspath(folder) != here]

    spec = importlib.machinery.PathFinder.find_spec(__name__, elsewhere)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[__name__])


runnel_finder.install()
_run_hidden_twin()

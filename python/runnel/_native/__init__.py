"""The extension modules, which python/extension/ implements.

Each loads its C library, so import all but `engine` only when they are needed.
"""

import os

if _build := os.environ.get("RUNNEL_LIBRARY_DIR"):
    __path__ = [os.path.abspath(os.path.join(_build, "python"))]

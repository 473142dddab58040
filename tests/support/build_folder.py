"""The checkout, and the build that the tests run."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUNNEL_BUILD", ROOT / "build")).resolve()

_cache = BUILD / "CMakeCache.txt"
_found = re.search(r"RUNNEL_SANITIZE:\w+=(.+)", _cache.read_text()) if _cache.exists() else None
SANITIZERS = _found[1] if _found else ""
IS_SANITIZED = bool(SANITIZERS)

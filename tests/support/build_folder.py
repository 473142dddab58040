"""The checkout, and the build that the tests run."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUNNEL_BUILD", ROOT / "build")).resolve()

_cache = BUILD / "CMakeCache.txt"
IS_SANITIZED = _cache.exists() and bool(re.search(r"RUNNEL_SANITIZE:\w+=.", _cache.read_text()))

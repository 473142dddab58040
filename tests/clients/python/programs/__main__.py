"""python -m programs NAME FILES RESULT"""

import pickle
import sys
from pathlib import Path

from programs import PROGRAMS

if __name__ == "__main__":
    name, files, path = sys.argv[1:]
    result = PROGRAMS[name](Path(files))
    build = sys.modules["onnxruntime"].get_build_info()
    Path(path).write_bytes(pickle.dumps((build, result)))

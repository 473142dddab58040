"""Times Runnel against its peers on real models. Run it through `./dev bench`."""

import os

# ONNX Runtime reads this as it is imported, here and in the processes that the benchmark starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

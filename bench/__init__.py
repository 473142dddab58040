"""Times Runnel against its peers on real models. Run it through `./dev bench`."""

import os

# The peers read these as they are imported, here and in the processes that the benchmark starts.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

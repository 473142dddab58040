"""The main job, for an installed package. It runs beside vad/ and samples.npy."""

import importlib.metadata
import json
import pathlib
import sys

import numpy as np

import runnel

assert pathlib.Path(runnel.__file__).with_name("py.typed").exists()
assert runnel.__version__ == importlib.metadata.version("runnel")

maps = pathlib.Path("/proc/self/maps").read_text()
libraries = [line for line in maps.splitlines() if "librunnel" in line]
assert libraries and all(sys.prefix in line for line in libraries)

samples = np.load("samples.npy")
(whole,) = runnel.InferenceSession("vad/vad.onnx").run(None, {"audio": samples[None]})
stream = runnel.Stream("vad/vad.yaml")
streamed = np.concatenate(stream.push(samples) + stream.flush(), axis=1)
assert len(runnel.InferenceSession("vad/vad.yaml").predict(samples, sample_rate=16000)) == 3
print(json.dumps([whole.tolist(), streamed.tolist()]))

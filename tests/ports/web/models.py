"""Writes the small models that the package's tests load, and the detector's reference results.

Usage: python -m tests.ports.web.models FOLDER
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper, parser

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))

import detector

TYPES = "float double int8 uint8 int16 uint16 int32 uint32 int64 uint64 bool float16 string"

GRAPHS = {
    "pair": """(float[n, 2] x, float[1] offset) => (float[n, 2] sum, float[n, 2] product)
        <float[1] offset = {10}> { sum = Add(x, offset) product = Mul(x, offset) }""",
    "nibbles": """(int4[n] x) => (float[n] wide, int4[n] negated) {
        wide = Cast<to = 1>(x) minus = Neg(wide) negated = Cast<to = 22>(minus) }""",
    "sequence": """(float[n] x) => (seq(float[n]) items, float[n] y) {
        items = SequenceConstruct(x) y = Neg(x) }""",
    "gain": "(float[time, 2] x, float[1] gain) => (float[time, 2] y) { y = Mul(x, gain) }",
    "mix": "(float[time] a, float[time] b) => (float[time] y) { y = Sub(a, b) }",
    "counter": """(float[1] x, float[1] total) => (float[1] y, float[1] next) {
        next = Add(total, x) y = Identity(next) }""",
    "repeat": """(float[1, 1, n] x) => (float[1, 1, m] y) <float[1, 1, 2] w = {1, -1}> {
        y = ConvTranspose<strides = [2]>(x, w) }""",
    "centre": "(float[time] x) => (float[time] y) { mean = ReduceMean(x) y = Sub(x, mean) }",
    "endless": """(float x, int64 turns) => (float y) {
        y = Loop(turns, "", x) <body = turn (int64 i, bool go, float a) => (bool on, float b) {
            on = Identity(go) b = Cos(a) }> }""",
    **{
        f"same-{name}": f"({name}[n] x) => ({name}[n] y) {{ y = Identity(x) }}"
        for name in TYPES.split()
    },
}


def parse(graph):
    return parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> test {graph}')


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, graph in GRAPHS.items():
        onnx.save(parse(graph), folder / f"{name}.onnx")

    outside = parse("(float[4] x) => (float[4] y) { y = Add(x, w) }")
    outside.graph.initializer.append(numpy_helper.from_array(np.float32([1, 2, 3, 4]), "w"))
    (folder / "weights.bin").unlink(missing_ok=True)
    options = {"save_as_external_data": True, "location": "weights.bin", "size_threshold": 0}
    onnx.save(outside, folder / "outside.onnx", **options)

    shutil.copy(detector.MODEL, folder)
    samples = detector.clip_samples()
    samples.tofile(folder / "clip.f32")
    detector.reference_speech(samples).tofile(folder / "speech.f32")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

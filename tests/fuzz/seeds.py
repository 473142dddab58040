"""Gathers the fuzzers' first inputs from the files that the project's own tests write."""

import hashlib
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
FIXTURE_TESTS = [
    "tests/ops",
    "tests/compiler",
    "tests/runtime",
    "tests/loaders",
    "tests/cli",
    "tests/python/chat",
    "tests/python/tokenizer",
]
TARGET_BY_SUFFIX = {
    ".pb": "loader",
    ".npy": "npy",
    ".yaml": "card",
    ".jinja": "template",
    ".csv": "table",
    ".jsonl": "table",
    ".cmvn": "statistics",
    ".txt": "vision",
    **dict.fromkeys([".png", ".jpg", ".webp", ".bmp", ".tif", ".tiff", ".gif"], "picture"),
    **dict.fromkeys([".mp4", ".mkv", ".webm", ".avi", ".ts"], "picture"),
}
# In the order of folder_target.c.
FOLDER_FILES = [
    "config.json",
    "generation_config.json",
    "genai_config.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
]
LARGEST_SEED = 16 * 1024
MOST_NUMBERS = 24


def add_feeds(model, data_set):
    """Writes a data set's sizes and first elements into the metadata, as feeds.h reads them."""
    entries = {}
    for index, port in enumerate(model.graph.input):
        path = data_set / f"input_{index}.pb"
        if not (path.exists() and port.type.HasField("tensor_type")):
            continue

        array = numpy_helper.to_array(onnx.load_tensor(path))
        if array.dtype.kind in "biuf":
            entries[port.name] = " ".join(str(x + 0) for x in array.flat[:MOST_NUMBERS].tolist())
        for axis, size in zip(port.type.tensor_type.shape.dim, array.shape, strict=False):
            if axis.dim_param:
                entries[axis.dim_param] = str(size)

    for key, value in entries.items():
        model.metadata_props.add(key=key, value=value)


def model_seeds(path):
    yield "loader", path.read_bytes()

    # Some fixtures are broken on purpose.
    try:
        model = onnx.load(path, load_external_data=False)
        add_feeds(model, path.parent / "test_data_set_0")
    except (DecodeError, TypeError, ValueError):
        return
    yield "graph", model.SerializeToString()
    yield "stream", model.SerializeToString()


def seeds_of(path):
    if path.suffix == ".onnx":
        yield from model_seeds(path)
    elif path.name in FOLDER_FILES:
        files = [path.with_name(name) for name in FOLDER_FILES]
        yield "folder", b"\0".join(file.read_bytes() if file.is_file() else b"" for file in files)
    elif path.name == "tokenizer.json":
        yield "tokenizer", path.read_bytes()
    elif path.name in ("vocab.json", "tokens.txt"):
        yield "vocabulary", path.read_bytes()
    elif target := TARGET_BY_SUFFIX.get(path.suffix):
        yield target, path.read_bytes()


def gather(folder):
    """Fills folder/TARGET/seeds for each target."""
    with tempfile.TemporaryDirectory() as fixtures:
        options = ["-q", "--numprocesses", "auto", "--basetemp", fixtures]
        command = [sys.executable, "-m", "pytest", *options, *FIXTURE_TESTS]
        subprocess.run(command, cwd=ROOT, check=False)

        for path in [*Path(fixtures).rglob("*"), *(ROOT / "models").rglob("*.yaml")]:
            if path.is_file() and path.stat().st_size <= LARGEST_SEED:
                for target, seed in seeds_of(path):
                    seeds = folder / target / "seeds"
                    seeds.mkdir(parents=True, exist_ok=True)
                    (seeds / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

"""onnxruntime-genai writes the same tokens on Runnel's library as on ONNX Runtime's."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from onnxruntime_library import OURS, real_library

from models.zoo.catalog import find_entry
from models.zoo.recipes import genai

EVERY_WAY = ["batch", "unshared", "beams", "rewound"]

# The last four have a sliding cache, convolutions, experts and recurrence.
MODELS = {
    "tiny-llama": EVERY_WAY,
    "tiny-phi3": EVERY_WAY,
    "tiny-gemma3": ["batch"],
    "tiny-lfm2": [],
    "tiny-gpt-oss": [],
    "tiny-qwen3.5": [],
}


def generate(folder, ways, library):
    """The package opens whichever library lies in `onnxruntime/capi/`."""
    site = folder / library.parent.name
    (site / "onnxruntime/capi").mkdir(parents=True)
    (site / "onnxruntime/__init__.py").touch()
    (site / "onnxruntime/capi/libonnxruntime.so").symlink_to(library)

    script, results = Path(__file__).with_name("generate.py"), site / "results.npz"
    command = [sys.executable, script, folder / "built", results, *ways]
    mapped = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert mapped.split() == [str(library.resolve())]
    return dict(np.load(results))


def compare(folder, ways, tolerance):
    ours, expected = (generate(folder, ways, library) for library in (OURS, real_library()))
    assert np.ptp(expected["greedy logits"], axis=0).max() > 100 * tolerance
    assert ours.keys() == expected.keys()
    for key in expected:
        allowed = tolerance if key.endswith("logits") else 0
        np.testing.assert_allclose(ours[key], expected[key], rtol=0, atol=allowed, err_msg=key)


@pytest.mark.parametrize(("name", "ways"), MODELS.items(), ids=MODELS)
def test_each_family_gives_the_same_tokens_and_logits(name, ways, tmp_path):
    entry = find_entry(name)
    options = entry.options
    genai.save_checkpoint(tmp_path / "checkpoint", options["family"], options.get("config", {}))
    genai.build(tmp_path / "checkpoint", tmp_path / "built", options["precision"])
    compare(tmp_path, ways, entry.tolerance)


def test_a_trained_model_does_too(tmp_path):
    entry = find_entry("smollm2")
    genai.build(Path(snapshot_download(entry.source)), tmp_path / "built", "fp32")
    compare(tmp_path, ["rewound"], entry.tolerance)

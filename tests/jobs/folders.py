"""Real models as Hugging Face folders, exported once and kept in the cache."""

import os
import subprocess
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

from models.zoo.case import cache_folder, drafting

OTHER_WEIGHTS = ["*.bin", "*.h5", "*.msgpack", "*.ot", "*.tflite", "*.mlmodel", "openvino/*"]


def downloaded(repository, *, with_onnx=False):
    """A snapshot, whose files are links into the hub's cache."""
    left_out = OTHER_WEIGHTS if with_onnx else [*OTHER_WEIGHTS, "*.onnx"]
    return Path(snapshot_download(repository, ignore_patterns=left_out))


def exported(repository, task, *options):
    """What `optimum-cli export onnx` writes, given `options`."""
    name = "-".join([repository.partition("/")[2], task, *(word.strip("-") for word in options)])
    folder = cache_folder("jobs") / name

    if not folder.exists():
        command = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "onnx"]
        with drafting(folder) as draft:
            words = ["--task", task, *options, "--model", downloaded(repository), draft]
            subprocess.run([*command, *words], check=True)
    return folder


def built_for_genai(repository):
    """What the model builder of onnxruntime-genai writes for a CPU, in float32."""
    folder = cache_folder("jobs") / f"{repository.partition('/')[2]}-genai"

    if not folder.exists():
        python = os.environ.get("GENAI_PYTHON", sys.executable)
        command = [python, "-m", "onnxruntime_genai.models.builder", "-e=cpu", "-p=fp32"]
        with drafting(folder) as draft:
            words = ["-i", downloaded(repository), "-o", draft, "-c", draft.parent / "cache"]
            subprocess.run([*command, *words, "--extra_options", "hf_token=false"], check=True)
    return folder

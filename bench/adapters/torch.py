"""PyTorch in float32, on CUDA if it has that, with the network that a model of the zoo came from.

As in Runnel, a run takes its inputs from the host's memory, and leaves its output there.
"""

from collections.abc import Callable
from typing import Any

import timm
import torch
from transformers import AutoModel, AutoModelForImageClassification

from bench.adapters import OpenModel, Request
from models.zoo.catalog import Entry, find_entry
from models.zoo.recipes.seeded import seeded_network
from models.zoo.recipes.vision import seeded_classifier

NETWORKS: dict[str, Callable[[Entry], Any]] = {
    "resnet50": lambda entry: timm.create_model(f"hf_hub:{entry.source}", pretrained=True),
    "mobilenetv2": lambda entry: seeded_classifier(**entry.options),
    "vit-b16": lambda entry: AutoModelForImageClassification.from_pretrained(entry.source),
    "minilm": lambda _: AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"),
    "whisper-tiny-encoder": lambda entry: AutoModel.from_pretrained(entry.source).get_encoder(),
    "yolo": lambda entry: seeded_network(**entry.options)[0],
}

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def describe_device() -> str:
    return torch.cuda.get_device_name() if DEVICE == "cuda" else "the CPU"


def build_network(name: str) -> Any:
    return NETWORKS[name](find_entry(name)).eval()


def open_model(request: Request) -> OpenModel:
    torch.set_num_threads(request.threads)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False

    network = build_network(request.model.parent.name).to(DEVICE)
    inputs = {name: torch.tensor(array) for name, array in request.inputs.items()}

    def run() -> Any:
        moved = {name: tensor.to(DEVICE) for name, tensor in inputs.items()}
        result = network(*moved.values()) if len(moved) == 1 else network(**moved)
        return (result if torch.is_tensor(result) else result[0]).cpu()

    return OpenModel(run, lambda: [run().numpy()])

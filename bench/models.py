"""Fetches or exports each model, and makes real inputs for it.

PyTorch and its companions take seconds to import, so only the functions that need them do.
"""

import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from bench.cases import ATOL, RTOL, Arrays, open_reference

SENTENCES = [
    "A small stream ran down the hill and joined the river below the old mill.",
    "Where is the nearest station?",
    "The committee postponed its decision until the engineers had inspected the bridge again.",
    "Rain is expected tomorrow.",
]
TOKEN_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
OPSET = 18


def download_text_encoder(repository: str, path: Path) -> list[Arrays]:
    """A model that its publisher exported, unchanged."""
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download(repository, "onnx/model.onnx"), path)
    return _tokenize(repository)


def export_text_encoder(repository: str, path: Path, *, dynamo: bool) -> list[Arrays]:
    """A BERT-like encoder with symbolic batch and sequence, by either of PyTorch's exporters."""
    import torch
    from transformers import AutoModel

    class HiddenStates(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder = AutoModel.from_pretrained(repository)

        def forward(self, input_ids: Any, attention_mask: Any, token_type_ids: Any) -> Any:
            return self.encoder(
                input_ids=input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids
            ).last_hidden_state

    data_sets = _tokenize(repository)
    axes = {name: {0: "batch", 1: "sequence"} for name in TOKEN_INPUTS}
    settings = {"dynamic_shapes" if dynamo else "dynamic_axes": axes, "dynamo": dynamo}
    _export(HiddenStates(), data_sets, path, output_names=["last_hidden_state"], **settings)
    return data_sets


def export_classifier(repository: str, path: Path) -> list[Arrays]:
    """One of timm's image classifiers, with a photograph of a cat prepared as it expects."""
    import timm
    from PIL import Image
    from skimage.data import chelsea

    model = timm.create_model(f"hf_hub:{repository}", pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    data_sets = [{"image": transform(Image.fromarray(chelsea())).unsqueeze(0).numpy()}]

    _export(model, data_sets, path, output_names=["logits"], dynamo=True)
    return data_sets


def _tokenize(repository: str) -> list[Arrays]:
    """Three sets of inputs: 16 tokens, 128 tokens, and a padded batch."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(repository)
    passage = " ".join(SENTENCES * 4)
    batches = [
        tokenizer([passage], truncation=True, max_length=16, return_token_type_ids=True),
        tokenizer([passage], truncation=True, max_length=128, return_token_type_ids=True),
        tokenizer(SENTENCES, padding=True, return_token_type_ids=True),
    ]
    return [{name: np.array(batch[name], np.int64) for name in TOKEN_INPUTS} for batch in batches]


def _export(model: Any, data_sets: list[Arrays], path: Path, **settings: Any) -> None:
    """Traces the last data set, then checks them all: exporters have written wrong models."""
    import torch

    model.eval()
    arguments = [tuple(map(torch.from_numpy, inputs.values())) for inputs in data_sets]
    with redirect_stdout(sys.stderr):
        names = list(data_sets[-1])
        torch.onnx.export(
            model, arguments[-1], path, input_names=names, opset_version=OPSET, **settings
        )

    reference = open_reference(path)
    for inputs, tensors in zip(data_sets, arguments, strict=True):
        with torch.no_grad():
            expected = model(*tensors).numpy()
        np.testing.assert_allclose(reference.run(None, inputs)[0], expected, rtol=RTOL, atol=ATOL)

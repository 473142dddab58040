"""Tiny random language models, as the model builder of onnxruntime-genai writes them for CPUs."""

import importlib
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
import transformers

from models.zoo.catalog import Entry
from models.zoo.generation import Decoder
from models.zoo.reference import Arrays, Reference

VOCABULARY = 256
PROMPT_LENGTH = 24
DECODED_TOKENS = 20

SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 256,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}


def decoder(
    entry: Entry,
    path: Path,
    family: str,
    precision: str,
    config: dict[str, Any] | None = None,
    flags: list[str] | None = None,
) -> list[Arrays]:
    """The data sets are a prompt and the tokens after it, each with the reference's cache.

    `family` is a `model_type` of transformers, `config` changes its sizes, and `flags` are the
    builder's extra options.
    """
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint, built = Path(scratch) / "checkpoint", Path(scratch) / "built"
        save_checkpoint(checkpoint, family, config or {})
        build(checkpoint, built, precision, flags or [])
        for file in [*built.glob("model.onnx*"), built / "genai_config.json"]:
            shutil.move(file, path.parent)

    prompt = np.random.default_rng(0).integers(3, VOCABULARY, (1, PROMPT_LENGTH))
    steps = Decoder(path).steps(Reference(path).run, prompt, DECODED_TOKENS)
    return [inputs for inputs, _ in steps]


def save_checkpoint(folder: Path, family: str, changes: dict[str, Any]) -> None:
    settings = {**SIZES, **changes}
    if vision := settings.pop("vision_config", None):
        config = transformers.AutoConfig.for_model(
            family, text_config=settings, vision_config=vision
        )
        maker: Any = transformers.AutoModelForImageTextToText
    else:
        config = transformers.AutoConfig.for_model(family, **settings)
        maker = transformers.AutoModelForCausalLM

    torch.manual_seed(0)
    model = maker.from_config(config)

    # As they are initialized, biases and norms do nothing, and every token attends to all alike.
    with torch.no_grad():
        for weights in model.parameters():
            weights += 0.06 * torch.randn_like(weights)
    model.save_pretrained(folder)

    words = tokenizers.models.WordLevel({f"w{i}": i for i in range(VOCABULARY)}, "w0")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer(words))
    tokenizer.save_pretrained(folder)


def build(checkpoint: Path, target: Path, precision: str, flags: list[str]) -> None:
    arguments = (None, str(checkpoint), str(target), precision, "cpu", str(target / "cache"))
    options = _builder().parse_extra_options(*arguments, ["hf_token=false", *flags])
    _builder().create_model(*arguments, **options)


@cache
def _builder() -> Any:
    return importlib.import_module("onnxruntime_genai.models.builder")

"""Tiny random language models, as the model builder of onnxruntime-genai writes them for CPUs."""

import copy
import importlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import tokenizers
import torch
import transformers

from models.zoo.catalog import Entry
from models.zoo.decoding import DECODED_TOKENS, next_states
from models.zoo.reference import Array, Arrays, Reference

VOCABULARY = 256
PROMPT_LENGTH = 24
COORDINATES = 3

# Among this many tokens, the reference's noise is sure to flip some of its roundings to bytes.
BATCH, LONG_PROMPT = 8, 200

Shapes = dict[str, list[int | str]]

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
) -> list[Arrays]:
    """The data sets are a prompt, each token after it, and then a batch of long prompts.

    `family` is a `model_type` of transformers, and `config` adds to SIZES or changes them.
    """
    with tempfile.TemporaryDirectory() as scratch:
        checkpoint, built = Path(scratch) / "checkpoint", Path(scratch) / "built"
        save_checkpoint(checkpoint, family, config or {})
        build(checkpoint, built, precision)
        settings = json.loads((built / "genai_config.json").read_text())["model"]["decoder"]
        for file in built.glob("model.onnx*"):
            shutil.move(file, path.parent)

    reference, shapes, rng = Reference(path), _declared_shapes(path), np.random.default_rng(0)
    tokens, seen = rng.integers(3, VOCABULARY, (1, PROMPT_LENGTH)), 0
    states = _empty_states(shapes, settings, batch=1)

    data_sets = []
    for _ in range(1 + DECODED_TOKENS):
        data_sets.append(_token_inputs(shapes, tokens, seen) | states)
        outputs = reference.run(data_sets[-1])
        seen += tokens.shape[1]
        tokens, states = outputs["logits"][:, -1:].argmax(-1), next_states(outputs)

    prompts = _token_inputs(shapes, rng.integers(3, VOCABULARY, (BATCH, LONG_PROMPT)), seen=0)
    return [*data_sets, prompts | _empty_states(shapes, settings, BATCH)]


def _token_inputs(shapes: Shapes, tokens: Array, seen: int) -> Arrays:
    batch, total = len(tokens), seen + tokens.shape[1]
    inputs = {"input_ids": tokens, "attention_mask": np.ones((batch, total), np.int64)}

    if "position_ids" in shapes:
        positions = np.tile(np.arange(seen, total), (batch, 1))
        if shapes["position_ids"][0] == COORDINATES:
            # They differ, as they do in a picture.
            positions = np.stack([positions // (1 + i) for i in range(COORDINATES)])
        inputs["position_ids"] = positions
    return inputs


def _declared_shapes(path: Path) -> Shapes:
    return {
        port.name: [axis.dim_param or axis.dim_value for axis in port.type.tensor_type.shape.dim]
        for port in onnx.load(path, load_external_data=False).graph.input
    }


def _empty_states(shapes: Shapes, settings: dict[str, Any], batch: int) -> Arrays:
    """A sliding cache has no room beyond its window, where ONNX Runtime would leave stray bytes."""
    window = settings.get("sliding_window", {}).get("window_size", 0)
    sizes: dict[int | str, int] = {
        "batch_size": batch,
        "past_sequence_length": 0,
        "past_sliding_length": window,
        "kv_cache_dim": settings["head_size"],
    }
    return {
        name: np.zeros([int(sizes.get(axis, axis)) for axis in shape], np.float32)
        for name, shape in shapes.items()
        if name.startswith("past")
    }


def save_checkpoint(folder: Path, family: str, changes: dict[str, Any]) -> None:
    settings = SIZES | copy.deepcopy(changes)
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
    if family == "gpt_oss":
        _add_mxfp4_experts(folder / "model.safetensors")

    words = tokenizers.models.WordLevel({f"w{i}": i for i in range(VOCABULARY)}, "w0")
    tokenizer = tokenizers.Tokenizer(words)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)


def _add_mxfp4_experts(path: Path) -> None:
    """The builder quantizes gpt-oss from the 4-bit floats in which it is published."""
    tensors = safetensors.torch.load_file(path)
    for name in [name for name in tensors if name.endswith(("gate_up_proj", "down_proj"))]:
        experts, inputs, outputs = tensors[name].shape
        blocks = (experts, outputs, inputs // 32)
        tensors[f"{name}_blocks"] = torch.randint(256, (*blocks, 16), dtype=torch.uint8)
        tensors[f"{name}_scales"] = torch.full(blocks, 127 - 8, dtype=torch.uint8)
    safetensors.torch.save_file(tensors, path, {"format": "pt"})


def build(checkpoint: Path, target: Path, precision: str, *extra: str) -> None:
    builder = importlib.import_module("onnxruntime_genai.models.builder")
    arguments = (None, str(checkpoint), str(target), precision, "cpu", str(target / "cache"))
    options = builder.parse_extra_options(*arguments, ["hf_token=false", *extra])

    # The builder looks for Gemma 3's two rotations where transformers 4 kept them.
    config = options["hf_details"]["hf_config"]
    if config.model_type == "gemma3_text":
        config.rope_local_base_freq = config.rope_parameters["sliding_attention"]["rope_theta"]
        config.rope_parameters = config.rope_parameters["full_attention"]
    builder.create_model(*arguments, **options)

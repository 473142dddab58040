"""Causal language models, without and with past keys and values."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from models.zoo.catalog import Entry
from models.zoo.decoding import PAST, PRESENT, next_past, step_inputs
from models.zoo.export import Tensors, evaluate, export, pick
from models.zoo.recipes.text import TOKEN_AXES
from models.zoo.reference import Array, Arrays
from models.zoo.samples import PASSAGE

PROMPT_LENGTH = 128


def without_past(entry: Entry, path: Path) -> list[Arrays]:
    """The data sets are a prompt, and a batch of two short ones."""
    model = AutoModelForCausalLM.from_pretrained(entry.source, use_cache=False)
    tokens = _passage_tokens(entry)

    data_sets = [
        {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        for ids in (tokens[:, :PROMPT_LENGTH], tokens[:, :32].reshape(2, -1))
    ]
    export(entry, path, model, pick("logits"), data_sets, dict.fromkeys(data_sets[0], TOKEN_AXES))
    return data_sets


def with_past(entry: Entry, path: Path) -> list[Arrays]:
    """The data sets are one token after a prompt, that prompt, and two rows of 3 tokens after 5."""
    model = AutoModelForCausalLM.from_pretrained(entry.source, dtype=torch.float32)
    tokens = _passage_tokens(entry)

    data_sets = [
        _continue_from(model, tokens[:, : PROMPT_LENGTH + 1], seen=PROMPT_LENGTH),
        step_inputs(tokens[:, :PROMPT_LENGTH], _empty_past(model, batch=1)),
        _continue_from(model, tokens[:, :16].reshape(2, -1), seen=5),
    ]
    axes = {
        "input_ids": TOKEN_AXES,
        "attention_mask": {0: "batch", 1: "total"},
        "position_ids": TOKEN_AXES,
        **{name: {0: "batch", 2: "past"} for name in _empty_past(model, batch=1)},
    }
    export(entry, path, model, _forward_with_past, data_sets, axes)
    return data_sets


def _passage_tokens(entry: Entry) -> Array:
    return AutoTokenizer.from_pretrained(entry.source)([PASSAGE], return_tensors="np").input_ids


def _empty_past(model: Any, batch: int) -> Arrays:
    config = model.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    shape = (batch, heads, 0, config.hidden_size // config.num_attention_heads)
    return {
        f"{PAST}.{layer}.{kind}": np.zeros(shape, np.float32)
        for layer in range(config.num_hidden_layers)
        for kind in ("key", "value")
    }


def _continue_from(model: Any, tokens: Array, seen: int) -> Arrays:
    prompt = step_inputs(tokens[:, :seen], _empty_past(model, len(tokens)))
    return step_inputs(tokens[:, seen:], next_past(evaluate(model, _forward_with_past, prompt)))


def _forward_with_past(model: Any, inputs: Tensors) -> Tensors:
    cache = DynamicCache()
    for index in range(model.config.num_hidden_layers):
        cache.update(inputs[f"{PAST}.{index}.key"], inputs[f"{PAST}.{index}.value"], index)

    tokens = {name: tensor for name, tensor in inputs.items() if not name.startswith(PAST)}
    outputs = {"logits": model(**tokens, past_key_values=cache).logits}
    for index, layer in enumerate(cache.layers):
        outputs[f"{PRESENT}.{index}.key"] = layer.keys
        outputs[f"{PRESENT}.{index}.value"] = layer.values
    return outputs

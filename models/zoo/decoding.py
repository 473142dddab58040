"""The inputs and outputs of a language model that keeps its past keys and values."""

import numpy as np

from models.zoo.reference import Array, Arrays

PAST = "past_key_values"
PRESENT = "present"

# The steps after the prompt in the data sets of a model of onnxruntime-genai's builder.
DECODED_TOKENS = 20


def step_inputs(tokens: Array, past: Arrays) -> Arrays:
    """Feeds `tokens`, of shape [batch, sequence], after those that `past` holds."""
    batch, count = tokens.shape
    seen = next(iter(past.values())).shape[2]
    return {
        "input_ids": tokens,
        "attention_mask": np.ones((batch, seen + count), np.int64),
        "position_ids": np.tile(np.arange(seen, seen + count), (batch, 1)),
        **past,
    }


def next_past(outputs: Arrays) -> Arrays:
    return {
        name.replace(PRESENT, PAST): array
        for name, array in outputs.items()
        if name.startswith(PRESENT)
    }


def _past_name(output: str) -> str:
    is_cache = output.endswith((".key", ".value"))
    return output.replace(PRESENT, PAST if is_cache else "past")


def next_states(outputs: Arrays) -> Arrays:
    """The same for a model of onnxruntime-genai's builder, which has other states too."""
    return {_past_name(name): array for name, array in outputs.items() if name.startswith(PRESENT)}

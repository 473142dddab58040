"""Draws an architecture's inputs. An input's name says what it holds."""

import numpy as np

from models.exports.catalog import TIME, Architecture
from models.zoo.reference import Array, Arrays

VOCABULARY = 64
MASKED_SHARE = 0.2


def _draw(name: str, shape: list[int], length: int, random: np.random.Generator) -> Array:
    match name:
        case "input_ids" | "codes":
            return random.integers(VOCABULARY, size=shape)
        case "attention_mask":
            # A query that may see no key has no defined result, so the first token stays.
            mask = random.random(shape) >= MASKED_SHARE
            mask[:, 0] = True
            return mask.astype(np.int64)
        case "length":
            return np.full(shape, length, np.int64)
        case "noise_scale":
            # No two runtimes draw the same noise.
            return np.zeros(shape, np.float32)
        case _:
            return random.standard_normal(shape, np.float32)


def draw_inputs(architecture: Architecture, length: int) -> Arrays:
    random = np.random.default_rng(length)
    return {
        name: _draw(name, [length if size == TIME else int(size) for size in shape], length, random)
        for name, shape in architecture.inputs.items()
    }

"""Networks of `models/zoo/networks/`, with seeded weights and inputs of fixed shapes."""

import importlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.utils import parametrize

from models.zoo.catalog import Entry, ZooError
from models.zoo.export import Tensors, evaluate, export
from models.zoo.reference import Array, Arrays, distance, magnitude
from models.zoo.samples import photographs

DATA_SETS = 2
VECTOR_DEVIATION = 0.1
SCALED_LAYERS = (nn.Linear, nn.modules.conv._ConvNd)

# Another input must move the output by this share of its largest value.
LEAST_RESPONSE = 0.02


def network(
    entry: Entry,
    path: Path,
    build: str,
    inputs: dict[str, list[int]],
    settings: dict[str, Any] | None = None,
    below: dict[str, int] | None = None,
) -> list[Arrays]:
    model, data_sets = seeded_network(build, inputs, settings, below)

    first, second = (evaluate(model, _forward, each) for each in data_sets)
    if not LEAST_RESPONSE * magnitude(first) < distance(first, second) < np.inf:
        raise ZooError("with these weights the output is not finite, or hardly follows the input")

    export(entry, path, model, _forward, data_sets, {})
    return data_sets


def seeded_network(
    build: str,
    inputs: dict[str, list[int]],
    settings: dict[str, Any] | None = None,
    below: dict[str, int] | None = None,
) -> tuple[Any, list[Arrays]]:
    """`build` is MODULE.NAME, and is called with `settings`. `inputs` gives the shapes.

    An input named "image" is a photograph, one named "attention_mask" is all ones, and one that is
    in `below` holds integers below that number. Any other is normally distributed.
    """
    module, _, name = build.partition(".")
    torch.manual_seed(0)
    model = getattr(importlib.import_module(f"models.zoo.networks.{module}"), name)(
        **settings or {}
    )

    data_sets = [_draw_inputs(inputs, below or {}, seed) for seed in range(DATA_SETS)]
    _draw_weights(model)
    _scale_layers(model, data_sets[0])
    return model, data_sets


def _forward(model: Any, inputs: Tensors) -> Tensors:
    return {"output": model(*inputs.values())}


def _photograph(shape: list[int], number: int) -> Array:
    """With values from -2 to 2, as after the usual normalization."""
    _, channels, height, width = shape
    pixels = np.asarray(photographs()[number].resize((width, height)), np.float32)
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None, :channels] / 64 - 2)


def _draw_inputs(shapes: dict[str, list[int]], below: dict[str, int], seed: int) -> Arrays:
    rng = np.random.default_rng(seed)

    def draw(name: str, shape: list[int]) -> Array:
        if name == "image":
            return _photograph(shape, seed)
        if name == "attention_mask":
            return np.ones(shape, np.int64)
        if name in below:
            return rng.integers(below[name], size=shape)
        return rng.standard_normal(shape, np.float32)

    return {name: draw(name, shape) for name, shape in shapes.items()}


def _draw_weights(model: Any) -> None:
    """Libraries start many weights at or near zero, which would hide whole branches."""
    for layer in list(model.modules()):
        if parametrize.is_parametrized(layer, "weight"):
            parametrize.remove_parametrizations(layer, "weight")

    for weight in model.parameters():
        if weight.ndim > 1:
            nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
        else:
            weight.data += VECTOR_DEVIATION * torch.randn_like(weight)


def _scale_layers(model: Any, inputs: Arrays) -> None:
    """Gives each layer's output a mean square of 1, so that the signal neither fades nor grows."""

    def scale(layer: Any, _: object, output: Any) -> Any:
        size = output.square().mean().sqrt()
        for weight in layer.parameters():
            weight /= size
        return output / size

    layers = [layer for layer in model.modules() if isinstance(layer, SCALED_LAYERS)]
    hooks = [layer.register_forward_hook(scale) for layer in layers]
    evaluate(model, _forward, inputs)
    for hook in hooks:
        hook.remove()

"""Tiny models and folders for pictures."""

import json

import numpy as np
from graphs import Graph
from PIL import Image


def noise(width, height, seed=0):
    levels = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(levels)


def answering(outputs, shape=(1, 3, 64, 64), name="x"):
    """A model that takes a picture and gives these arrays by name, whatever the picture."""
    g = Graph()
    g.input(np.zeros((), np.float32), list(shape), name)
    return renamed(g.output(*(g.Identity(array) for array in outputs.values())), outputs)


def renamed(graph, names):
    model = graph.model()
    for output, name in zip(model.graph.output, names, strict=True):
        (node,) = (node for node in model.graph.node if output.name in node.output)
        node.output[0] = output.name = name
    return model


def echo():
    """A model whose `logits` are its `pixel_values`."""
    g = Graph()
    pixels = g.input(np.zeros((), np.float32), ["batch", 3, "height", "width"], "pixel_values")
    return renamed(g.output(g.Identity(pixels)), ["logits"])


def save_picture_folder(folder, model, architecture, processor, **config):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "config.json").write_text(json.dumps({"architectures": [architecture], **config}))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return folder

"""Image classifiers, and DETR."""

from pathlib import Path
from typing import Any

import timm
import torch
from transformers import AutoImageProcessor, AutoModelForImageClassification, DetrForObjectDetection

from models.zoo.catalog import Entry
from models.zoo.export import Tensors, export, pick
from models.zoo.reference import Arrays
from models.zoo.samples import photographs


def classifier(entry: Entry, path: Path) -> list[Arrays]:
    """One of timm's pretrained classifiers."""
    model = timm.create_model(f"hf_hub:{entry.source}", pretrained=True)
    return _export_classifier(entry, path, model)


def random_classifier(entry: Entry, path: Path, architecture: str) -> list[Arrays]:
    """One of timm's architectures, with seeded weights."""
    return _export_classifier(entry, path, seeded_classifier(architecture))


def seeded_classifier(architecture: str) -> Any:
    torch.manual_seed(0)
    model = timm.create_model(architecture)

    # Without batch statistics the signal fades from layer to layer, and any result would pass.
    torch.optim.swa_utils.update_bn([_prepare_photographs(model)], model)
    return model


def transformer(entry: Entry, path: Path) -> list[Arrays]:
    """A classifier from `transformers`, on one photograph and on two."""
    model = AutoModelForImageClassification.from_pretrained(entry.source)
    processor = AutoImageProcessor.from_pretrained(entry.source)
    pixels = processor(photographs()[:2], return_tensors="pt").pixel_values.numpy()

    data_sets = [{"pixel_values": pixels[:1]}, {"pixel_values": pixels}]
    export(entry, path, model, pick("logits"), data_sets, {"pixel_values": {0: "batch"}})
    return data_sets


def detector(entry: Entry, path: Path) -> list[Arrays]:
    """DETR, on two photographs of different sizes and proportions."""
    model = DetrForObjectDetection.from_pretrained(entry.source)
    processor = AutoImageProcessor.from_pretrained(entry.source)

    data_sets = []
    for photograph, edge in zip(photographs(), (480, 256), strict=False):
        size = {"shortest_edge": edge, "longest_edge": 2 * edge}
        pixels = processor(photograph, size=size, return_tensors="pt").pixel_values
        data_sets.append({"pixel_values": pixels.numpy()})

    axes = {"pixel_values": {2: "height", 3: "width"}}
    export(entry, path, model, pick("logits", "pred_boxes"), data_sets, axes)
    return data_sets


def _prepare_photographs(model: Any) -> Any:
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return torch.stack([transform(photograph) for photograph in photographs()])


def _classify(model: Any, inputs: Tensors) -> Tensors:
    return {"logits": model(inputs["image"])}


def _export_classifier(entry: Entry, path: Path, model: Any) -> list[Arrays]:
    """The data sets are one photograph, and eight."""
    images = _prepare_photographs(model).numpy()
    data_sets = [{"image": images[:1]}, {"image": images}]
    export(entry, path, model, _classify, data_sets, {"image": {0: "batch"}})
    return data_sets

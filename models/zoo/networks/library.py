"""The classes of torchvision, timm and `transformers`, each made to return one tensor."""

from typing import Any

import timm
import torch
import torchvision
import transformers
from torch import Tensor, nn


class _Field(nn.Module):
    """One field of a model's result."""

    def __init__(self, model: Any, field: str) -> None:
        super().__init__()
        self.model = model
        self.field = field

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.model(*inputs)[self.field]


def from_torchvision(name: str) -> nn.Module:
    return torchvision.models.get_model(name)


def from_timm(name: str) -> nn.Module:
    return timm.create_model(name)


def from_transformers(name: str, field: str = "last_hidden_state", **settings: Any) -> nn.Module:
    kind = getattr(transformers, name)
    return _Field(kind(kind.config_class(**settings)), field)


def segmenter(name: str) -> nn.Module:
    return _Field(torchvision.models.get_model(name, weights_backbone=None), "out")


class Ssdlite(nn.Module):
    """Up to the boxes and their scores: with seeded weights, rounding would decide which stay."""

    def __init__(self) -> None:
        super().__init__()
        detection = torchvision.models.detection
        self.model = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)

    def forward(self, image: Tensor) -> Tensor:
        found = self.model.head(list(self.model.backbone(image).values()))
        return torch.cat([found["bbox_regression"], found["cls_logits"].softmax(-1)], -1)


def hifigan(**settings: Any) -> nn.Module:
    config = transformers.SpeechT5HifiGanConfig(**settings, normalize_before=False)
    return transformers.SpeechT5HifiGan(config)


def encodec_decoder() -> nn.Module:
    return transformers.EncodecModel(transformers.EncodecConfig()).decoder


def ecapa_tdnn(**settings: Any) -> nn.Module:
    omni = transformers.models.qwen2_5_omni
    config = omni.configuration_qwen2_5_omni.Qwen2_5OmniDiTConfig(**settings)
    return omni.modeling_qwen2_5_omni.ECAPA_TimeDelayNet(config)

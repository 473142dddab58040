"""A small convolutional and recurrent network with seeded weights, of the kind run on audio."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from models.zoo.catalog import Entry
from models.zoo.export import Tensors, export
from models.zoo.reference import Arrays

FEATURES = 80
WIDTH = 128
KERNEL = 5
FRAME_COUNTS = (1000, 10_000)


def conv_gru(entry: Entry, path: Path) -> list[Arrays]:
    """Two convolutions and two GRU layers, from [1, time, 80] to [1, time, 128]."""
    torch.manual_seed(0)
    convolutions = torch.nn.Sequential(
        torch.nn.Conv1d(FEATURES, WIDTH, KERNEL, padding=KERNEL // 2),
        torch.nn.ReLU(),
        torch.nn.Conv1d(WIDTH, WIDTH, KERNEL, padding=KERNEL // 2),
        torch.nn.ReLU(),
    )
    model = torch.nn.ModuleList([convolutions, torch.nn.GRU(WIDTH, WIDTH, 2, batch_first=True)])

    rng = np.random.default_rng(0)
    data_sets = [
        {"features": rng.standard_normal((1, frames, FEATURES), np.float32)}
        for frames in FRAME_COUNTS
    ]
    export(entry, path, model, _forward, data_sets, {"features": {1: "time"}})
    return data_sets


def _forward(model: Any, inputs: Tensors) -> Tensors:
    convolutions, gru = model
    states, _ = gru(convolutions(inputs["features"].transpose(1, 2)).transpose(1, 2))
    return {"states": states}

"""Networks on sequences, table rows and graphs, written after their papers."""

from itertools import pairwise

import torch
from torch import Tensor, nn


class Lstm(nn.Module):
    """Two bidirectional layers, with a label for each step."""

    def __init__(self, features: int, width: int, labels: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, width, 2, batch_first=True, bidirectional=True)
        self.last = nn.Linear(2 * width, labels)

    def forward(self, frames: Tensor) -> Tensor:
        return self.last(self.lstm(frames)[0]).log_softmax(-1)


class XVector(nn.Module):
    """A speaker's embedding: dilated convolutions, then their mean and deviation over time."""

    def __init__(self, features: int) -> None:
        super().__init__()
        widths = pairwise([features, 512, 512, 512, 512, 1500])
        self.frames = nn.Sequential()
        for pair, kernel, dilation in zip(widths, (5, 3, 3, 1, 1), (1, 2, 3, 1, 1), strict=True):
            conv = nn.Conv1d(*pair, kernel, dilation=dilation)
            self.frames.extend([conv, nn.ReLU(), nn.BatchNorm1d(conv.out_channels)])
        self.last = nn.Linear(3000, 512)

    def forward(self, features: Tensor) -> Tensor:
        x = self.frames(features)
        return self.last(torch.cat([x.mean(2), x.std(2)], 1))


def _perceptron(*widths: int) -> nn.Module:
    return nn.Sequential(*(nn.Sequential(nn.Linear(*pair), nn.ReLU()) for pair in pairwise(widths)))


class Dlrm(nn.Module):
    """A recommender: a table for each category, and the dot products of all pairs of rows."""

    def __init__(self, numbers: int, categories: int, rows: int, width: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(rows, width) for _ in range(categories))
        self.bottom = _perceptron(numbers, 512, 256, width)
        self.pairs = torch.tril_indices(categories + 1, categories + 1, -1)
        self.top = _perceptron(width + self.pairs.shape[1], 512, 256)
        self.last = nn.Linear(256, 1)

    def forward(self, numbers: Tensor, categories: Tensor) -> Tensor:
        dense = self.bottom(numbers)
        rows = [table(categories[:, index]) for index, table in enumerate(self.tables)]
        stacked = torch.stack([dense, *rows], 1)
        products = (stacked @ stacked.transpose(1, 2))[:, self.pairs[0], self.pairs[1]]
        return self.last(self.top(torch.cat([dense, products], 1))).sigmoid()


class GraphSage(nn.Module):
    """Each layer joins a node to the mean of its neighbours, scattered along the edges."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.own = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.neighbours = nn.ModuleList(nn.Linear(*pair, bias=False) for pair in pairwise(widths))

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        sources, targets = edges[0], edges[1]
        zeros = nodes.new_zeros(nodes.shape[0])
        degrees = zeros.scatter_add(0, targets, torch.ones_like(targets).float()).clamp(min=1)

        for own, neighbours in zip(self.own, self.neighbours, strict=True):
            messages = nodes[sources]
            places = targets[:, None].expand_as(messages)
            sums = torch.zeros_like(nodes).scatter_add(0, places, messages)
            nodes = (own(nodes) + neighbours(sums / degrees[:, None])).relu()
        return nodes

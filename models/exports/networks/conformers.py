"""Streaming Conformers, with the masks and positions of three speech toolkits."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from models.exports.networks.attention import (
    HEAD,
    HEADS,
    WIDTH,
    feed_forward,
    join_heads,
    sinusoids,
    split_heads,
)

LONGEST = 512
KERNEL = 5


class _Layer(nn.Module):
    """`toolkit` has the two functions in which the toolkits' layers differ."""

    def __init__(self, toolkit: type["_Conformer"]) -> None:
        super().__init__()
        self.shift, self.weigh = toolkit.shift, toolkit.weigh
        self.first, self.last = feed_forward(), feed_forward()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(3))
        self.q, self.k, self.v, self.pos, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(5))
        self.pos_bias_u = nn.Parameter(torch.randn(HEADS, 1, HEAD))
        self.pos_bias_v = nn.Parameter(torch.randn(HEADS, 1, HEAD))
        self.expand = nn.Conv1d(WIDTH, 2 * WIDTH, 1)
        self.depthwise = nn.Sequential(
            nn.Conv1d(WIDTH, WIDTH, KERNEL, groups=WIDTH),
            nn.BatchNorm1d(WIDTH),
            nn.SiLU(),
            nn.Conv1d(WIDTH, WIDTH, 1),
        )

    def attend(self, x: Tensor, pos_emb: Tensor, hidden: Tensor) -> Tensor:
        q, k, v = split_heads(self.q(x)), split_heads(self.k(x)), split_heads(self.v(x))
        p = split_heads(self.pos(pos_emb))
        matrix_ac = torch.matmul(q + self.pos_bias_u, k.transpose(-2, -1))
        matrix_bd = self.shift(torch.matmul(q + self.pos_bias_v, p.transpose(-2, -1)))
        weights = self.weigh((matrix_ac + matrix_bd) / math.sqrt(HEAD), hidden.unsqueeze(1))
        return self.out(join_heads(torch.matmul(weights, v)))

    def convolve(self, x: Tensor, padding: Tensor | None) -> Tensor:
        x = F.glu(self.expand(x.transpose(1, 2)), dim=1)
        if padding is not None:
            x = x.masked_fill(padding.unsqueeze(1), 0.0)
        return self.depthwise(F.pad(x, (KERNEL - 1, 0))).transpose(1, 2)

    def forward(self, x: Tensor, pos_emb: Tensor, hidden: Tensor, padding: Tensor | None) -> Tensor:
        x = x + 0.5 * self.first(x)
        x = x + self.attend(self.norms[0](x), pos_emb, hidden)
        x = x + self.convolve(self.norms[1](x), padding)
        return self.norms[2](x + 0.5 * self.last(x))


class _Conformer(nn.Module):
    def __init__(self, positions: Tensor) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(type(self)) for _ in range(2))
        self.register_buffer("pe", sinusoids(positions)[None])

    @staticmethod
    def shift(x: Tensor) -> Tensor:
        return x

    @staticmethod
    def weigh(scores: Tensor, hidden: Tensor) -> Tensor:
        scores = scores.masked_fill(hidden, -float("inf"))
        return torch.softmax(scores, dim=-1).masked_fill(hidden, 0.0)

    def encode(
        self, x: Tensor, pos_emb: Tensor, hidden: Tensor, padding: Tensor | None = None
    ) -> Tensor:
        for layer in self.layers:
            x = layer(x, pos_emb, hidden, padding)
        return x


class NemoConformer(_Conformer):
    def __init__(self) -> None:
        super().__init__(torch.arange(LONGEST - 1, -LONGEST, -1.0))
        self.subsampling = nn.ModuleList([nn.Conv2d(1, 4, 3, 2), nn.Conv2d(4, 4, 3, 2)])
        self.embed = nn.Linear(4 * 5, WIDTH)

    @staticmethod
    def shift(x: Tensor) -> Tensor:
        b, h, qlen, pos_len = x.size()
        x = F.pad(x, pad=(1, 0)).view(b, h, -1, qlen)
        return x[:, :, 1:].view(b, h, qlen, pos_len)[:, :, :, :qlen]

    @staticmethod
    def weigh(scores: Tensor, hidden: Tensor) -> Tensor:
        return torch.softmax(scores.masked_fill(hidden, -10000.0), dim=-1).masked_fill(hidden, 0.0)

    def forward(self, x: Tensor, length: Tensor) -> Tensor:
        x = x.transpose(1, 2).unsqueeze(1)
        for conv in self.subsampling:
            x = F.relu(conv(F.pad(x, (2, 1, 2, 1))))
            length = torch.floor(torch.div(length.to(torch.float), 2) + 1.0)
        b, _, frames, _ = x.size()
        x = self.embed(x.transpose(1, 2).reshape(b, frames, -1))

        chunk = torch.div(torch.arange(0, frames, dtype=torch.int), 4, rounding_mode="trunc")
        behind = chunk.unsqueeze(1) - chunk.unsqueeze(0)
        seen = torch.logical_and(torch.le(behind, 2), torch.ge(behind, 0)).unsqueeze(0)

        valid = torch.arange(0, frames).expand(b, -1) < length.to(torch.int64).unsqueeze(-1)
        pairs = valid.unsqueeze(1).repeat([1, frames, 1])
        seen = torch.logical_and(torch.logical_and(pairs, pairs.transpose(1, 2)), seen)

        pos_emb = self.pe[:, LONGEST - frames : LONGEST + frames - 1]
        return self.encode(x, pos_emb, ~seen, ~valid).transpose(1, 2)


class WenetConformer(_Conformer):
    def __init__(self) -> None:
        super().__init__(torch.arange(float(LONGEST)))
        self.subsampling = nn.Sequential(
            nn.Conv2d(1, 4, 3, 2), nn.ReLU(), nn.Conv2d(4, 4, 3, 2), nn.ReLU()
        )
        self.embed = nn.Linear(4 * 3, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = self.subsampling(x.unsqueeze(1))
        b, c, frames, f = x.size()
        x = self.embed(x.transpose(1, 2).contiguous().view(b, frames, c * f)) * math.sqrt(WIDTH)

        index = torch.arange(frames)
        chunk = torch.div(index, 4, rounding_mode="floor")
        start, end = torch.clamp((chunk - 2) * 4, min=0), (chunk + 1) * 4
        mask = (index.unsqueeze(0) < end.unsqueeze(1)) & (index.unsqueeze(0) >= start.unsqueeze(1))
        return self.encode(x, self.pe[:, :frames], mask.unsqueeze(0).eq(0))


class EspnetConformer(_Conformer):
    def __init__(self) -> None:
        super().__init__(torch.arange(LONGEST - 1, -LONGEST, -1.0))

    @staticmethod
    def shift(x: Tensor) -> Tensor:
        zero_pad = torch.zeros((*x.size()[:3], 1), dtype=x.dtype)
        padded = torch.cat([zero_pad, x], dim=-1).view(*x.size()[:2], x.size(3) + 1, x.size(2))
        return padded[:, :, 1:].view_as(x)[:, :, :, : x.size(-1) // 2 + 1]

    def forward(self, x: Tensor) -> Tensor:
        frames, middle = x.size(1), self.pe.size(1) // 2
        band = torch.ones(frames, frames).tril(2).triu(-8).unsqueeze(0)
        return self.encode(x, self.pe[:, middle - frames + 1 : middle + frames], band.eq(0))

"""Transformers with limited attention, each with its own kind of relative positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 16
HEADS = 2
HEAD = WIDTH // HEADS


def sinusoids(positions: Tensor) -> Tensor:
    rates = torch.exp(torch.arange(0, WIDTH, 2) * -(math.log(10000.0) / WIDTH))
    angles = positions[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def split_heads(x: Tensor) -> Tensor:
    return x.view(x.size(0), -1, HEADS, HEAD).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).reshape(x.size(0), -1, WIDTH)


def feed_forward() -> nn.Module:
    return nn.Sequential(
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 2 * WIDTH), nn.SiLU(), nn.Linear(2 * WIDTH, WIDTH)
    )


class _Transformer(nn.Module):
    """Two layers around a subclass's `attend`."""

    def __init__(self) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(WIDTH, 3 * WIDTH) for _ in range(2))
        self.feed_forwards = nn.ModuleList(feed_forward() for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        for project, feed in zip(self.projections, self.feed_forwards, strict=True):
            q, k, v = (split_heads(part) for part in project(x).chunk(3, dim=-1))
            x = x + join_heads(self.attend(q, k, v))
            x = x + feed(x)
        return x


class TransformerXl(_Transformer):
    def __init__(self) -> None:
        super().__init__()
        self.r_net = nn.Linear(WIDTH, WIDTH, bias=False)
        self.r_w_bias = nn.Parameter(torch.randn(HEADS, 1, HEAD))
        self.r_r_bias = nn.Parameter(torch.randn(HEADS, 1, HEAD))

    @staticmethod
    def rel_shift(x: Tensor) -> Tensor:
        zero_pad = torch.zeros((*x.size()[:3], 1), dtype=x.dtype)
        padded = torch.cat([zero_pad, x], dim=-1).view(*x.size()[:2], x.size(3) + 1, x.size(2))
        return padded[:, :, 1:].view_as(x)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        length = q.size(2)
        r = split_heads(self.r_net(sinusoids(torch.arange(length - 1, -1, -1.0)))[None])
        content = torch.einsum("bnid,bnjd->bnij", q + self.r_w_bias, k)
        position = self.rel_shift(torch.einsum("bnid,bnjd->bnij", q + self.r_r_bias, r))

        ones = q.new_ones(length, length)
        mask = (torch.triu(ones, 1) + torch.tril(ones, -12)).bool()
        scores = ((content + position) / math.sqrt(HEAD)).masked_fill(mask, -float("inf"))
        return torch.einsum("bnij,bnjd->bnid", F.softmax(scores, dim=-1), v)


class Alibi(_Transformer):
    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        positions = torch.arange(q.size(2))
        distance = positions[:, None] - positions[None, :]
        slopes = 2.0 ** -torch.arange(1, HEADS + 1)
        bias = -slopes[:, None, None] * distance.abs()
        bias = bias.masked_fill((distance < 0) | (distance > 10), float("-inf"))
        return F.scaled_dot_product_attention(q, k, v, attn_mask=bias[None])


class Buckets(_Transformer):
    def __init__(self) -> None:
        super().__init__()
        self.relative_attention_bias = nn.Embedding(16, HEADS)

    @staticmethod
    def bucket(relative: Tensor) -> Tensor:
        side = (relative > 0).long() * 8
        distance = relative.abs()
        far = 4 + (torch.log(distance.float() / 4) / math.log(21 / 4) * 4).long()
        far = torch.min(far, torch.full_like(far, 7))
        return side + torch.where(distance < 4, distance, far)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        relative = torch.arange(k.size(2))[None, :] - torch.arange(q.size(2))[:, None]
        bias = self.relative_attention_bias(self.bucket(relative)).permute(2, 0, 1).unsqueeze(0)
        mask = torch.where((relative <= 2) & (relative >= -18), 0.0, -1e10)
        return F.softmax(q @ k.transpose(3, 2) + (bias + mask), dim=-1) @ v


class Shaw(_Transformer):
    def __init__(self) -> None:
        super().__init__()
        self.distance_embedding = nn.Embedding(6 + 2 + 1, HEAD)

    def attend(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        distance = torch.arange(k.size(2)).view(1, -1) - torch.arange(q.size(2)).view(-1, 1)
        embedding = self.distance_embedding(torch.clamp(distance, -6, 2) + 6)
        scores = q @ k.transpose(-2, -1) + torch.einsum("bhld,lrd->bhlr", q, embedding)

        hidden = (distance > 3) | (distance < -9)
        scores = (scores / math.sqrt(HEAD)).masked_fill(hidden, torch.finfo(q.dtype).min)
        return scores.softmax(dim=-1) @ v


class TorchTransformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 2)
        self.register_buffer("pe", sinusoids(torch.arange(512.0)))

    def forward(self, x: Tensor) -> Tensor:
        mask = nn.Transformer.generate_square_subsequent_mask(x.size(1))
        return self.encoder(x + self.pe[: x.size(1)], mask=mask, is_causal=True)

"""The blocks that diffusion models repeat, written after their papers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

GROUPS = 32


class _Attention(nn.Module):
    def __init__(self, width: int, context: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(context, width, bias=False)
        self.value = nn.Linear(context, width, bias=False)
        self.last = nn.Linear(width, width)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        parts = self.query(x), self.key(context), self.value(context)
        split = (part.reshape(*part.shape[:2], self.heads, -1).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(*split)
        return self.last(mixed.transpose(1, 2).flatten(2))


def _normalized_conv(width: int) -> nn.Module:
    conv = nn.Conv2d(width, width, 3, padding=1)
    return nn.Sequential(nn.GroupNorm(GROUPS, width), nn.SiLU(), conv)


class LatentBlock(nn.Module):
    """Of Stable Diffusion's U-Net: a residual block, then a transformer that reads the prompt."""

    def __init__(self, width: int, context: int, heads: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(_normalized_conv(width) for _ in range(2))
        self.time = nn.Sequential(nn.SiLU(), nn.Linear(4 * width, width))
        self.enter = nn.Sequential(nn.GroupNorm(GROUPS, width), nn.Conv2d(width, width, 1))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.attend = _Attention(width, width, heads)
        self.read = _Attention(width, context, heads)
        self.widen = nn.Linear(width, 8 * width)
        self.narrow = nn.Linear(4 * width, width)
        self.leave = nn.Conv2d(width, width, 1)

    def forward(self, latent: Tensor, time: Tensor, prompt: Tensor) -> Tensor:
        latent = latent + self.convs[1](self.convs[0](latent) + self.time(time)[..., None, None])

        x = self.enter(latent).flatten(2).transpose(1, 2)
        normalized = self.norms[0](x)
        x = x + self.attend(normalized, normalized)
        x = x + self.read(self.norms[1](x), prompt)
        value, gate = self.widen(self.norms[2](x)).chunk(2, -1)
        x = x + self.narrow(value * functional.gelu(gate))
        return latent + self.leave(x.transpose(1, 2).reshape(latent.shape))


class _ModulatedBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.modulate = nn.Sequential(nn.SiLU(), nn.Linear(width, 6 * width))
        self.attend = _Attention(width, width, heads)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        shift, scale, gate = torch.chunk(self.modulate(condition).reshape(-1, 6, x.shape[2]), 3, 1)
        normalized = self.norm(x) * (1 + scale[:, :1]) + shift[:, :1]
        x = x + gate[:, :1] * self.attend(normalized, normalized)
        return x + gate[:, 1:] * self.feed(self.norm(x) * (1 + scale[:, 1:]) + shift[:, 1:])


class DitBlocks(nn.Module):
    """Of a diffusion transformer, whose condition scales and shifts each normalization."""

    def __init__(self, width: int, heads: int, depth: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(_ModulatedBlock(width, heads) for _ in range(depth))

    def forward(self, patches: Tensor, condition: Tensor) -> Tensor:
        for block in self.blocks:
            patches = block(patches, condition)
        return patches

"""Networks from pictures to boxes or to pictures, written after their papers."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _conv_silu(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.SiLU())


def _double(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


class _CrossStage(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1, residual: bool = False) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        self.first = _conv_silu(inputs, outputs, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(_conv_silu(half, half, 3), _conv_silu(half, half, 3))
            for _ in range(depth)
        )
        self.last = _conv_silu((2 + depth) * half, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        first = self.first(x)
        parts = list(first.split(self.first[0].out_channels // 2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]) if self.residual else block(parts[-1]))
        return self.last(torch.cat(parts, 1))


class _PoolingPyramid(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = _conv_silu(width, width // 2, 1)
        self.last = _conv_silu(2 * width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.first(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        return self.last(torch.cat(parts, 1))


def _stage(inputs: int, depth: int) -> nn.Module:
    outputs = 2 * inputs
    return nn.Sequential(
        _conv_silu(inputs, outputs, 3, 2), _CrossStage(outputs, outputs, depth, residual=True)
    )


def _head(inputs: int, width: int) -> nn.Module:
    return nn.Sequential(
        _conv_silu(inputs, width, 3), _conv_silu(width, width, 3), nn.Conv2d(width, width, 1)
    )


class Yolo(nn.Module):
    """A detector with the layout of YOLOv8n, up to the logits of its boxes and classes."""

    def __init__(self) -> None:
        super().__init__()
        self.to_fine = nn.Sequential(_conv_silu(3, 16, 3, 2), _stage(16, 1), _stage(32, 2))
        self.to_middle = _stage(64, 2)
        self.to_coarse = nn.Sequential(_stage(128, 1), _PoolingPyramid(256))
        self.up = nn.ModuleList([_CrossStage(384, 128), _CrossStage(192, 64)])
        self.halve = nn.ModuleList([_conv_silu(64, 64, 3, 2), _conv_silu(128, 128, 3, 2)])
        self.down = nn.ModuleList([_CrossStage(192, 128), _CrossStage(384, 256)])
        self.boxes = nn.ModuleList(_head(width, 64) for width in (64, 128, 256))
        self.classes = nn.ModuleList(_head(width, 80) for width in (64, 128, 256))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.to_fine(image)
        middle = self.to_middle(fine)
        coarse = self.to_coarse(middle)

        middle = self.up[0](torch.cat([_double(coarse), middle], 1))
        fine = self.up[1](torch.cat([_double(middle), fine], 1))
        middle = self.down[0](torch.cat([self.halve[0](fine), middle], 1))
        coarse = self.down[1](torch.cat([self.halve[1](middle), coarse], 1))

        levels = zip((fine, middle, coarse), self.boxes, self.classes, strict=True)
        found = [torch.cat([boxes(x), classes(x)], 1).flatten(2) for x, boxes, classes in levels]
        return torch.cat(found, 2)


class UNet(nn.Module):
    """On two axes with batch normalization, or on three with instance normalization."""

    def __init__(self, axes: int, channels: int, widths: list[int], classes: int) -> None:
        super().__init__()
        conv, transposed, norm, pool = {
            2: (nn.Conv2d, nn.ConvTranspose2d, nn.BatchNorm2d, nn.MaxPool2d),
            3: (nn.Conv3d, nn.ConvTranspose3d, nn.InstanceNorm3d, nn.MaxPool3d),
        }[axes]

        def layer(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(conv(inputs, outputs, 3, padding=1), norm(outputs), nn.ReLU())

        def block(inputs: int, outputs: int) -> nn.Module:
            return nn.Sequential(layer(inputs, outputs), layer(outputs, outputs))

        rising = list(pairwise(reversed(widths)))
        self.pool = pool(2)
        self.encoder = nn.ModuleList(block(*pair) for pair in pairwise([channels, *widths]))
        self.enlarge = nn.ModuleList(transposed(wide, narrow, 2, 2) for wide, narrow in rising)
        self.decoder = nn.ModuleList(block(2 * narrow, narrow) for _, narrow in rising)
        self.last = conv(widths[0], classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.encoder[0](x)]
        for block in self.encoder[1:]:
            skips.append(block(self.pool(skips[-1])))

        x = skips.pop()
        for enlarge, block in zip(self.enlarge, self.decoder, strict=True):
            x = block(torch.cat([skips.pop(), enlarge(x)], 1))
        return self.last(x)


def espcn(factor: int) -> nn.Module:
    """Super-resolution of one channel by sub-pixel convolution."""
    return nn.Sequential(
        nn.Conv2d(1, 64, 5, padding=2),
        nn.Tanh(),
        nn.Conv2d(64, 32, 3, padding=1),
        nn.Tanh(),
        nn.Conv2d(32, factor**2, 3, padding=1),
        nn.PixelShuffle(factor),
    )


class CompactEsrgan(nn.Module):
    """Real-ESRGAN's small generator: a plain stack whose result is added to the enlarged input."""

    def __init__(self, width: int, depth: int, factor: int) -> None:
        super().__init__()
        self.factor = float(factor)
        self.body = nn.Sequential()
        for inputs in [3] + [width] * depth:
            self.body.extend([nn.Conv2d(inputs, width, 3, padding=1), nn.PReLU(width)])
        self.body.extend([nn.Conv2d(width, 3 * factor**2, 3, padding=1), nn.PixelShuffle(factor)])

    def forward(self, image: Tensor) -> Tensor:
        return self.body(image) + functional.interpolate(image, scale_factor=self.factor)

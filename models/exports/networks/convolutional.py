"""Stacks of convolutions and recurrences."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.parametrizations import weight_norm

WIDTH = 16


class _FsmnBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(WIDTH, 8, bias=False)
        self.conv_left = nn.Conv2d(8, 8, (5, 1), groups=8, bias=False)
        self.conv_right = nn.Conv2d(8, 8, (2, 1), groups=8, bias=False)
        self.affine = nn.Linear(8, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        memory = self.linear(x).unsqueeze(1).permute(0, 3, 2, 1)
        left = self.conv_left(F.pad(memory, [0, 0, 4, 0]))
        right = self.conv_right(F.pad(memory, [0, 0, 0, 2])[:, :, 1:, :])
        return x + F.relu(self.affine((memory + left + right).permute(0, 3, 2, 1).squeeze(1)))


class Fsmn(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(*(_FsmnBlock() for _ in range(14)), nn.Linear(WIDTH, 4))


class _NamLayers(nn.Module):
    def __init__(self, inputs: int, channels: int, head: int) -> None:
        super().__init__()
        dilations = [1, 2, 4, 8, 16]
        self.rechannel = nn.Conv1d(inputs, channels, 1, bias=False)
        self.convs = nn.ModuleList(nn.Conv1d(channels, channels, 3, dilation=d) for d in dilations)
        self.mixers = nn.ModuleList(nn.Conv1d(1, channels, 1, bias=False) for _ in dilations)
        self.outs = nn.ModuleList(nn.Conv1d(channels, channels, 1) for _ in dilations)
        self.head_rechannel = nn.Conv1d(channels, head, 1)
        self.receptive_field = 1 + 2 * sum(dilations)

    def forward(self, x: Tensor, condition: Tensor, head: Tensor | None) -> tuple[Tensor, Tensor]:
        out_length = x.shape[2] - (self.receptive_field - 1)
        x = self.rechannel(x)
        for conv, mixer, out in zip(self.convs, self.mixers, self.outs, strict=True):
            z = conv(x)
            z = torch.tanh(z + mixer(condition)[:, :, -z.shape[2] :])
            x = x[:, :, -z.shape[2] :] + out(z)
            term = z[:, :, -out_length:]
            head = term if head is None else head[:, :, -out_length:] + term
        return self.head_rechannel(head), x


class NamWaveNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.arrays = nn.ModuleList([_NamLayers(1, 8, 4), _NamLayers(8, 4, 1)])

    def forward(self, x: Tensor) -> Tensor:
        condition = y = x[:, None, :]
        head = None
        for layers in self.arrays:
            head, y = layers(y, condition, head)
        return torch.mul(head, 0.02)[:, 0, :]


class LstmAmp(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(2, WIDTH, batch_first=True)
        self.head = nn.Linear(WIDTH, 1)

    def forward(self, x: Tensor, gain: Tensor) -> Tensor:
        knob = gain.view(1, 1, 1).expand(-1, x.size(1), -1)
        return x + self.head(self.lstm(torch.cat([x, knob], dim=-1))[0])


class _Chomp(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        return x[:, :, : -self.size].contiguous()


class Tcn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            nn.Sequential(*self.half_block(2**level), *self.half_block(2**level))
            for level in range(8)
        )

    @staticmethod
    def half_block(dilation: int) -> list[nn.Module]:
        conv = nn.Conv1d(WIDTH, WIDTH, 2, padding=dilation, dilation=dilation)
        return [weight_norm(conv), _Chomp(dilation), nn.ReLU(), nn.Dropout(0.2)]

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = F.relu(block(x) + x)
        return x


class _MaskedConv(nn.Conv1d):
    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        mask = torch.arange(x.size(2)).expand(len(lengths), x.size(2)) >= lengths.unsqueeze(1)
        reach = 2 * self.padding[0] - self.dilation[0] * (self.kernel_size[0] - 1) - 1
        lengths = torch.div(lengths + reach, self.stride[0], rounding_mode="trunc") + 1
        return super().forward(x.masked_fill(mask.unsqueeze(1), 0)), lengths


class QuartzNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = _MaskedConv(WIDTH, WIDTH, 7, stride=2, padding=3)
        self.depthwise = nn.ModuleList(
            _MaskedConv(WIDTH, WIDTH, size, padding=size // 2, groups=WIDTH) for size in (5, 7, 9)
        )
        self.pointwise = nn.ModuleList(_MaskedConv(WIDTH, WIDTH, 1) for _ in range(3))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(3))
        self.decoder = nn.Conv1d(WIDTH, 29, 1)

    def forward(self, x: Tensor, length: Tensor) -> Tensor:
        x, length = self.stem(x, length)
        for depth, point, norm in zip(self.depthwise, self.pointwise, self.norms, strict=True):
            y, length = point(*depth(x, length))
            x = F.relu(x + norm(y))
        return F.log_softmax(self.decoder(x).transpose(1, 2), dim=-1)


class TemporalShift(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 3, stride=2, padding=1)
        self.convs = nn.ModuleList(nn.Conv2d(8, 8, 3, padding=1) for _ in range(2))
        self.classifier = nn.Linear(8, 5)

    @staticmethod
    def shift(x: Tensor, segments: int) -> Tensor:
        frames, c, h, w = x.size()
        x = x.view(-1, segments, c, h, w)
        fold = c // 4
        out = torch.zeros_like(x)
        out[:, :-1, :fold] = x[:, 1:, :fold]
        out[:, 1:, fold : 2 * fold] = x[:, :-1, fold : 2 * fold]
        out[:, :, 2 * fold :] = x[:, :, 2 * fold :]
        return out.view(frames, c, h, w)

    def forward(self, x: Tensor) -> Tensor:
        batch, segments = x.shape[:2]
        x = self.stem(x.flatten(0, 1))
        for conv in self.convs:
            x = x + F.relu(conv(self.shift(x, segments)))
        return self.classifier(x.mean((2, 3))).view(batch, segments, -1)


class Interpolator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.low_pass = nn.Conv1d(2, 2, 9, padding=4, groups=2)

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(self.low_pass(x), scale_factor=2 / 3, mode="linear")


class SincResampler(nn.Module):
    OLD, NEW, REACH = 3, 2, 10

    def __init__(self) -> None:
        super().__init__()
        taps = torch.arange(-self.REACH, self.REACH + self.OLD) / self.OLD
        t = ((taps - torch.arange(self.NEW)[:, None] / self.NEW) * self.NEW).clamp(-6, 6)
        self.register_buffer("kernel", (torch.sinc(t) * torch.cos(t * math.pi / 12) ** 2)[:, None])

    def forward(self, x: Tensor) -> Tensor:
        count, length = x.shape
        padded = F.pad(x, (self.REACH, self.REACH + self.OLD))
        resampled = F.conv1d(padded[:, None], self.kernel, stride=self.OLD)
        resampled = resampled.transpose(1, 2).reshape(count, -1)
        return resampled[..., : (self.NEW * length + self.OLD - 1) // self.OLD]


class BiLstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(WIDTH, 8, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.lstm(x)[0]


class SqueezeExcite(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(WIDTH, WIDTH, 5, padding=2)
        self.gate = nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Conv1d(WIDTH, WIDTH, 1), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        x = F.silu(self.conv(x))
        return x * self.gate(x)

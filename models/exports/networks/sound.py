"""Networks that separate, clean or make sound."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTH = 16
WINDOW = 32
HOP = 8
BINS = WINDOW // 2 + 1


class _CumulativeLayerNorm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.rand(1, WIDTH, 1) + 0.5)
        self.bias = nn.Parameter(torch.randn(1, WIDTH, 1))

    def forward(self, x: Tensor) -> Tensor:
        _, channels, frames = x.size()
        total = torch.cumsum(x.sum(1), dim=1)
        power = torch.cumsum(x.pow(2).sum(1), dim=1)
        count = torch.arange(channels, channels * (frames + 1), channels, dtype=x.dtype)
        count = count.view(1, -1).expand_as(total)

        mean = total / count
        deviation = ((power - 2 * mean * total) / count + mean.pow(2) + 1e-8).sqrt()
        x = (x - mean.unsqueeze(1).expand_as(x)) / deviation.unsqueeze(1).expand_as(x)
        return x * self.gain + self.bias


class ConvTasNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Conv1d(1, WIDTH, 16, stride=8, bias=False)
        self.norms = nn.ModuleList(_CumulativeLayerNorm() for _ in range(3))
        self.convs = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 3, dilation=d, padding=2 * d, groups=WIDTH) for d in (1, 2, 4)
        )
        self.outs = nn.ModuleList(
            nn.Sequential(nn.PReLU(), nn.Conv1d(WIDTH, WIDTH, 1)) for _ in range(3)
        )
        self.masker = nn.Conv1d(WIDTH, 2 * WIDTH, 1)
        self.decoder = nn.ConvTranspose1d(WIDTH, 1, 16, stride=8, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        batch = x.size(0)
        y = mixture = self.encoder(x.unsqueeze(1))
        for norm, conv, out in zip(self.norms, self.convs, self.outs, strict=True):
            y = y + out(conv(norm(y))[:, :, : -conv.padding[0]])

        masks = torch.sigmoid(self.masker(y)).view(batch, 2, WIDTH, -1)
        sources = self.decoder((mixture.unsqueeze(1) * masks).view(batch * 2, WIDTH, -1))
        return F.pad(sources, (0, x.size(-1) - sources.size(-1))).view(batch, 2, -1)


class Demucs(nn.Module):
    KERNEL, STRIDE = 8, 4

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        for outer, inner in ((1, 8), (8, WIDTH)):
            down = nn.Conv1d(outer, inner, self.KERNEL, self.STRIDE)
            up = nn.ConvTranspose1d(inner, outer, self.KERNEL, self.STRIDE)
            gates = [nn.Sequential(nn.Conv1d(inner, 2 * inner, 1), nn.GLU(1)) for _ in range(2)]
            self.encoder.append(nn.Sequential(down, nn.ReLU(), gates[0]))
            self.decoder.insert(0, nn.Sequential(gates[1], up))
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2)

    def valid_length(self, length: int) -> int:
        for _ in self.encoder:
            length = (length - self.KERNEL + self.STRIDE - 1) // self.STRIDE + 1
        for _ in self.decoder:
            length = (length - 1) * self.STRIDE + self.KERNEL
        return length

    def forward(self, x: Tensor) -> Tensor:
        length = x.shape[-1]
        x = F.pad(x.unsqueeze(1), (0, self.valid_length(length) - length))
        skips = []
        for encode in self.encoder:
            x = encode(x)
            skips.append(x)

        x = self.lstm(x.permute(2, 0, 1))[0].permute(1, 2, 0)
        for decode in self.decoder:
            x = decode(x + skips.pop()[..., : x.shape[-1]])
        return x[..., :length]


class Dccrn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        window = torch.hann_window(WINDOW).sqrt()
        basis = torch.fft.rfft(torch.eye(WINDOW))
        kernel = torch.cat([basis.real, basis.imag], 1).T
        self.register_buffer("analysis", (kernel * window)[:, None])
        self.register_buffer("synthesis", (torch.linalg.pinv(kernel).T * window)[:, None])
        self.register_buffer("window", window[None, :, None])
        self.register_buffer("enframe", torch.eye(WINDOW)[:, None])

        self.real, self.imag = (nn.Conv2d(1, 2, (5, 2), (2, 1), (2, 0)) for _ in range(2))
        self.lstm = nn.LSTM(4 * 8, 4 * 8)
        self.decoder = nn.ConvTranspose2d(8, 2, (5, 2), (2, 1), (2, 0), (1, 0))

    def estimate_mask(self, spectrum: Tensor) -> Tensor:
        real, imag = torch.chunk(F.pad(spectrum[:, :, 1:], [1, 0, 0, 0]), 2, 1)
        parts = [self.real(real) - self.imag(imag), self.imag(real) + self.real(imag)]
        skip = F.leaky_relu(torch.cat(parts, 1))

        batch, channels, bins, frames = skip.size()
        y = self.lstm(skip.permute(3, 0, 1, 2).reshape(frames, batch, channels * bins))[0]
        y = y.reshape(frames, batch, channels, bins).permute(1, 2, 3, 0)
        return F.pad(self.decoder(torch.cat([y, skip], 1))[..., 1:], [0, 0, 1, 0])

    def forward(self, x: Tensor) -> Tensor:
        border = WINDOW - HOP
        both = F.conv1d(F.pad(x.unsqueeze(1), [border, border]), self.analysis, stride=HOP)
        real, imag = both[:, :BINS], both[:, BINS:]
        mask = self.estimate_mask(torch.stack([real, imag], 1))

        parts = [real * mask[:, 0] - imag * mask[:, 1], real * mask[:, 1] + imag * mask[:, 0]]
        sound = F.conv_transpose1d(torch.cat(parts, 1), self.synthesis, stride=HOP)
        squares = self.window.repeat(1, 1, both.size(-1)) ** 2
        sound = sound / (F.conv_transpose1d(squares, self.enframe, stride=HOP) + 1e-8)
        return sound[..., border:-border].squeeze(1).clamp(-1, 1)


class Gtcrn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("window", torch.hann_window(WINDOW).sqrt())
        self.subbands = nn.Unfold(kernel_size=(1, 3), padding=(0, 1))
        self.encoder = nn.Conv2d(6, 4, (3, 3), padding=(0, 1), dilation=(2, 1))
        self.intra = nn.GRU(4, 2, batch_first=True, bidirectional=True)
        self.inter = nn.GRU(4, 4, batch_first=True)
        self.norm = nn.LayerNorm((BINS, 4))
        self.decoder = nn.Conv2d(4, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.stft(x, WINDOW, HOP, window=self.window, return_complex=True)
        parts = torch.view_as_real(spectrum).permute(0, 3, 2, 1)
        batch, _, frames, _ = parts.shape

        y = self.subbands(parts).reshape(batch, 6, frames, BINS)
        y = self.encoder(F.pad(y, [0, 0, 4, 0])).permute(0, 2, 3, 1)
        y = y + self.norm(self.intra(y.reshape(batch * frames, BINS, 4))[0].reshape(y.shape))
        across = self.inter(y.permute(0, 2, 1, 3).reshape(batch * BINS, frames, 4))[0]
        y = y + across.reshape(batch, BINS, frames, 4).permute(0, 2, 1, 3)

        masked = (parts * torch.tanh(self.decoder(y.permute(0, 3, 1, 2)))).permute(0, 3, 2, 1)
        spectrum = torch.complex(masked[..., 0], masked[..., 1])
        return torch.istft(spectrum, WINDOW, HOP, window=self.window)


class DeepFilter(nn.Module):
    ORDER, LOOKAHEAD, FILTERED = 5, 2, 6

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)
        self.out = nn.Linear(WIDTH, self.FILTERED * self.ORDER * 2)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, frames, _, _ = x.shape
        taps = torch.tanh(self.out(self.gru(x.reshape(batch, frames, -1))[0]))
        taps = taps.view(batch, 1, frames, self.FILTERED, 2, self.ORDER)

        padded = F.pad(x, (0, 0, 0, 0, self.ORDER - 1 - self.LOOKAHEAD, self.LOOKAHEAD))
        low = padded.unfold(2, self.ORDER, 1)[:, :, :, : self.FILTERED]
        real = low[..., 0, :] * taps[..., 0, :] - low[..., 1, :] * taps[..., 1, :]
        imag = low[..., 0, :] * taps[..., 1, :] + low[..., 1, :] * taps[..., 0, :]

        out = x.clone()
        out[..., : self.FILTERED, :] = torch.stack([real.sum(-1), imag.sum(-1)], dim=-1)
        return out


class Vocos(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 7, padding=3, groups=WIDTH) for _ in range(2)
        )
        self.mixers = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 32), nn.GELU(), nn.Linear(32, WIDTH)
            )
            for _ in range(2)
        )
        self.out = nn.Linear(WIDTH, 2 * BINS)
        self.register_buffer("window", torch.hann_window(WINDOW))

    def forward(self, x: Tensor) -> Tensor:
        for conv, mixer in zip(self.convs, self.mixers, strict=True):
            x = x + mixer(conv(x).transpose(1, 2)).transpose(1, 2)
        magnitude, phase = self.out(x.transpose(1, 2)).transpose(1, 2).chunk(2, dim=1)
        magnitude = torch.clip(torch.exp(magnitude), max=1e2)
        spectrum = torch.complex(magnitude * torch.cos(phase), magnitude * torch.sin(phase))
        pieces = torch.fft.irfft(spectrum, WINDOW, dim=1) * self.window[None, :, None]

        frames, border = x.size(2), (WINDOW - HOP) // 2
        sizes = {
            "output_size": (1, (frames - 1) * HOP + WINDOW),
            "kernel_size": (1, WINDOW),
            "stride": (1, HOP),
        }
        squares = self.window.square().expand(1, frames, -1).transpose(1, 2)
        envelope = F.fold(squares, **sizes).squeeze()[border:-border]
        return F.fold(pieces, **sizes)[:, 0, 0, border:-border] / envelope


class NoiseVocoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.smooth = nn.Conv1d(WIDTH, 8, 9, padding=4)
        self.first = nn.Conv1d(1, 4, 1)
        self.convs = nn.ModuleList(nn.Conv1d(4, 8, 3, padding=d, dilation=d) for d in (1, 2, 4))
        self.last = nn.Conv1d(4, 1, 1)

    def forward(self, x: Tensor, noise_scale: Tensor) -> Tensor:
        condition = self.smooth(F.interpolate(x, scale_factor=4, mode="nearest"))
        y = self.first(torch.randn(x.size(0), 1, condition.size(2)) * noise_scale)
        for conv in self.convs:
            signal, gate = (conv(y) + condition).chunk(2, dim=1)
            y = y + torch.tanh(signal) * torch.sigmoid(gate)
        return self.last(y)

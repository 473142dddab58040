"""Defines the detector: a learned filterbank, causal convolutions and a GRU."""

import math

import torch
from frames import FRAME_SAMPLES, SAMPLE_RATE
from torch import Tensor, nn

BANDS = 40
FILTER_SAMPLES = 256
STEPS_PER_FRAME = 2
CHANNELS = 48
STATE_SIZE = 64

# Keeps the logarithm finite in digital silence, and hides the rounding noise of 16-bit audio.
# The ONNX exporter takes an addend of 1e-8 or less for zero and removes it.
POWER_FLOOR = 1e-7


class CausalConv(nn.Module):
    """A convolution padded on the left, so that each output ends where its stride ends."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, bias: bool = True):
        super().__init__()
        self.history = kernel - stride
        self.conv = nn.Conv1d(inputs, outputs, kernel, stride, bias=bias)

    def forward(self, signal: Tensor) -> Tensor:
        return self.conv(nn.functional.pad(signal, (self.history, 0)))


class Filterbank(nn.Module):
    """Log power in bands, from pairs of filters that start as mel-spaced windowed sinusoids."""

    def __init__(self) -> None:
        super().__init__()
        stride = FRAME_SAMPLES // STEPS_PER_FRAME
        self.real = CausalConv(1, BANDS, FILTER_SAMPLES, stride, bias=False)
        self.imaginary = CausalConv(1, BANDS, FILTER_SAMPLES, stride, bias=False)

        # The mel scale is the logarithm of the frequency plus 700 Hz.
        hertz = torch.logspace(math.log10(700 + 90), math.log10(700 + 7000), BANDS) - 700
        phase = 2 * math.pi * torch.outer(hertz, torch.arange(FILTER_SAMPLES)) / SAMPLE_RATE
        window = torch.hann_window(FILTER_SAMPLES)
        window /= window.norm()

        with torch.no_grad():
            self.real.conv.weight[:, 0] = window * phase.cos()
            self.imaginary.conv.weight[:, 0] = window * phase.sin()

    def forward(self, audio: Tensor) -> Tensor:
        real = self.real(audio)
        imaginary = self.imaginary(audio)
        return torch.log(real * real + imaginary * imaginary + POWER_FLOOR)


class Detector(nn.Module):
    """Maps audio [batch, samples] to speech probabilities [batch, frames]."""

    def __init__(self) -> None:
        super().__init__()
        self.filterbank = Filterbank()

        # Once trained, a batch normalization is a fixed scale and offset for each channel.
        self.encoder = nn.Sequential(
            nn.BatchNorm1d(BANDS),
            CausalConv(BANDS, CHANNELS, kernel=4, stride=STEPS_PER_FRAME),
            nn.BatchNorm1d(CHANNELS),
            nn.ReLU(),
            CausalConv(CHANNELS, CHANNELS, kernel=4, stride=1),
            nn.BatchNorm1d(CHANNELS),
            nn.ReLU(),
        )
        self.gru = nn.GRU(CHANNELS, STATE_SIZE, batch_first=True)
        self.head = nn.Linear(STATE_SIZE, 1)

    def logits(self, audio: Tensor) -> Tensor:
        """Returns the log odds of speech, which the training loss takes."""
        features = self.encoder(self.filterbank(audio.unsqueeze(1)))
        states, _ = self.gru(features.transpose(1, 2))
        return self.head(states).squeeze(2)

    def forward(self, audio: Tensor) -> Tensor:
        return torch.sigmoid(self.logits(audio))

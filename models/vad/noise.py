"""Generates the sounds that the detector must not take for speech."""

from collections.abc import Callable

import numpy as np
from frames import SAMPLE_RATE, Signal, amplitude, rms
from numpy.random import Generator
from numpy.typing import NDArray

Wave = NDArray[np.float64]

NYQUIST = SAMPLE_RATE / 2


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draws a number with every octave of the range equally likely."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def harmonics(rng: Generator, pitch: Wave, count: int) -> Wave:
    """Returns a tone of random timbre that follows a pitch given in hertz for each sample."""
    phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
    rolloff = rng.uniform(0.3, 2)
    tone = np.zeros(len(pitch))

    for order in range(1, min(count, int(NYQUIST / pitch.max())) + 1):
        weight = rng.uniform(0.2, 1) / order**rolloff
        tone += weight * np.sin(order * phase + rng.uniform(0, 2 * np.pi))

    return tone


def coloured(rng: Generator, length: int) -> Wave:
    """Returns steady noise between blue and brown, with random bumps in its spectrum."""
    hertz = np.maximum(np.fft.rfftfreq(length, 1 / SAMPLE_RATE), 30)
    knots = np.geomspace(30, NYQUIST, 10)
    bumps_db = np.interp(hertz, knots, rng.normal(0, rng.uniform(0, 8), len(knots)))
    shape = hertz ** rng.uniform(-1, 0.4) * 10 ** (bumps_db / 20)
    return np.fft.irfft(np.fft.rfft(rng.normal(size=length)) * shape, length)


def modulated(rng: Generator, length: int) -> Wave:
    """Returns noise that swells and fades, as slowly as wind or as quickly as syllables."""
    knot_count = 2 + int(log_uniform(rng, 1, 12) * length / SAMPLE_RATE)
    knots = np.linspace(0, length, knot_count)
    envelope = np.interp(np.arange(length), knots, rng.uniform(0.1, 1, knot_count) ** 2)
    return coloured(rng, length) * envelope


def hum(rng: Generator, length: int) -> Wave:
    """Returns the buzz of mains electricity or a motor."""
    pitch = rng.choice([50, 60, 100, 120, rng.uniform(40, 250)])
    return harmonics(rng, np.full(length, pitch), int(rng.integers(2, 25)))


def clicks(rng: Generator, length: int) -> Wave:
    """Returns ticks and knocks at random moments."""
    envelope = np.zeros(length)

    for start in rng.integers(0, length, int(log_uniform(rng, 3, 60))):
        decay = log_uniform(rng, 4, 600)
        span = envelope[start : start + int(8 * decay)]
        span += rng.uniform(0.2, 1) * np.exp(-np.arange(len(span)) / decay)

    return coloured(rng, length) * envelope


def notes(rng: Generator, length: int, play: Callable[[int], Wave]) -> Wave:
    """Strings together held or plucked notes and rests; `play` makes a note of a given length."""
    track = np.zeros(length)
    start = 0

    while start < length:
        span = track[start : start + int(log_uniform(rng, 0.1, 1.5) * SAMPLE_RATE)]
        seconds = np.arange(1, len(span) + 1) / SAMPLE_RATE
        ramps = np.minimum(np.minimum(seconds, seconds[::-1]) / log_uniform(rng, 0.002, 0.05), 1)
        span += play(len(span)) * ramps * np.exp(-seconds * rng.choice([0, 2, 6]))
        start += len(span) + int(rng.choice([0, rng.uniform(0, 0.6)]) * SAMPLE_RATE)

    return track


def tones(rng: Generator, length: int) -> Wave:
    """Returns beeps and chirps."""

    def play(samples: int) -> Wave:
        first = log_uniform(rng, 100, 5000)
        last = rng.choice([first, log_uniform(rng, 100, 7000)])
        return harmonics(rng, np.geomspace(first, last, samples), int(rng.integers(1, 4)))

    return notes(rng, length, play)


def chords(rng: Generator, length: int) -> Wave:
    """Returns a progression of major and minor chords, some thinned to one or two notes."""

    def play(samples: int) -> Wave:
        root = log_uniform(rng, 80, 700)
        semitones = [0, rng.choice([3, 4]), 7, 12][: rng.integers(1, 5)]
        pitches = [np.full(samples, root * 2 ** (step / 12)) for step in semitones]
        return np.sum([harmonics(rng, pitch, 8) for pitch in pitches], axis=0)

    return notes(rng, length, play)


KINDS = [coloured, modulated, hum, clicks, tones, chords]


def noise_bank(rng: Generator, count: int, length: int) -> list[Signal]:
    """Returns noises of unit level, of each kind in turn; half have a bed of coloured noise."""
    bank = []

    for i in range(count):
        noise = KINDS[i % len(KINDS)](rng, length).astype(np.float32)

        if rng.random() < 0.5:
            bed = coloured(rng, length).astype(np.float32)
            noise += bed * (rms(noise) / rms(bed) * amplitude(rng.uniform(-30, 0)))

        bank.append(noise / rms(noise))

    return bank

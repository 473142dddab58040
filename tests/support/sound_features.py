"""Front and back ends in float64, written from their definitions. Features are [time, bins]."""

import numpy as np

RATE = 16000


def speechlike(samples, seed=0, channels=1):
    """Tones over noise, with an offset and a quiet stretch, as [channels, samples]."""
    rng = np.random.default_rng(seed)
    time = np.arange(samples) / RATE
    tones = sum(np.sin(2 * np.pi * hz * time) for hz in rng.uniform(100, 7000, 4))
    loudness = np.where(np.arange(samples) % 2000 < 1400, 0.1, 0.003)
    return (loudness * (tones + rng.normal(size=(channels, samples))) + 0.01).astype(np.float32)


def hann(size):
    return np.hanning(size + 1)[:-1]


def frames_of(signal, size, hop):
    return np.lib.stride_tricks.sliding_window_view(signal, size, axis=0)[::hop]


def stft(sound, window, hop, fft_size=None, mode="reflect", pads=None):
    fft_size = fft_size or len(window)
    before = (fft_size - len(window)) // 2
    window = np.pad(window, (before, fft_size - len(window) - before))
    padded = np.pad(sound.astype(np.float64), fft_size // 2 if pads is None else pads, mode)
    return np.fft.rfft(frames_of(padded, fft_size, hop) * window)


def istft(spectrum, window, hop):
    """With its padding."""
    size = len(window)
    sound, envelope = np.zeros((2, (len(spectrum) - 1) * hop + size))
    for index, frame in enumerate(np.fft.irfft(spectrum, size)):
        sound[index * hop :][:size] += frame * window
        envelope[index * hop :][:size] += window**2
    return sound / np.maximum(envelope, 1e-11)


def as_pairs(spectrum):
    return np.stack([spectrum.real, spectrum.imag], axis=-1)


def htk_corners(low, high, count):
    mels = np.linspace(*(2595 * np.log10(1 + np.array([low, high]) / 700)), count)
    return 700 * (10 ** (mels / 2595) - 1)


def slaney_corners(low, high, count):
    step = np.log(6.4) / 27
    ends = [3 * hz / 200 if hz < 1000 else 15 + np.log(hz / 1000) / step for hz in (low, high)]
    mels = np.linspace(*ends, count)
    return np.where(mels < 15, 200 * mels / 3, 1000 * np.exp(step * (mels - 15)))


def triangles(positions, corners):
    peaks = range(len(corners) - 2)
    return np.stack([np.interp(positions, corners[i : i + 3], [0, 1, 0]) for i in peaks], axis=1)


def htk_filters(fft_size, mels, low=0, high=RATE / 2):
    return triangles(np.fft.rfftfreq(fft_size, 1 / RATE), htk_corners(low, high, mels + 2))


def slaney_filters(fft_size, mels, low=0, high=RATE / 2):
    corners = slaney_corners(low, high, mels + 2)
    return (
        triangles(np.fft.rfftfreq(fft_size, 1 / RATE), corners) * 2 / (corners[2:] - corners[:-2])
    )


def within(values, span):
    return np.maximum(values, values.max() - span)


def whisper_levels(sound, mels=80):
    """Before the range is limited."""
    power = np.abs(stft(sound, hann(400), 160)[:-1]) ** 2
    return np.log10(np.maximum(power @ slaney_filters(400, mels), 1e-10))


def whisper(sound, mels=80):
    return (within(whisper_levels(sound, mels), 8) + 4) / 4


def kaldi(sound, mels=80, window=None, scale=32768, high=RATE / 2, snip_edges=True):
    sound = sound.astype(np.float64) * scale
    if snip_edges:
        frames = frames_of(sound, 400, 160)
    else:
        starts = 160 * np.arange((len(sound) + 80) // 160) + 80 - 200
        frames = np.pad(sound, 400, "symmetric")[400 + starts[:, None] + np.arange(400)]

    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    frames = frames * (np.hanning(400) ** 0.85 if window is None else window)

    def to_mels(hz):
        return 1127 * np.log1p(hz / 700)

    corners = np.linspace(to_mels(20), to_mels(high), mels + 2)
    filters = triangles(to_mels(np.fft.rfftfreq(512, 1 / RATE)), corners)
    power = np.abs(np.fft.rfft(frames, 512)) ** 2
    return np.log(np.maximum(power @ filters, np.finfo(np.float32).eps))


def stacked(features, count, hop):
    """FunASR's low frame rate."""
    places = np.arange(0, len(features), hop)[:, None] + np.arange(count) - (count - 1) // 2
    return features[places.clip(0, len(features) - 1)].reshape(len(places), -1)

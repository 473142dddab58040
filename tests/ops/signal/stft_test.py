"""STFT against NumPy's FFT and ONNX Runtime."""

import itertools

import numpy as np
import pytest
from graphs import Graph


def numpy_stft(signal, step, window, onesided):
    wide = signal.astype(np.float64)
    samples = wide[..., 0] + (1j * wide[..., 1] if signal.shape[-1] == 2 else 0)
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(window), axis=1)[:, ::step]
    bins = np.fft.fft(frames * window)[..., : len(window) // 2 + 1 if onesided else None]
    return np.stack([bins.real, bins.imag], axis=-1).astype(signal.dtype)


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(np.float16, 1e-3), (np.float32, 1e-6), (np.float64, 1e-12)]
)
def test_every_kind_of_frame_matches_numpy(check, dtype, tolerance):
    options = itertools.product([1, 15, 37, 400], [1, 2], [0, 1], ["window", "length", "both"])
    for seed, (length, parts, onesided, given) in enumerate(options):
        g = Graph(seed=seed)
        signal = g.random(2, 3 * length + 7, parts, dtype=dtype)
        window = np.ones(length) if given == "length" else g.random(length, dtype=dtype)
        step = 1 + length // 3
        operand = g.input if seed % 2 else g.constant
        x = g.input(signal, shape=["batch", "time", parts])
        g.output(
            g.STFT(
                x,
                operand(np.int64(step)),
                None if given == "length" else operand(window),
                None if given == "window" else operand(np.int64(length)),
                onesided=onesided,
            )
        )
        expected = numpy_stft(signal, step, window, onesided)
        check.add(g, expected=[expected], rtol=tolerance, atol=tolerance)
    check.run()


def test_a_real_signal_needs_no_last_axis(check):
    g = Graph()
    x = g.input(g.random(2, 300), shape=["batch", "time"])
    g.output(g.STFT(x, 10, g.random(32), 32))
    check(g, also=[[g.random(1, 32)]])


def test_without_a_window_or_length_the_signal_is_one_frame(check):
    g = Graph()
    signal = g.random(2, 21, 1)
    g.output(g.STFT(g.input(signal), 4))
    check(g, expected=[numpy_stft(signal, 4, np.ones(21), onesided=True)])


@pytest.mark.parametrize(
    ("shape", "step", "length", "message"),
    [
        ((1, 7, 1), 2, 8, "shorter than one frame"),
        ((1, 20, 1), 0, 8, "frame_step must be positive"),
        ((1, 20, 1), 2, 9, "differs from the length of the window"),
        ((1, 20, 3), 2, 8, "last axis"),
    ],
)
def test_impossible_frames_are_refused(check, shape, step, length, message):
    g = Graph()
    g.output(g.STFT(g.input(g.random(*shape)), step, g.random(8), length))
    check.refuses(g, message)

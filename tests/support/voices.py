"""Small speech synthesizers: tokens go in, durations stretch them, and a vocoder makes sound."""

import numpy as np
from graphs import Graph
from onnx import TensorProto

WIDTH = 4


def sentence(length, seed=0):
    random = np.random.default_rng([length, seed])
    return {"tokens": random.integers(10, size=(1, length)), "noise": np.float32(0)}


def encode(g):
    """Features of [batch, tokens, WIDTH], and the frame at which each token ends."""
    feeds = sentence(9)
    tokens = g.input(feeds["tokens"], ["batch", "tokens"], "tokens")
    g.input(np.array(feeds["noise"]), [], "noise")

    features = g.Softmax(g.Gather(g.random(10, WIDTH), tokens), axis=1)
    durations = g.Gather(np.arange(10) % 4 + 1, tokens)
    return g.Mul(features, 5.0), g.CumSum(durations, 1)


def count_frames(g, ends):
    """The frames' numbers as [1, frames, 1]."""
    return g.Unsqueeze(g.Range(0, g.ReduceMax(ends, keepdims=0), 1), [0, 2])


def align(g, features, ends):
    """As VITS does it, with a matrix of frames by tokens. Gives [batch, WIDTH, frames]."""
    before_end = g.Cast(g.Less(count_frames(g, ends), g.Unsqueeze(ends, [1])), to=TensorProto.FLOAT)
    before_start = g.Slice(g.Pad(before_end, [0, 0, 1, 0, 0, 0]), [0], [-1], [2])
    return g.Transpose(g.MatMul(g.Sub(before_end, before_start), features), perm=[0, 2, 1])


def conv(g, x, kernel=5, channels=WIDTH):
    weights = g.random(channels, WIDTH, kernel) / kernel
    return g.Tanh(g.Conv(x, weights, g.random(channels), pads=[kernel // 2] * 2))


def upsample(g, x):
    return g.ConvTranspose(x, g.random(WIDTH, WIDTH, 8) / 4, strides=[4], pads=[2, 2])


def vocode(g, x):
    return conv(g, upsample(g, conv(g, x)), channels=1)


def named(g, name, value):
    g.nodes[-1].output[0] = name
    assert not any(value in node.input for node in g.nodes)
    return name


def voice(back=vocode):
    """`back(g, x)` makes the output "sound" of the aligned features, which are named "aligned"."""
    g = Graph()
    aligned = named(g, "aligned", align(g, *encode(g)))
    noisy = g.Add(aligned, g.Mul(g.RandomNormalLike(aligned), "noise"))
    return g.output(named(g, "sound", back(g, noisy)))

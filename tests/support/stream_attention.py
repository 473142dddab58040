"""The parts that attention is written from, for a signal of [batch, frames, channels]."""

import numpy as np
from onnx import TensorProto, numpy_helper

LOWEST = np.finfo(np.float32).min
TO_THE_END = 2**63 - 1


class Attention:
    """Queries, keys and values of [batch, heads, frames, size], and what masks and biases need."""

    def __init__(self, g, frames, channels, heads=2, size=4, longest=450):
        self.g, self.heads, self.size, self.longest = g, heads, size, longest
        self.frames, self.channels = frames, channels
        self.query, self.key, self.value = (self.project(frames, channels) for _ in range(3))

        self.length = g.Shape(frames, start=1, end=2)
        self.keys = g.Range(0, g.Squeeze(self.length), 1)
        self.queries = g.Unsqueeze(self.keys, [1])
        self.ages = g.Sub(self.queries, self.keys)

    def project(self, frames, channels):
        g = self.g
        weights = g.random(channels, self.heads * self.size) / np.float32(channels)
        heads = g.Reshape(g.Tanh(g.MatMul(frames, weights)), [0, 0, self.heads, self.size])
        return g.Transpose(heads, perm=[0, 2, 1, 3])

    def against(self, keys):
        return self.g.MatMul(self.query, self.g.Transpose(keys, perm=[0, 1, 3, 2]))

    def shape(self, *sizes):
        """A list of sizes, in which "T" is the length."""
        parts = [self.length if size == "T" else [size] for size in sizes]
        return self.g.Concat(*parts, axis=0)

    def mix(self, weights):
        """Back to [batch, frames, channels]."""
        g = self.g
        merged = g.Reshape(
            g.Transpose(g.MatMul(weights, self.value), perm=[0, 2, 1, 3]), [0, 0, -1]
        )
        return g.MatMul(merged, g.random(self.heads * self.size, self.channels))


# A mask is true where a query may see a key.


def band(behind, ahead):
    def mask(a):
        shown = a.g.GreaterOrEqual(a.ages, -ahead)
        return shown if behind is None else a.g.And(shown, a.g.LessOrEqual(a.ages, behind))

    return mask


def distance_within(most):
    return lambda a: a.g.Not(a.g.Greater(a.g.Abs(a.ages), most))


def triangles(behind, ahead):
    def mask(a):
        ones = a.g.ConstantOfShape(
            a.shape("T", "T"), value=numpy_helper.from_array(np.float32([1]))
        )
        kept = a.g.Trilu(a.g.Trilu(ones, ahead, upper=0), -behind)
        return a.g.Cast(kept, to=TensorProto.BOOL)

    return mask


def chunks(size, behind):
    """As NeMo numbers them."""

    def mask(a):
        apart = a.g.Sub(a.g.Div(a.queries, size), a.g.Div(a.keys, size))
        shown = a.g.GreaterOrEqual(apart, 0)
        return shown if behind is None else a.g.And(shown, a.g.LessOrEqual(apart, behind))

    return mask


def chunk_ends(size, ahead):
    """As WeNet works out the end of each query's chunk, here in floats."""

    def mask(a):
        g = a.g
        number = g.Floor(g.Div(g.Cast(a.queries, to=TensorProto.FLOAT), float(size)))
        end = g.Cast(g.Mul(g.Add(number, 1.0), float(size)), to=TensorProto.INT64)
        return g.Less(a.keys, g.Add(end, ahead))

    return mask


def repeated_triangle(size):
    """A triangle of chunks, each of whose rows and columns is repeated."""

    def mask(a):
        g = a.g
        count = g.Div(g.Add(a.length, size - 1), size)
        kept = g.Trilu(g.Expand(1, g.Concat(count, count, axis=0)), upper=0)
        spread = g.Flatten(g.Tile(g.Unsqueeze(kept, [1, 3]), [1, size, 1, size]), axis=2)
        return g.Cast(g.Slice(spread, [0, 0], a.shape("T", "T")), to=TensorProto.BOOL)

    return mask


def chunk_table(size, behind):
    def mask(a):
        numbers = np.arange(a.longest) // size
        apart = numbers[:, None] - numbers
        return a.g.Slice((apart >= 0) & (apart <= behind), [0, 0], a.shape("T", "T"))

    return mask


# A scoring gives [batch, heads, frames, frames].


def plain(a):
    return a.g.Mul(a.against(a.key), 0.5)


def alibi(a):
    distances = a.g.Cast(a.g.Abs(a.ages), to=TensorProto.FLOAT)
    slopes = np.float32(0.5 ** np.arange(1, a.heads + 1))[:, None, None]
    return a.g.Sub(plain(a), a.g.Mul(distances, slopes))


def alibi_from_the_end(a):
    """MPT's, whose table counts back from the last key."""
    slopes = np.float32(0.3 ** np.arange(1, a.heads + 1))[:, None, None]
    table = slopes * np.arange(1 - a.longest, 1, dtype=np.float32)
    return a.g.Add(plain(a), a.g.Slice(table, a.g.Sub(a.longest, a.length), [TO_THE_END], [2]))


def buckets(a):
    """T5's: exact for near keys, and logarithmic for far ones."""
    g = a.g
    ages = g.Max(a.ages, 0)
    scaled = g.Log(g.Div(g.Cast(g.Max(ages, 1), to=TensorProto.FLOAT), 4.0))
    far = g.Min(g.Add(g.Cast(g.Mul(scaled, 1.7), to=TensorProto.INT64), 4), 9)
    bias = g.Gather(g.random(10, a.heads), g.Where(g.Less(ages, 4), ages, far))
    return g.Add(plain(a), g.Unsqueeze(g.Transpose(bias, perm=[2, 0, 1]), [0]))


def capped(a):
    return a.g.Mul(a.g.Tanh(a.g.Div(plain(a), 0.3)), 0.3)


def projected_table(a, rows, start, end):
    table = a.g.Slice(a.g.random(1, rows, 3), start, end, [1])
    return a.project(table, 3)


def absolute_positions(a):
    """WeNet's position term, which leaves the shift out."""
    return a.g.Add(plain(a), a.against(projected_table(a, a.longest, [0], a.length)))


def drop_first_row(a, padded, width):
    g = a.g
    rows = g.Slice(g.Reshape(padded, a.shape(0, 0, -1, "T")), [1], [TO_THE_END], [2])
    return g.Reshape(rows, a.shape(0, 0, "T", width))


def shifted_positions(a):
    """ESPnet's and NeMo's: 2 T - 1 positions from the middle of a table."""
    g = a.g
    start, end = g.Sub(a.longest + 1, a.length), g.Add(a.longest, a.length)
    terms = a.against(projected_table(a, 2 * a.longest + 1, start, end))
    shifted = drop_first_row(a, g.Pad(terms, [0, 0, 0, 1, 0, 0, 0, 0]), -1)
    return g.Add(plain(a), g.Slice(shifted, [0], a.length, [3]))


def gathered_positions(a):
    """Zipformer's: the same positions, picked by index from rows that hold all heads."""
    g = a.g
    start, end = g.Sub(a.longest + 1, a.length), g.Add(a.longest, a.length)
    terms = a.against(projected_table(a, 2 * a.longest + 1, start, end))

    countdown = g.Range(g.Sub(g.Squeeze(a.length), 1), -1, -1)
    rows = g.Tile(countdown, g.Mul(g.Shape(terms, end=1), a.heads))
    picked = g.GatherElements(
        g.Flatten(terms, axis=3), g.Add(g.Unsqueeze(rows, [1]), a.keys), axis=1
    )
    return g.Add(plain(a), g.Reshape(picked, a.shape(-1, a.heads, "T", "T")))


def talking_heads(a):
    return a.g.Conv(plain(a), a.g.random(a.heads, a.heads, 1, 1))


def shifted_sinusoids(a):
    """Transformer-XL's: T positions that count down, which are right for no later key."""
    g = a.g
    countdown = g.Range(g.Sub(g.Squeeze(a.length), 1), -1, -1)
    angles = g.Mul(g.Unsqueeze(g.Cast(countdown, to=TensorProto.FLOAT), [0, 2]), [0.5, 0.1, 0.02])
    terms = a.against(a.project(g.Sin(angles), 3))

    zeros = g.ConstantOfShape(g.Concat(g.Shape(terms, end=3), [1], axis=0))
    return g.Add(plain(a), drop_first_row(a, g.Concat(zeros, terms, axis=3), "T"))


def clipped_embeddings(a):
    """Shaw's: a vector for each distance up to a limit."""
    g = a.g
    vectors = g.Gather(g.random(8, a.size), g.Add(g.Clip(a.ages, -2, 5), 2))
    return g.Add(plain(a), g.Einsum(a.query, vectors, equation="bhld,lrd->bhlr"))


# A weighting turns scores and a mask into weights.


def replaced(fill):
    return lambda g, scores, shown: g.Softmax(g.Where(shown, scores, np.float32(fill)))


def added(fill):
    return lambda g, scores, shown: g.Softmax(g.Add(scores, g.Where(shown, 0.0, np.float32(fill))))


def masked_twice(g, scores, shown):
    hidden = g.Not(shown)
    return g.Where(hidden, 0.0, g.Softmax(g.Where(hidden, -1e4, scores)))


def by_hand(g, scores, shown):
    masked = g.Where(shown, scores, -np.inf)
    raised = g.Exp(g.Sub(masked, g.ReduceMax(masked, [-1])))
    return g.Div(raised, g.ReduceSum(raised, [-1]))


def with_sinks(g, scores, shown):
    """As in GPT-OSS: one more score in each row takes a share of the weight."""
    masked = g.Add(scores, g.Where(shown, 0.0, LOWEST))
    sinks = g.Expand(0.5, g.Concat(g.Shape(masked, end=3), [1], axis=0))
    joined = g.Concat(masked, sinks, axis=-1)
    return g.Slice(g.Softmax(g.Sub(joined, g.ReduceMax(joined, [-1]))), [0], [-1], [-1])


def by_logarithm(g, scores, shown):
    return g.Softmax(g.Add(scores, g.Log(g.Cast(shown, to=TensorProto.FLOAT))))


def without_softmax(g, scores, shown):
    """As retention and linear attention are written for training."""
    return g.Mul(g.Mul(scores, 0.05), g.Cast(shown, to=TensorProto.FLOAT))


SCORINGS = (
    plain,
    alibi,
    buckets,
    capped,
    absolute_positions,
    shifted_positions,
    gathered_positions,
    clipped_embeddings,
    talking_heads,
)
WEIGHTINGS = (
    replaced(-np.inf),
    replaced(-1e3),
    added(LOWEST),
    added(-1e4),
    masked_twice,
    by_hand,
    with_sinks,
    by_logarithm,
    without_softmax,
)

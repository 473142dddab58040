"""Seeded random graphs that can stream."""

import itertools

import numpy as np
from stream_graph import TO_THE_END, RandomGraph, Signal, TooShortError
from stream_layers import CHANGERS, KEEPERS

FEWEST_STEPS, MOST_STEPS = 2, 7
MOST_FRAMES = 2000


def branch(g, x):
    for _ in range(g.between(1, 2)):
        x = g.pick(*KEEPERS)(g, x)
    return x


def join(g, left, right):
    op = g.pick("Add", "Add", "Sub", "Max", "Gate", "Concat")
    if op == "Concat":
        return left.then(g.Concat(left.name, right.name, axis=1), channels=2 * left.channels)
    if op == "Gate":
        return left.then(g.Mul(left.name, g.Sigmoid(right.name)))
    return left.then(g.node(op, left.name, right.name))


def residual(g, x):
    return join(g, x, branch(g, x))


def fork(g, x):
    return join(g, branch(g, x), branch(g, x))


def add_static_input(g, x):
    condition = g.input(g.random(g.batch, x.channels), ["batch", x.channels])
    return x.then(g.Add(x.name, g.Unsqueeze(g.Tanh(condition), [2])))


def side_output(g, x):
    """The signal as it is here, or a few frames from one of its ends."""
    bounds = g.pick(None, None, (0, 3), (-2, TO_THE_END))
    g.output(g.Slice(x.name, [bounds[0]], [bounds[1]], [2]) if bounds else g.Neg(x.name))
    return x


STEPS = (*KEEPERS, *CHANGERS * 2, *(residual, fork) * 4, add_static_input, *(side_output,) * 2)


def streamed_input(g, channels, lengths):
    name = g.input(g.random(g.batch, channels, lengths.max()), ["batch", channels, "time"])
    return Signal(name, channels, lengths)


def build(g, lengths):
    """Returns the most frames that any value has."""
    x = streamed_input(g, g.width(), lengths)
    if g.between(0, 3) == 0:
        x = join(g, branch(g, x), streamed_input(g, x.channels, lengths))

    longest = lengths.max()
    for _ in range(g.between(FEWEST_STEPS, MOST_STEPS)):
        x = g.pick(*STEPS)(g, x)
        longest = max(longest, x.lengths.max())

    g.output(x.name)
    return longest


def random_case(seed):
    """A graph, and three sets of feeds, of which one is often shorter than a kernel."""
    for attempt in itertools.count():
        g = RandomGraph([seed, attempt])
        shortest = 1 + seed % 4 if seed % 2 == seed // 4 % 2 else g.between(5, 30)
        lengths = np.array([shortest, g.between(31, 60), g.between(200, 400)])
        try:
            if build(g, lengths) <= MOST_FRAMES:
                break
        except TooShortError:
            continue

    return g, [
        {name: feed[..., :length] if feed.ndim == 3 else feed for name, feed in g.feeds.items()}
        for length in lengths
    ]

"""A graph that is drawn at random, and the signals of [batch, channels, time] that run in it."""

from dataclasses import dataclass, replace

import numpy as np
from graphs import Graph

TO_THE_END = 2**63 - 1


class TooShortError(Exception):
    """One of the signals has too few frames for the layer that was drawn."""


@dataclass(frozen=True)
class Signal:
    name: str
    channels: int
    lengths: np.ndarray  # its frames, for each of the signals that the graph will get

    def __post_init__(self):
        self.require(1)

    def require(self, frames):
        if self.lengths.min() < frames:
            raise TooShortError

    def then(self, name, **changes):
        return replace(self, name=name, **changes)


class RandomGraph(Graph):
    def __init__(self, seed):
        super().__init__(seed=seed)
        self.batch = self.between(1, 2)

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def width(self):
        """Sizes on both sides of a vector's."""
        return self.pick(1, 2, 3, 4, 6, 8, 17)

    def weight(self, *shape, fan_in):
        return self.random(*shape) / np.float32(np.sqrt(fan_in))

    def swapped(self, name):
        return self.Transpose(name, perm=[0, 2, 1])

    def length_of(self, x):
        return self.Shape(x.name, start=2)

    def positions(self, x):
        return self.Range(0, self.Gather(self.Shape(x.name), 2), 1)

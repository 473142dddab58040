"""A graph that draws its own sizes, attributes and kinds of operand from its seed."""

import numpy as np
from graphs import Graph


class SeededGraph(Graph):
    def symbolic(self, array):
        """An input each of whose axes has a symbol of its own."""
        return self.input(array, [f"size_{next(self.numbers)}" for _ in np.shape(array)])

    def operand(self, array):
        """A constant, or an input of fixed or symbolic shape, as the seed has it."""
        return self.pick(self.constant, self.input, self.symbolic)(np.asarray(array))

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def sizes(self, count, low=1, high=5):
        """Seeded integers from `low` to `high`, both included."""
        return self.rng.integers(low, high + 1, count).tolist()

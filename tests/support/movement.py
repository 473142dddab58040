"""Seeded random cases for operators that move elements about."""

import numpy as np
from graphs import Graph

DTYPES = (np.float32, np.float64, np.float16, np.int64, np.int32, np.int8, np.uint8, np.bool_)


class Case(Graph):
    """A graph with a random opset and dtype, whose shapes and operands take random forms."""

    def __init__(self, seed, opsets=range(7, 24), dtypes=DTYPES):
        super().__init__(seed=seed)
        self.opset = self.pick(opsets)
        self.dtype = self.pick(dtypes)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        """Both ends are included."""
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def sizes(self, low_rank=1, high_rank=5, may_be_empty=True):
        shape = [self.between(1, 5) for _ in range(self.between(low_rank, high_rank))]
        if shape and may_be_empty and self.chance(0.1):
            shape[self.between(0, len(shape) - 1)] = 0
        return shape

    def axes(self, rank, count):
        return [int(axis) for axis in self.rng.permutation(rank)[:count]]

    def spell(self, axis, rank):
        """Opset 11 began to count axes from the back."""
        return axis - rank if self.opset >= 11 and self.chance() else axis

    def data(self, shape):
        """An input of the case's dtype, with some axes symbolic."""
        declared = [f"n{next(self.numbers)}" if self.chance() else size for size in shape]
        return self.input(self.random(*shape, dtype=self.dtype), declared)

    def operand(self, values, dtype=np.int64):
        """A constant, or else an input that is only known at run time."""
        array = np.asarray(values, dtype)
        return self.constant(array) if self.chance(0.6) else self.input(array)

    def result(self, *names):
        """Outputs values and their shapes, which the optimizer answers from the formulas."""
        names = [name for name in names if name]
        return self.output(*names, *[self.Shape(name) for name in names])


def check_cases(check, build, count=60, **choices):
    """Compares `count` graphs, each filled in by `build`, with ONNX Runtime."""
    for seed in range(count):
        case = Case(seed, **choices)
        build(case)
        check.add(case)
    check.run()


def inferred_shape(check, graph):
    """The first output's shape, as formulas."""
    return check.info(graph)["outputs"][0]["shape"]

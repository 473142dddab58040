"""Seeded arrays of any rank, empty ones included, and comparing results with NumPy's."""

import numpy as np
from seeded import SeededGraph

NUMBERS = [np.float32, np.float64, np.float16, np.int64, np.int32, np.int8, np.uint8]


class Draw(SeededGraph):
    def shape(self, least_rank=0):
        rank = self.rng.integers(least_rank, 5)
        return [self.pick(0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 9) for _ in range(rank)]

    def array(self, dtypes=NUMBERS, least_rank=0):
        return self.random(*self.shape(least_rank), dtype=self.pick(*dtypes))

    def broadcastable(self, shape, dtype):
        """An array that broadcasts to `shape`."""
        tail = shape[self.rng.integers(len(shape) + 1) :]
        return self.random(*[self.pick(size, size, 1) for size in tail], dtype=dtype)

    def number(self, low, high):
        return self.sizes(1, low, high)[0]

    def axis(self, rank):
        return self.number(-rank, rank - 1)

    def axes(self, rank, count=None):
        """Distinct axes in any order, some of them negative."""
        count = self.number(0, rank) if count is None else count
        return [int(axis) - self.pick(0, rank) for axis in self.rng.permutation(rank)[:count]]


def draws(count=40):
    return (Draw(seed=seed) for seed in range(count))


def assert_same(actual, expected):
    if isinstance(expected, list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


def assert_close(actual, expected, dtype=None):
    """Within a few roundings of `dtype`, which is by default that of `expected`."""
    expected = np.asarray(expected)
    dtype = np.dtype(dtype or expected.dtype)
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)

    if dtype.kind == "f":
        tolerance = {2: 2e-3, 4: 2e-6, 8: 1e-13}[dtype.itemsize]
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    else:
        assert_same(actual, expected.astype(dtype))

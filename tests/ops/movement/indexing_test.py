"""The gathers and the scatters."""

import math

import numpy as np
import pytest
from graphs import Graph
from movement import Case, check_cases
from oracle import specified
from seeded import SeededGraph

REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}


def indices(g, size, shape):
    return g.rng.integers(-size, size, shape)


def coordinates(g, sizes, shape):
    return np.stack([indices(g, size, shape) for size in sizes], axis=-1)


def test_gather_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        axis = g.between(0, len(shape) - 1)
        picks = g.operand(indices(g, shape[axis], g.sizes(0, 2)), g.pick([np.int32, np.int64]))
        data = g.data(shape) if g.chance(0.7) else g.random(*shape, dtype=g.dtype)
        g.result(g.Gather(data, picks, axis=g.spell(axis, len(shape))))

    check_cases(check, build, count=100)


def test_gather_follows_an_index_that_changes_between_runs(check):
    for table_is_constant in (True, False):
        g = Graph()
        table = g.random(5, 70)
        index = g.input(1)
        g.output(g.Gather(table if table_is_constant else g.input(table), index))
        rest = [] if table_is_constant else [table]
        check.add(g, also=[[np.array(other), *rest] for other in (3, -1)])
    check.run()


def test_large_gathers_match_onnx_runtime(check):
    for axis in range(3):
        g = Graph()
        x = g.input(g.random(30, 30, 30))
        check.add(g.output(g.Gather(x, g.input(indices(g, 30, (7, 11))), axis=axis)))
    check.run()


def element_indices(g, shape, axis):
    sizes = [g.between(1, size + (2 if i == axis else 0)) for i, size in enumerate(shape)]
    return indices(g, shape[axis], sizes).astype(g.pick([np.int32, np.int64]))


def test_gather_elements_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        axis = g.between(0, len(shape) - 1)
        picks = element_indices(g, shape, axis)
        picks = g.operand(picks, picks.dtype)
        g.result(g.GatherElements(g.data(shape), picks, axis=g.spell(axis, len(shape))))

    check_cases(check, build, opsets=range(11, 24))


def test_gather_nd_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        batch = g.between(0, len(shape) - 1) if g.opset >= 12 else 0
        indexed = shape[batch : g.between(batch + 1, len(shape))]
        picks = coordinates(g, indexed, shape[:batch] + g.sizes(0, 2, may_be_empty=False))
        attrs = {"batch_dims": batch} if batch else {}
        g.result(g.GatherND(g.data(shape), g.operand(picks), **attrs))

    check_cases(check, build, opsets=range(11, 24))


def test_scatter_elements_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        axis = g.between(0, len(shape) - 1)
        places = element_indices(g, shape, axis)
        x = g.data(shape)
        op = "ScatterElements" if g.opset >= 11 else "Scatter"
        updates = g.data(places.shape)
        y = g.node(op, x, g.operand(places, places.dtype), updates, axis=g.spell(axis, len(shape)))
        g.result(y)

    check_cases(check, build, opsets=range(9, 24))


def test_scatter_nd_matches_onnx_runtime(check):
    def build(g):
        shape = g.sizes(may_be_empty=False)
        indexed = shape[: g.between(1, len(shape))]
        count = g.between(0, math.prod(indexed))
        distinct = g.rng.permutation(math.prod(indexed))[:count]
        places = np.stack(np.unravel_index(distinct, indexed), axis=-1)
        places -= g.rng.integers(0, 2, places.shape) * indexed
        updates = g.data([count, *shape[len(indexed) :]])
        g.result(g.ScatterND(g.data(shape), g.operand(places), updates))

    check_cases(check, build, opsets=range(11, 24))


@pytest.mark.parametrize("reduction", REDUCTIONS)
def test_reductions_match_numpy_at_repeated_indices(check, reduction):
    for dtype in (np.float16, np.float32, np.float64, np.int8, np.int64, np.uint16, np.bool_):
        g = Case(0, opsets=[18])
        data, updates = g.random(3, 150, dtype=dtype), g.random(5, 150, dtype=dtype)
        rows = indices(g, 3, (5, 1))
        x, new = g.input(data), g.input(updates)
        g.output(g.ScatterND(x, rows, new, reduction=reduction))
        g.output(g.ScatterElements(x, rows.repeat(150, 1), new, reduction=reduction))

        expected = data.copy()
        REDUCTIONS[reduction].at(expected, rows[:, 0], updates)
        check.add(g, expected=[expected, expected])
    check.run()


def test_a_scatter_leaves_its_input_for_other_readers(check):
    g = Graph()
    x = g.Transpose(g.input(g.random(30, 40)))
    once = g.ScatterND(x, [[1]], g.random(1, 30))
    twice = g.ScatterND(once, [[2]], g.random(1, 30))
    check(g.output(g.Concat(twice, x, axis=1)))


@pytest.mark.parametrize("index", [3, -4, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize(
    "op", ["Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND"]
)
def test_a_bad_index_is_an_error(check, op, index):
    g = Graph()
    updates = {"ScatterElements": [g.random(1, 1)], "ScatterND": [g.random(1, 2)]}.get(op, [])
    g.output(g.node(op, g.input(g.random(3, 2)), g.input([[index]]), *updates))
    check.refuses(g, f"the index {index} is outside axis 0")


@pytest.mark.parametrize(
    ("op", "index_shape", "update_shape", "fragment"),
    [
        ("GatherElements", (1, 3), None, "larger than the data along axis 1"),
        ("GatherElements", (1,), None, "rank 1"),
        ("GatherND", (1, 3), None, "3 coordinates"),
        ("ScatterElements", (1, 2), (1, 1), "axis 1 of the updates"),
        ("ScatterND", (1, 1), (1,), "updates have rank 1"),
    ],
)
def test_shapes_that_do_not_fit_are_refused(check, op, index_shape, update_shape, fragment):
    g = Graph()
    updates = [g.random(*update_shape)] if update_shape else []
    g.output(g.node(op, g.input(g.random(3, 2)), np.zeros(index_shape, np.int64), *updates))
    check.refuses(g, fragment)


def lattice(g, size):
    """Indices into an axis that are evenly spaced, but for one now and then."""
    grids = np.indices(g.sizes(1, 2, may_be_empty=False))
    picks = sum(grid * g.between(-2, 3) for grid in grids)
    picks = (picks - picks.min() + g.between(0, 2)) % size
    if g.chance(0.2):
        picks.flat[-1] = g.between(0, size - 1)
    return np.where(g.rng.random(picks.shape) < 0.3, picks - size, picks)


def test_evenly_spaced_gathers_match_onnx_runtime(check):
    def build(g):
        shape = g.sizes(1, 3, may_be_empty=False)
        axis = g.between(0, len(shape) - 1)
        shape[axis] = 24
        g.result(g.Gather(g.data(shape), lattice(g, 24), axis=axis))

    check_cases(check, build, opsets=range(11, 24))


def test_assignments_to_slices_match_onnx_runtime(check):
    def build(g):
        shape = [size + 2 for size in g.sizes(1, 4, may_be_empty=False)]
        width = g.between(1, len(shape))
        ranges = [np.arange(size)[g.between(0, 2) :: g.pick([1, 1, 2, -1])] for size in shape]
        places = np.stack(np.meshgrid(*ranges[:width], indexing="ij"), axis=-1)
        updates = g.data([*places.shape[:-1], *shape[width:]])
        g.result(g.ScatterND(g.data(shape), places, updates))

    check_cases(check, build, opsets=range(11, 24))


def test_the_last_of_evenly_spaced_updates_to_one_place_stays(check):
    g = Graph()
    updates = g.random(9, 3)
    places = np.add.outer(np.arange(9), np.arange(3))[..., None]
    g.output(g.ScatterND(g.input(g.random(11)), places, g.input(updates)))
    check(g, expected=[np.concatenate([updates[:, 0], updates[-1, 1:]])])


def test_evenly_spaced_indices_may_not_run_past_the_end(check):
    g = Graph()
    g.output(g.Gather(g.input(g.random(100), shape=["size"]), np.arange(101)))
    check.refuses(g, "the index 100 is outside axis 0")


def test_scattered_updates_are_averaged_with_the_data(check):
    for seed in range(80):
        g = SeededGraph(29, seed)
        dtype = g.pick(np.float32, np.float64, np.int8, np.int64, np.uint64)
        data = g.random(4, 3, 2, dtype=dtype)
        if seed % 2:
            width = g.pick(0, 1, 2, 3)
            op, indices = "ScatterND", g.rng.integers(-2, 2, (7, width), np.int32)
            updates = g.random(7, *data.shape[width:], dtype=dtype)
        else:
            op, indices = "ScatterElements", g.rng.integers(-4, 4, (6, 2, 2))
            updates = g.random(*indices.shape, dtype=dtype)

        g.output(g.node(op, *map(g.operand, (data, indices, updates)), reduction="mean"))
        check.add(g, expected=specified(g))
    check.run()


@pytest.mark.parametrize("large", [np.int64(2**63 - 1), np.uint64(2**64 - 1), np.float64(1.5e308)])
def test_a_scattered_mean_does_not_overflow(check, large):
    g = SeededGraph(29)
    terms = np.full(3, large)
    g.output(g.ScatterElements(g.input(terms), [0, 0, 0], terms, reduction="mean"))
    check(g, expected=[terms])


@pytest.mark.parametrize("shape", [(1, 0), ("time", 0)])
def test_an_index_without_coordinates_reaches_the_whole_tensor(check, shape):
    g = SeededGraph(29)
    update = g.random(1, 2, 3)
    indices = g.input(np.zeros((1, 0), np.int64), shape)
    check(g.output(g.ScatterND(g.input(g.random(2, 3)), indices, update)), expected=[update[0]])


@pytest.mark.parametrize("axis", [0, 1])
def test_thousands_of_elements_are_gathered_from_either_end(check, axis):
    g = Graph()
    indices = g.rng.integers(-3, 50, (70, 75))
    g.output(g.GatherElements(g.input(g.random(80, 90)), g.input(indices), axis=axis))
    check(g)

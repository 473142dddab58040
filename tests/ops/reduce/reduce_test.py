"""The Reduce operators, ArgMax and ArgMin."""

import itertools

import numpy as np
import pytest
from graphs import FLOATS, INTEGERS, Graph, edge_values

DEFINITIONS = {
    "ReduceSum": np.sum,
    "ReduceMean": np.mean,
    "ReduceProd": np.prod,
    "ReduceMin": np.min,
    "ReduceMax": np.max,
    "ReduceSumSquare": lambda x, **how: np.sum(x * x, **how),
    "ReduceL1": lambda x, **how: np.sum(abs(x), **how),
    "ReduceL2": lambda x, **how: np.sqrt(np.sum(x * x, **how)),
    "ReduceLogSum": lambda x, **how: np.log(np.sum(x, **how)),
    "ReduceLogSumExp": np.logaddexp.reduce,
}


def add_all_reductions(check, x, axes, keepdims=1, **tolerances):
    g = Graph()
    name = g.input(x)
    g.output(*[g.node(op, name, list(axes), keepdims=keepdims) for op in DEFINITIONS])

    with np.errstate(all="ignore"):
        wide = x.astype(np.float64)
        exact = [f(wide, axis=axes, keepdims=bool(keepdims)) for f in DEFINITIONS.values()]
        check.add(g, expected=[np.asarray(y).astype(x.dtype) for y in exact], **tolerances)


@pytest.mark.parametrize("dtype", FLOATS)
def test_every_set_of_axes(check, dtype):
    x = (Graph().random(3, 1, 5, 2, 9) / 4 + 0.5).astype(dtype)
    epsilon = float(np.finfo(dtype).eps)
    for count in range(1, 6):
        for axes in itertools.combinations(range(-2, 3), count):
            add_all_reductions(check, x, axes, count % 2, rtol=16 * epsilon, atol=16 * epsilon)
    check.run()


def test_long_sequences_and_many_of_them(check):
    cases = [((300, 700), (1,)), ((700, 300), (0,)), ((150_000,), (0,)), ((70_000, 3), (0,))]
    cases += [((2, 70_000), (1,)), ((40_000, 2), (1,)), ((30, 50, 70), (0, 2))]
    for shape, axes in cases:
        add_all_reductions(check, Graph().random(*shape) / 100 + 1, axes, rtol=2e-6, atol=0)
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nan_and_infinity(check, dtype):
    special = np.array([np.nan, np.inf, -np.inf, 1000, 0, -1], dtype)
    pairs = np.array(list(itertools.product(special, repeat=2)))
    add_all_reductions(check, pairs, (1,))
    add_all_reductions(check, pairs.T.copy(), (0,))
    check.run()


def test_integers_are_exact_and_wrap(check):
    for dtype in INTEGERS:
        g = Graph()
        x = np.stack([edge_values(dtype), edge_values(dtype)[::-1] // 3])
        ops = ["ReduceSum", "ReduceProd", "ReduceMin", "ReduceMax", "ReduceSumSquare", "ReduceL1"]
        g.output(*[g.node(op, g.input(x), [0], keepdims=0) for op in ops])
        expected = [DEFINITIONS[op](x, axis=0).astype(dtype) for op in ops]
        check.add(g, expected=expected, rtol=0, atol=0)
    check.run()


def test_fractions_of_integers_are_cut_off(check):
    g = Graph()
    x = g.input(np.int32([[3, 4, 1], [-9, -1, 30], [-3, -4, 0]]))
    g.output(*[g.node(op, x, [1], keepdims=0) for op in ["ReduceMean", "ReduceL2"]])
    g.output(g.ReduceLogSumExp(x, [1], keepdims=0))
    check(g, expected=np.int32([[2, 6, -2], [5, 31, 5], [4, 30, 0]]))


def test_an_empty_set_gives_the_identity(check):
    g = Graph()
    x = g.input(g.random(2, 0))
    g.output(*[g.node(op, x, [1], keepdims=0) for op in DEFINITIONS])
    identities = [0, np.nan, 1, np.inf, -np.inf, 0, 0, 0, -np.inf, -np.inf]
    check.add(g, expected=[np.full(2, value, np.float32) for value in identities])

    for dtype, low, high in [(np.int8, -128, 127), (np.uint32, 0, 2**32 - 1), (np.bool_, 0, 1)]:
        g = Graph()
        x = g.input(np.zeros(0, dtype))
        g.output(g.ReduceMax(x, keepdims=0), g.ReduceMin(x, keepdims=0))
        check.add(g, expected=[dtype(low), dtype(high)], rtol=0, atol=0)
    check.run()


def test_no_axes_mean_all_or_none(check):
    for shape in [(), (4, 5)]:
        g = Graph()
        x = g.random(*shape)
        name, no_axes = g.input(x), np.zeros(0, np.int64)
        g.output(g.ReduceL1(name, keepdims=0), g.ReduceL1(name, no_axes, keepdims=0))
        g.output(g.ReduceL1(name, no_axes, noop_with_empty_axes=1))
        check.add(g, expected=[abs(x).sum(), abs(x).sum(), abs(x)])
    check.run()


def test_axes_as_attributes_and_as_data(check):
    g = Graph(opset=11)
    check.add(
        g.output(*[g.node(op, g.input(g.random(2, 3) ** 2), axes=[-1]) for op in DEFINITIONS])
    )

    for axes, others in [([1], [-1]), ([0, 2], [1, 0])]:
        g = Graph()
        x = g.random(2, 3, 4)
        data, chosen = g.input(x), g.input(axes)
        g.output(g.Neg(g.ReduceSum(data, chosen)), g.ReduceMax(data, chosen, keepdims=0))
        check.add(g, also=[[x, np.array(others)]])
    check.run()


def test_an_axis_out_of_range_is_refused(check):
    g = Graph()
    check.refuses(g.output(g.ReduceSum(g.input(g.random(2, 3)), [2])), "axis 2")


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64, np.int64, np.uint8])
def test_places_of_extremes_among_ties(check, dtype):
    for axis, last in itertools.product(range(-1, 2), range(2)):
        g = Graph()
        x = g.random(5, 150, 60, dtype=np.int8).astype(dtype)
        if dtype in FLOATS:
            x[g.rng.random(x.shape) < 0.002] = np.nan

        how = {"axis": axis, "keepdims": last, "select_last_index": last}
        g.output(g.ArgMax(g.input(x), **how), g.ArgMin(g.input(x), **how))

        searched = np.flip(x, axis) if last else x
        places = [find(searched, axis, keepdims=last) for find in (np.argmax, np.argmin)]
        check.add(g, expected=[x.shape[axis] - 1 - p if last else p for p in places], atol=0)
    check.run()


def test_large_integers_are_told_apart(check):
    g = Graph()
    check(g.output(g.ArgMax(g.input([2**62, 2**62 + 1, 2**62]))), expected=[[1]], atol=0)


def test_an_empty_axis_has_no_extreme(check):
    g = Graph()
    check.refuses(g.output(g.ArgMax(g.input(g.random(0, 3)))), "no extreme")


@pytest.mark.parametrize("length", [5, 300, 70_000])
def test_bits_depend_on_neither_threads_nor_neighbours(check, tmp_path, length):
    g = Graph()
    x = g.input(g.random(length, 9), name="x")
    np.save(tmp_path / "x.npy", g.feeds[x])
    alone = g.Gather(x, [4], axis=1)
    g.output(g.ReduceSum(x, [0]), g.ReduceSum(g.Transpose(x), [1]), g.ReduceSum(alone, [0]))
    (tmp_path / "model.onnx").write_bytes(g.model().SerializeToString())

    sums = []
    for threads in [1, 3]:
        saved = tmp_path / f"{threads}.npz"
        flags = ["-i", tmp_path / "x.npy", "-o", saved, "--threads", threads, "--no-optimize"]
        assert check.command("run", tmp_path / "model.onnx", *flags).returncode == 0
        sums += [array.ravel()[array.size // 2] for array in np.load(saved).values()]
    assert sums == [sums[0]] * 6

"""The pools, local and global."""

import itertools

import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session
from seeded import SeededGraph
from streams import check_stream


def random_pool(op, seed, dtype=np.float32, outputs=1):
    g = Graph(opset=22, seed=seed)
    rng = g.rng
    rank = int(rng.integers(1, 4))
    kernel = rng.integers(1, 5, rank)
    attrs = {"kernel_shape": kernel.tolist(), "strides": rng.integers(1, 4, rank).tolist()}

    if rng.random() < 0.25:
        attrs["auto_pad"] = str(rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"]))
        attrs["strides"] = np.minimum(attrs["strides"], kernel).tolist()
    else:
        attrs["pads"] = rng.integers(0, np.tile(kernel, 2)).tolist()
        attrs["dilations"] = rng.integers(1, 3, rank).tolist()
        attrs["ceil_mode"] = int(rng.integers(2))

    name, values = {
        "MaxPool": ("storage_order", [0, 1]),
        "AveragePool": ("count_include_pad", [0, 1]),
        "LpPool": ("p", [1, 2, 3]),
    }[op]
    attrs[name] = int(rng.choice(values))

    shape = [2, int(rng.integers(1, 45)), *(2 * kernel + rng.integers(0, 5, rank)).tolist()]
    x = g.input(g.random(*shape, dtype=dtype), shape=[f"size_{i}" for i in range(rank + 2)])
    results = g.node(op, x, outputs=outputs, **attrs)
    return g.output(*results) if outputs > 1 else g.output(results)


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
def test_random_shapes_and_attributes(check, op):
    for seed in range(80):
        check.add(random_pool(op, seed))
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int8, np.uint8])
def test_indices_name_the_first_maximum(check, dtype):
    for seed in range(20):
        check.add(random_pool("MaxPool", seed, dtype, outputs=2))
    check.run()


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("dtype, tolerance", [(np.float16, 2e-3), (np.float64, 1e-5)])
def test_other_float_types_agree_with_float32(check, op, dtype, tolerance):
    for seed in range(10):
        single = random_pool(op, seed)
        [expected] = reference_session(single.model()).run(None, single.feeds)
        g = random_pool(op, seed, dtype)
        check.add(g, expected=[expected.astype(dtype)], rtol=tolerance, atol=tolerance)
    check.run()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_global_pools(check, dtype):
    for shape in [(2, 37, 5), (1, 3, 7, 6), (2, 1, 3, 2, 4), (1, 8, 1, 1), (0, 2, 3)]:
        g = Graph()
        data = g.random(*shape, dtype=dtype)
        x = g.input(data, shape=[f"size_{i}" for i in range(len(shape))])
        g.output(g.GlobalMaxPool(x), g.GlobalAveragePool(x))
        g.output(g.GlobalLpPool(x), g.GlobalLpPool(x, p=3))

        over = {"axis": tuple(range(2, len(shape))), "keepdims": True}
        norms = [(abs(data) ** p).sum(**over) ** (1 / p) for p in (2, 3)]
        check.add(g, expected=[data.max(**over), data.mean(**over), *norms])
    check.run()


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
def test_a_window_may_overhang_the_input_by_less_than_a_stride(check, op):
    for kernel, stride, pad in itertools.product([2, 3, 4], [1, 2, 3, 5], [0, 1]):
        g = Graph(opset=22)
        x = g.input(g.random(1, 2, 9), [1, 2, "n"])
        y = g.node(op, x, kernel_shape=[kernel], strides=[stride], pads=[pad, 0])
        shorter = [[g.random(1, 2, n)] for n in range(max(kernel - pad - stride, 1), 6)]
        check.add(g.output(y, g.Shape(y)), also=shorter)
    check.run()


def test_an_empty_input_has_no_window(check):
    g = Graph()
    nothing = g.random(1, 1, 0)
    g.output(g.MaxPool(g.input(nothing, [1, 1, "n"]), kernel_shape=[2], strides=[3]))
    check(g, expected=[nothing])


def test_the_sizes_of_chained_pools_are_right_for_short_inputs(check):
    for seed in range(40):
        g = SeededGraph(seed=seed)
        x = g.input(g.random(1, 1, 300), [1, 1, "n"])
        least = 1
        layers = [(g.pick(1, 2, 3), g.pick(1, 2, 3), g.pick(0, 0, 1)) for _ in range(4)]
        for kernel, stride, ceil_mode in layers:
            x = g.MaxPool(x, kernel_shape=[kernel], strides=[stride], ceil_mode=ceil_mode)
        for kernel, stride, _ in layers[::-1]:
            least = max(kernel - stride + 1, 1) if least == 1 else (least - 1) * stride + kernel
        check.add(g.output(x, g.Shape(x)), also=[[g.random(1, 1, least + n)] for n in range(12)])
    check.run()


def halving_pools(count):
    g = Graph()
    x = g.input(g.random(1, 2, 40), [1, 2, "time"])
    for _ in range(count):
        x = g.AveragePool(x, kernel_shape=[2], strides=[2])
    return g.output(x)


def test_a_chain_of_pools_has_a_short_formula(check):
    shape = check.info(halving_pools(20))["outputs"][0]["shape"]
    assert shape[2] == f"max(min(time, 1), floor(time / {2**20}))"


def test_a_signal_shorter_than_a_window_streams(shell):
    g = halving_pools(3)
    signals = [dict.fromkeys(g.feeds, g.random(1, 2, length)) for length in (1, 3, 7, 8, 17)]
    check_stream(shell, g, signals=signals)


def test_the_maximum_of_minus_infinity_is_minus_infinity(check):
    g = Graph()
    x = g.input(np.float32([[[-np.inf, -np.inf, np.nan, 1, 2, np.nan]]]))
    g.output(g.MaxPool(x, kernel_shape=[2], strides=[2]))
    check(g, expected=[np.float32([[[-np.inf, 1, 2]]])])


@pytest.mark.parametrize(
    "shape, attrs, fragment",
    [
        ((1, 2, 5), {}, '"kernel_shape" is missing'),
        ((1, 2), {"kernel_shape": [1]}, "spatial axis"),
        ((1, 2, 5), {"kernel_shape": [2], "p": 0}, '"p" must be positive'),
        ((1, 2, 5), {"kernel_shape": [2**40]}, '"kernel_shape" holds'),
    ],
)
def test_a_faulty_node_is_refused(check, shape, attrs, fragment):
    g = Graph()
    check.refuses(g.output(g.LpPool(g.input(g.random(*shape)), **attrs)), fragment)


def test_a_global_maximum_ignores_nan(check):
    g = Graph()
    x = g.random(1, 3, 4, 5)
    x[0, 1, 2, 3] = np.nan
    g.output(g.GlobalMaxPool(g.input(x)))
    check(g, expected=[np.nanmax(x, axis=(2, 3), keepdims=True)])

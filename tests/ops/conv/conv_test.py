"""Conv and ConvTranspose."""

import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session
from streams import check_stream

OPS = ["Conv", "ConvTranspose"]


def random_attributes(rng, op, rank):
    """The attributes and the kernel's shape, within what ONNX Runtime takes as the spec does."""

    def integers(low, high, count=rank):
        return rng.integers(low, high + 1, count).tolist()

    kernel, attrs = np.array(integers(1, 6 - rank)), {}
    if rng.random() < 0.7:
        attrs["strides"] = integers(1, 3)
    if rng.random() < 0.5:
        attrs["kernel_shape"] = kernel.tolist()

    strides = np.array(attrs.get("strides", [1] * rank))
    if rng.random() < 0.3:
        attrs["auto_pad"] = str(rng.choice(["VALID", "SAME_UPPER", "SAME_LOWER"]))
        attrs["strides"] = np.minimum(strides, kernel).tolist()
    else:
        attrs["pads"] = integers(0, 2, 2 * rank)
        attrs["dilations"] = integers(1, 2)
        if op == "ConvTranspose":
            attrs["output_padding"] = rng.integers(0, strides).tolist()
    return attrs, kernel.tolist()


def random_conv(op, seed, dtype=np.float32):
    """Returns the graph, and a larger input for its symbolic axes."""
    g = Graph(opset=[7, 11, 22][seed % 3], seed=seed)
    rank = int(g.rng.integers(1, 4))
    attrs, kernel = random_attributes(g.rng, op, rank)

    group = int(g.rng.choice([1, 1, 2, 3, 19]))
    inputs, outputs = (1, 1) if group == 19 else g.rng.integers(1, 40 // group, 2).tolist()
    channels = (outputs * group, inputs) if op == "Conv" else (inputs * group, outputs)
    sizes = [2 * size + int(g.rng.integers(3, 7)) for size in kernel]

    def data(*shape):
        return (g.random(*shape) / 4).astype(dtype)

    symbolic = ["batch", inputs * group, *(f"size_{axis}" for axis in range(rank))]
    x = g.input(data(2, inputs * group, *sizes), shape=symbolic)
    weights, bias = data(*channels, *kernel), data(outputs * group) if seed % 4 else None
    g.output(
        g.node(op, x, g.input(weights) if seed % 5 == 0 else weights, bias, group=group, **attrs)
    )

    larger = data(1, inputs * group, *(size + 1 for size in sizes))
    return g, [larger, *list(g.feeds.values())[1:]]


@pytest.mark.parametrize("op", OPS)
def test_random_shapes_and_attributes(check, op):
    for seed in range(120):
        g, larger = random_conv(op, seed)
        check.add(g, also=[larger])
    check.run()


@pytest.mark.parametrize("op", OPS)
def test_the_blas_baseline_agrees(check, op):
    for seed in range(30):
        check.add(random_conv(op, seed)[0])
    check.run("--gemm", "blas")


@pytest.mark.parametrize("op", OPS)
@pytest.mark.parametrize("dtype, tolerance", [(np.float16, 2e-3), (np.float64, 1e-5)])
def test_other_float_types_agree_with_float32(check, op, dtype, tolerance):
    for seed in range(20):
        single, _ = random_conv(op, seed)
        [expected] = reference_session(single.model()).run(None, single.feeds)
        g, _ = random_conv(op, seed, dtype)
        check.add(g, expected=[expected.astype(dtype)], rtol=tolerance, atol=tolerance)
    check.run()


@pytest.mark.parametrize("auto_pad", ["NOTSET", "SAME_UPPER", "SAME_LOWER"])
def test_output_shape_decides_the_pads(check, auto_pad):
    for output_shape in ([9, 8], [8, 7], [6, 5], [10, 9]):
        g = Graph()
        x, weights = g.input(g.random(1, 2, 3, 4)), g.random(2, 3, 3, 2)
        attrs = {"strides": [3, 2], "output_shape": output_shape, "auto_pad": auto_pad}
        check.add(g.output(g.ConvTranspose(x, weights, **attrs)))
    check.run()


def test_same_padding_counts_the_dilation(check):
    g = Graph()
    x = g.input(np.float32([[[1, 2, 3, 4, 5]]]))
    g.output(g.Conv(x, [[[1.0, 10.0]]], dilations=[3], auto_pad="SAME_UPPER"))
    check(g, expected=[np.float32([[[30, 41, 52, 3, 4]]])])


@pytest.mark.parametrize("op", OPS)
def test_empty_tensors(check, op):
    g = Graph()
    g.output(g.node(op, g.input(g.random(0, 2, 5)), g.random(2, 2, 1)))
    check.add(g, expected=[g.random(0, 2, 5)])

    g = Graph()
    weights = g.random(2, 0, 1) if op == "Conv" else g.random(0, 2, 1)
    g.output(g.node(op, g.input(g.random(1, 0, 2)), weights, [1.0, 2.0]))
    check.add(g, expected=[np.float32([[[1, 1], [2, 2]]])])
    check.run()


def test_output_sizes_are_formulas(check):
    g = Graph()
    x = g.input(g.random(1, 2, 9), shape=["batch", 2, "time"])
    g.output(g.Conv(x, g.random(4, 2, 3), pads=[4, 0], dilations=[2]))
    assert check.info(g)["outputs"][0]["shape"] == ["batch", 4, "time"]


@pytest.mark.parametrize(
    "weights, bias, attrs, fragment",
    [
        ((4, 3, 3), None, {}, "number of channels"),
        ((4, 2, 3, 3), None, {}, "differ in rank"),
        ((4, 2, 3), (3,), {}, "one element for each output channel"),
        ((3, 1, 3), None, {"group": 2}, "split into 2 groups"),
        ((4, 2, 3), None, {"group": 0}, "split into 0 groups"),
        ((4, 2, 3), None, {"strides": [0]}, '"strides" holds 0'),
        ((4, 2, 3), None, {"pads": [1]}, '"pads" has 1 entries'),
        ((4, 2, 3), None, {"kernel_shape": [2]}, "not the weights' shape"),
        ((4, 2, 0), None, {}, "kernel is empty"),
        ((4, 2, 9), None, {}, "too short"),
    ],
)
def test_a_faulty_node_is_refused(check, weights, bias, attrs, fragment):
    g = Graph()
    x = g.input(g.random(1, 2, 5))
    g.output(g.Conv(x, g.random(*weights), bias and g.random(*bias), **attrs))
    check.refuses(g, fragment)


@pytest.mark.parametrize(("filters", "group"), [(1, 1), (9, 1), (40, 10)])
def test_few_outputs_and_groups_of_four_run_whole_and_in_a_stream(check, shell, filters, group):
    g = Graph()
    x = g.input(g.random(1, 40, 6, 11), [1, 40, 6, "time"])
    weights = g.random(filters, 40 // group, 3, 3) / 8
    g.output(g.Relu(g.Conv(x, weights, g.random(filters), group=group, pads=[1] * 4)))
    check(g)
    check_stream(shell, g)


def test_an_infinite_weight_makes_nan_of_all_the_padding_that_it_meets(check):
    g = Graph()
    weights = np.ones((16, 2, 3, 3), np.float32)
    weights[0, 0, 0, 0] = np.inf
    x = g.input(np.ones((1, 2, 7, 7), np.float32))
    g.output(g.Conv(x, weights, dilations=[8, 8], pads=[8] * 4))

    expected = np.full((1, 16, 7, 7), 2, np.float32)
    expected[0, 0] = np.nan
    check(g, expected=[expected])

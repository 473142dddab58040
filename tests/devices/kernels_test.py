"""Each kernel on sizes that leave ragged edges. A graph holds many cases, since a process builds
each program once.
"""

import numpy as np
from graphs import Graph
from on_device import ON_DEVICE


def data(g, *shape):
    return g.input(g.random(*shape))


def test_products(check):
    g = Graph()
    for rows, depth, columns in [(5, 1, 2), (67, 19, 70), (9, 600, 33), (1, 300, 37), (40, 21, 1)]:
        x, weights, bias = data(g, rows, depth), g.random(depth, columns), g.random(columns)
        g.output(g.Relu(g.Add(g.Add(g.MatMul(x, weights), bias), data(g, rows, columns))))
        g.output(
            g.Gemm(data(g, depth, rows), data(g, columns, depth), transA=1, transB=1, alpha=0.5)
        )

    for left, right in [((2, 1, 6, 5), (3, 5, 7)), ((5,), (2, 5, 3)), ((3, 6, 0), (0, 4))]:
        g.output(g.MatMul(data(g, *left), data(g, *right)))
    check.whole(g, atol=1e-4)


def test_convolutions(check):
    g = Graph()
    x = data(g, 2, 6, 9, 7)
    g.output(g.Conv(x, g.random(11, 6, 3, 2), g.random(11), strides=[2, 1], pads=[1, 0, 2, 1]))
    g.output(g.Conv(x, g.random(18, 3, 2, 2), group=2, dilations=[3, 2]))
    g.output(g.Clip(g.Conv(x, g.random(6, 1, 3, 3), group=6, pads=[1] * 4), 0.0, 6.0))
    g.output(g.ConvTranspose(x, g.random(6, 9, 3, 4), strides=[2, 3], output_padding=[1, 0]))
    g.output(g.Conv(data(g, 1, 2, 4, 3, 5), g.random(8, 2, 2, 2, 3), auto_pad="SAME_LOWER"))
    g.output(g.MaxPool(x, kernel_shape=[3, 2], strides=[2, 2], pads=[1] * 4, ceil_mode=1))
    g.output(g.AveragePool(x, kernel_shape=[2, 3], pads=[1] * 4))
    check.whole(g)


def test_attention(check):
    g = Graph(23)
    for queries, keys, size in [(1, 5, 8), (70, 67, 20)]:
        query, key = data(g, 2, 2, queries, size), data(g, 2, 1, keys, size)
        operands = query, key, data(g, 2, 1, keys, size + 3)
        g.output(g.Attention(data(g, 2, 2, keys, size), *operands[1:], is_causal=1))
        g.output(g.Attention(*operands, data(g, 2, 1, queries, keys), softcap=3.0))
        g.output(g.Attention(*operands, g.input(g.random(queries, keys) > 0)))
    check.whole(g)


def test_norms_and_reductions(check):
    g = Graph()
    for length in (1, 7, 1100):
        x = data(g, 3, length)
        g.output(g.Softmax(x), g.LogSoftmax(x, axis=0), g.ArgMax(x, axis=1))
        g.output(g.LayerNormalization(x, g.random(length), g.random(length)))
        g.output(g.ReduceMean(x, [1]), g.ReduceMin(x, [0]), g.ReduceLogSumExp(x))

    g.output(g.ReduceSum(data(g, 4200, 33), [0]), g.ReduceL2(data(g, 3, 4, 5), [0, 2]))
    check.whole(g, atol=1e-4)


def test_movement(check):
    g = Graph()
    x = data(g, 2, 35, 9)
    g.output(g.Transpose(x, perm=[0, 2, 1]), g.Slice(x, [-1, 1], [0, 8], [1, 2], [-3, 2]))
    g.output(g.Concat(x, g.Expand(data(g, 35, 1), [2, 35, 4]), axis=2))
    g.output(g.Pad(x, [0, 2, 1, 0, -3, 4], mode="reflect"))
    g.output(g.Resize(x, None, [1.0, 0.6, 2.0], mode="linear"))
    g.output(g.Gather(x, g.input(np.int64([[34, -35], [3, 3]])), axis=1))
    check.whole(g)


def test_a_chain_is_one_kernel(check):
    g = Graph()
    x = g.Sub(data(g, 3, 1, 50), data(g, 7, 1))
    g.output(g.Div(g.Mul(g.Sin(x), data(g, 50)), g.Add(g.Abs(x), 1.0)))

    assert check.placement(g)["nodes"] == 1
    check.whole(g)


def test_a_bad_index_is_an_error(check):
    g = Graph()
    g.output(g.Gather(data(g, 4, 3), g.input(np.int64([1, 4, 2]))))

    result = check.command("test", check.write(g, expected=[np.zeros(1)]), *ON_DEVICE)
    assert result.returncode == 1
    assert "index 4 " in result.stdout

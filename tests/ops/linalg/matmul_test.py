"""MatMul and Gemm."""

import itertools

import numpy as np
import pytest
from graphs import Graph
from seeded import SeededGraph

SHAPES = [
    ((5,), (5,)),
    ((5,), (5, 19)),
    ((7, 5), (5,)),
    ((5,), (2, 3, 5, 4)),
    ((2, 3, 4, 5), (5,)),
    ((1, 70), (70, 130)),
    ((2, 3, 13, 9), (9, 17)),
    ((4, 9), (3, 9, 17)),
    ((2, 1, 7, 3), (5, 3, 20)),
    ((8, 40, 50), (8, 50, 60)),
    ((3, 40, 50), (3, 50, 60)),
    ((1, 1, 4, 3), (1, 3, 2)),
    ((3, 0), (0, 4)),
    ((0, 3), (3, 4)),
    ((0, 2, 3), (1, 3, 4)),
]
DTYPES = [np.float32, np.float16, np.float64, np.int32, np.int64, np.uint32, np.uint64]


def queue(check, g, expected, dtype):
    tolerance = {np.float16: 1e-3, np.float32: 2e-5, np.float64: 1e-12}.get(dtype, 0)
    check.add(g, expected=[np.asarray(expected).astype(dtype)], rtol=tolerance, atol=tolerance)


def queue_products(check, dtype):
    for (left_shape, right_shape), is_constant in itertools.product(SHAPES, [False, True]):
        g = Graph()
        left, right = g.random(*left_shape, dtype=dtype), g.random(*right_shape, dtype=dtype)
        x = g.input(left, shape=[f"size_{axis}" for axis in range(left.ndim)])
        g.output(g.MatMul(x, right if is_constant else g.input(right)))
        queue(check, g, np.float64(1) * left @ right.astype(np.float64), dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_matmul_follows_numpy(check, dtype):
    queue_products(check, dtype)
    check.run()


def test_the_blas_baseline_agrees(check):
    queue_products(check, np.float32)
    g = Graph()
    product = g.Gemm(
        g.input(g.random(9, 5)), g.random(7, 9), g.random(7), alpha=0.5, transA=1, transB=1
    )
    check.add(g.output(g.Add(g.Tanh(product), g.input(g.random(5, 7)))))
    check.run("--gemm", "blas")


def test_a_large_product_of_two_inputs(check):
    g = Graph()
    g.output(g.MatMul(g.input(g.random(513, 512) / 16), g.input(g.random(512, 515))))
    check(g)


def test_integer_products_keep_all_their_bits(check):
    g = Graph()
    x = g.input(np.int64([[2**60 + 1, 3]]))
    weights = np.int64([[1], [-1]])
    results = g.MatMul(x, weights), g.Gemm(x, weights, np.int64([5]), alpha=2.0)
    g.output(g.Sub(results[0], np.int64(2**60)), g.Sub(results[1], np.int64(2**61)))
    check(g, expected=[np.int64([[-2]]), np.int64([[1]])])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
def test_gemm_with_every_attribute(check, dtype):
    addends = [None, (), (6,), (1, 6), (6, 1), (6, 6), (1,)]
    factors = [(1.0, 1.0), (2.0, -3.0), (0.5, 0.0)]
    cases = itertools.product([0, 1], [0, 1], addends, factors)

    for seed, (trans_a, trans_b, addend, (alpha, beta)) in enumerate(cases):
        g = Graph(opset=[11, 13][seed % 2], seed=seed)
        a, b = g.random(6, 4, dtype=dtype), g.random(4, 6, dtype=dtype)
        c = None if addend is None else g.random(*addend, dtype=dtype)
        operands = [a.T if trans_a else a, b.T if trans_b else b, c]
        operands = [
            g.input(operand)
            if operand is not None and (i == 0 or g.rng.random() < 0.5)
            else operand
            for i, operand in enumerate(operands)
        ]
        g.output(g.Gemm(*operands, alpha=alpha, beta=beta, transA=trans_a, transB=trans_b))
        queue(check, g, alpha * (a @ b) + (0 if c is None else beta * c), dtype)
    check.run()


@pytest.mark.parametrize(
    "op, shapes, fragment",
    [
        ("MatMul", [(2, 3), (4, 5)], "differ in size"),
        ("MatMul", [(), (4, 5)], "scalar"),
        ("MatMul", [(2, 2, 3), (3, 3, 5)], "broadcast"),
        ("MatMul", [(2, 3), (3, 5), (5,)], "input"),
        ("Gemm", [(2, 3), (1, 3, 5)], "B must be a matrix"),
        ("Gemm", [(2, 3), (3, 5), (2,)], "C does not broadcast"),
    ],
)
def test_a_faulty_node_is_refused(check, op, shapes, fragment):
    g = Graph()
    g.output(g.node(op, *(g.input(g.random(*shape)) for shape in shapes)))
    check.refuses(g, fragment)


def test_the_first_operand_of_gemm_may_have_any_rank(check):
    for seed in range(80):
        g = SeededGraph(29, seed)
        dtype = g.pick(np.float32, np.float32, np.float64, np.int64)
        left, flips = g.random(*g.sizes(g.pick(1, 3, 4)), dtype=dtype), g.pick(0, 1)
        turned = left.swapaxes(-1, -2) if flips and left.ndim > 1 else left
        right = g.random(turned.shape[-1], 6, dtype=dtype)
        product = turned @ right
        addend = g.random(*product.shape[g.pick(0, -1, product.ndim) :], dtype=dtype)

        operands = map(g.operand, (left, right.T, addend))
        g.output(g.Gemm(*operands, transA=flips, transB=1, alpha=2.0, beta=-3.0))
        check.add(g, expected=[2 * product - 3 * addend])
    check.run()


def test_a_product_of_int32_wraps(check):
    g = Graph()
    left, right = (g.rng.integers(-(2**31), 2**31, shape, np.int32) for shape in [(5, 7), (7, 43)])
    g.output(g.MatMul(g.input(left), g.input(right)))
    check(g, expected=[left @ right])

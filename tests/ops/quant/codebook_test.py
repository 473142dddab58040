"""MatMulBnb4, against ONNX Runtime."""

import numpy as np
import pytest
from graphs import Graph
from microsoft import microsoft
from movement import check_cases, inferred_shape
from oracle import reference_session


def bnb4(g, x, k, n, **attrs):
    attrs = {"K": k, "N": n, "block_size": 16, "quant_type": 1} | attrs
    codes = np.uint8(g.rng.integers(0, 256, -(-k * n // 2)))
    scales = g.random(-(-k * n // max(attrs["block_size"], 1)))
    return microsoft(g, "MatMulBnb4", x, codes, scales, **attrs)


def test_both_codebooks_with_blocks_that_span_rows(check):
    def build(g):
        k, n = g.pick([1, 7, 64]), g.pick([1, 33, 70])
        x = g.data([*g.sizes(1, 2), k])
        attrs = {"block_size": g.pick([16, 64]), "quant_type": g.between(0, 1)}
        g.result(bnb4(g, x, k, n, **attrs))

    check_cases(check, build, 50, opsets=[17], dtypes=[np.float32])


def test_without_transposing_the_product_is_with_the_same_weights(check):
    """ONNX Runtime gets this form wrong on a CPU, so it only supplies the weights."""
    plain = Graph()
    plain.output(bnb4(plain, plain.input(np.eye(37, dtype=np.float32)), 37, 5))
    (weights,) = reference_session(plain.model()).run(None, plain.feeds)

    g, x = Graph(), np.float32([[1, 2, -1, 0.5, 3]])
    check(g.output(bnb4(g, g.input(x), 37, 5, transB=0)), expected=[x @ weights.T])


def test_the_product_streams(check):
    g = Graph()
    g.output(bnb4(g, g.input(g.random(1, 9, 32), [1, "time", 32]), 32, 40))
    assert inferred_shape(check, g) == [1, "time", 40]
    check.add(g)
    check.run("--axis", "time", "--chunk", 2)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"N": 9}, "a byte for each two weights"),
        ({"K": 2**40}, "must be from 1"),
        ({"block_size": 0}, "power of two"),
        ({"quant_type": 2}, "0 for FP4"),
        ({"transB": 0}, "must have 8 elements"),
    ],
)
def test_attributes_that_do_not_fit_are_refused(check, attrs, message):
    g = Graph()
    check.refuses(g.output(bnb4(g, g.input(g.random(2, 16)), 16, 8, **attrs)), message)

"""Weights of a few bits in blocks: MatMulNBits, GatherBlockQuantized and their QDQ spelling."""

import ml_dtypes
import numpy as np
import pytest
from graphs import Graph
from oracle import reference_session

DOMAIN = {"domain": "com.microsoft"}


def random_bytes(g, *shape):
    return g.rng.integers(0, 256, shape).astype(np.uint8)


def nbits(
    g, x, k, n, bits=4, block_size=32, zero_points=None, dtype=np.float32, groups=None, **attrs
):
    blocks = -(-k // block_size)
    levels = random_bytes(g, n, blocks, block_size * bits // 8)
    scales = (g.random(n, blocks) / 2**bits).astype(dtype)
    zeros = {
        None: None,
        "packed": random_bytes(g, n, -(-blocks * bits // 8)),
        "float": g.rng.uniform(0, 2**bits, (n, blocks)).astype(dtype),
    }[zero_points]

    operands = x, levels, scales, zeros, groups, g.random(n, dtype=dtype)
    return g.MatMulNBits(*operands, K=k, N=n, bits=bits, block_size=block_size, **attrs, **DOMAIN)


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_nbits_products_of_any_shape(check, bits):
    for seed in range(18):
        g = Graph(seed=seed)
        m, k, n = (int(size) for size in g.rng.integers(1, [15, 200, 90]))
        zero_points = [None, "packed", "float" if bits == 4 else None][seed % 3]
        x = g.input(g.random(*[(k,), (m, k), (2, m, k)][seed // 3 % 3]))
        g.output(nbits(g, x, k, n, bits, 16 << seed % 4, zero_points))
        check.add(g, atol=2e-5)
    check.run()


@pytest.mark.parametrize("zero_points", [None, "packed"])
def test_the_input_is_rounded_to_bytes_where_the_file_allows_it(check, zero_points):
    g = Graph()
    x = g.input(g.random(7, 96))
    g.output(nbits(g, x, 96, 70, zero_points=zero_points, accuracy_level=4))
    check(g, atol=2e-5)


def test_an_outlier_leaves_the_outputs_alone_whose_weight_for_it_is_zero(check):
    g = Graph()
    x = g.random(3, 64)
    x[0, 5], x[1, 40:42] = -9999.3, [1e9, 3.3e8]
    check(g.output(nbits(g, g.input(x), 64, 200, zero_points="packed")), atol=2e-5)


def test_half_precision_operands(check):
    g = Graph()
    g.output(nbits(g, g.input(g.random(3, 64, dtype=np.float16)), 64, 20, dtype=np.float16))
    check(g, rtol=1e-3, atol=1e-3)


def test_an_epilogue_fuses_and_the_product_streams(check):
    g = Graph()
    x = g.input(g.random(1, 20, 48), [1, "time", 48])
    g.output(g.Add(g.Relu(nbits(g, x, 48, 48)), x))
    check.optimizes(g, {"BlockMatMul": 1})

    check.add(g)
    check.run("--axis", "time", "--chunk", 3)


@pytest.mark.parametrize("zero_points", [None, "float"])
@pytest.mark.parametrize("k", [64, 96])
def test_rows_that_gptq_has_reordered_stay_packed(check, k, zero_points):
    g = Graph()
    groups = np.int32(g.rng.permutation(k) // 32)
    x = g.input(g.random(1, 5, k), [1, "time", k])
    g.output(nbits(g, x, k, 20, zero_points=zero_points, groups=groups, accuracy_level=4))
    check.optimizes(g, {"Gather": 1, "BlockMatMul": 1}, atol=2e-5)


@pytest.mark.parametrize("zero_points", [None, "float"])
@pytest.mark.parametrize("is_fed", [False, True])
def test_rows_may_belong_to_any_blocks(check, zero_points, is_fed):
    g = Graph()
    groups = np.int32(g.rng.integers(0, 3, 96))
    x, groups = g.input(g.random(5, 96)), g.input(groups) if is_fed else groups
    check(g.output(nbits(g, x, 96, 20, zero_points=zero_points, groups=groups)), atol=2e-5)


@pytest.mark.parametrize("groups", [np.arange(96)[::-1] // 32, np.arange(96) % 2 * 2])
def test_reordered_rows_keep_their_packed_zero_points(check, groups):
    """With g_idx, ONNX Runtime heeds zero points only if they are floats."""

    def product(zero_points):
        g = Graph()
        operands = g.input(g.random(3, 96)), random_bytes(g, 2, 3, 16), g.random(2, 3) / 16
        attrs = {"K": 96, "N": 2, "block_size": 32}
        return g.output(g.MatMulNBits(*operands, zero_points, np.int32(groups), **attrs, **DOMAIN))

    floats = product(np.float32([[1, 2, 3], [5, 6, 7]]))
    expected = reference_session(floats.model()).run(None, floats.feeds)
    check(product(np.uint8([[0x21, 0x43], [0x65, 0x87]])), expected=expected)


@pytest.mark.parametrize("block", [-1, 2])
def test_a_row_of_no_block_is_refused(check, block):
    g = Graph()
    groups = np.int32([block, *np.arange(1, 64) // 32])
    check.refuses(g.output(nbits(g, g.input(g.random(1, 64)), 64, 4, groups=groups)), "index")


def test_weights_may_be_inputs(check):
    g = Graph()
    operands = g.random(3, 32), random_bytes(g, 5, 2, 8), g.random(5, 2)
    g.output(g.MatMulNBits(*map(g.input, operands), K=32, N=5, block_size=16, **DOMAIN))
    check(g)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"bits": 3}, "2, 4 or 8 bits"),
        ({"block_size": 24}, "a power of two"),
        ({"N": 6}, "the packed weights must have 96 elements"),
        ({"K": 31}, "must have K = 31 elements"),
        ({"weight_prepacked": 1}, "packed for a GPU"),
    ],
)
def test_operands_that_do_not_suit_the_attributes_are_refused(check, attrs, message):
    g = Graph()
    operands = g.input(g.random(3, 32)), random_bytes(g, 5, 2, 8), g.random(5, 2)
    attrs = {"K": 32, "N": 5, "block_size": 16} | attrs
    check.refuses(g.output(g.MatMulNBits(*operands, **attrs, **DOMAIN)), message)


def few_bits(g, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return g.rng.integers(limits.min, limits.max + 1, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_weights_that_are_dequantized_in_blocks_stay_packed(check, dtype, has_zero_points):
    g = Graph()
    zero_points = few_bits(g, dtype, 3, 21) if has_zero_points else None
    operands = few_bits(g, dtype, 40, 21), g.random(3, 21) / 100, zero_points
    matrix = g.DequantizeLinear(*operands, axis=0, block_size=16)
    g.output(g.MatMul(g.input(g.random(2, 5, 40)), matrix))
    check.optimizes(g, {"BlockMatMul": 1})


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_gathering_from_a_table_of_nibbles_along_any_axes(check, dtype):
    for seed in range(18):
        g = Graph(seed=seed)
        shape = g.rng.integers(10, 40, 3)
        attrs = {"gather_axis": seed % 3, "quantize_axis": seed // 3 % 3 - 3, "block_size": 16}
        blocks = shape.copy()
        blocks[attrs["quantize_axis"]] = -(-shape[attrs["quantize_axis"]] // 16)

        zero_points = few_bits(g, dtype, *blocks) if seed % 2 else None
        operands = g.input(g.random(2, 3, dtype=np.int64)), g.random(*blocks), zero_points
        g.output(g.GatherBlockQuantized(few_bits(g, dtype, *shape), *operands, **attrs, **DOMAIN))
        check.add(g, rtol=0, atol=0)
    check.run()


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zero_points", [False, True])
def test_gathering_from_packed_bytes_gives_zeros_out_of_range(check, bits, has_zero_points):
    g = Graph()
    zero_points = random_bytes(g, 9, -(-3 * bits // 8)) if has_zero_points else None
    indices = g.input(np.array([0, 8, -9, 9, -10, 3], np.int32))
    operands = random_bytes(g, 9, 48 * bits // 8), indices, g.random(9, 3), zero_points
    g.output(g.GatherBlockQuantized(*operands, bits=bits, block_size=16, **DOMAIN))
    check(g, rtol=0, atol=0)

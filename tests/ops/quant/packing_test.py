"""Pack, Unpack and DequantizePacked, against ONNX's reference code."""

import numpy as np
import pytest
from onnx import TensorProto
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS
from oracle import specified
from seeded import SeededGraph
from streams import check_stream


def test_codes_are_packed_and_come_back(check):
    for seed in range(100):
        g = SeededGraph(29, seed)
        bits, (radix, digits) = g.pick(*range(1, 9)), g.pick((3, 5), (2, 62), (256, 7), (11, 2))
        attrs = g.pick({"bits": bits}, {"radix": radix, "group_size": digits})
        shape = g.sizes(g.pick(1, 2, 3), 0, 12)
        axis = g.pick(*range(-len(shape), len(shape)))
        codes = g.rng.integers(0, attrs.get("radix", 2**bits), shape).astype(np.uint8)

        word = g.pick(TensorProto.UINT8, TensorProto.UINT32)
        words = g.Pack(g.operand(codes), axis=axis, output_type=word, **attrs)
        g.output(words, g.Unpack(words, g.operand(shape[axis]), axis=axis, **attrs))
        check.add(g, expected=[specified(g)[0], codes])
    check.run()


def test_codes_stream_across_their_axis(shell):
    g = SeededGraph(29)
    words = g.Pack(g.input(g.random(30, 7, dtype=np.uint8), ["time", 7]), bits=5)
    g.output(words, g.Unpack(words, 7, bits=5))
    check_stream(shell, g, expected=specified(g))


@pytest.mark.parametrize(
    ("attrs", "fault"),
    [
        ({"bits": 2}, "the code 4 is not below 4"),
        ({"bits": 9}, "bits must be from 1 to 8"),
        ({"bits": 3, "radix": 5}, "either bits, or radix"),
        ({"radix": 5}, "a positive group_size"),
        ({"radix": 2, "group_size": 2**62}, "must fit int64"),
    ],
)
def test_codes_that_cannot_be_packed_are_refused(check, attrs, fault):
    g = SeededGraph(29)
    check.refuses(g.output(g.Pack(g.input(np.uint8([1, 4])), **attrs)), fault)


@pytest.mark.parametrize("count", [3, 2**40])
def test_more_codes_than_the_words_hold_are_refused(check, count):
    g = SeededGraph(29)
    g.output(g.Unpack(g.input(np.uint8([1])), g.input(count), bits=4))
    check.refuses(g, "as many words as the count of codes takes")


def dequantized(g, name, blocks):
    elements, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    payload = g.operand(g.rng.integers(0, 256, 3 * blocks * size, np.uint8))
    dtype = g.pick(None, TensorProto.FLOAT16, TensorProto.DOUBLE)
    shape = [3, blocks * elements]
    return g.output(g.DequantizePacked(payload, format=name, shape=shape, output_dtype=dtype))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_blocks_of_random_bytes_are_decoded_exactly(check):
    for name in GGUF_FORMATS:
        for seed in range(3):
            g = dequantized(SeededGraph(29, seed), name, blocks=4 * seed)
            check.add(g, expected=specified(g), rtol=0, atol=0)
    check.run()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_entry_of_each_codebook_is_the_specified_one(check):
    # The largest has 2,048 entries, and these blocks hold 28,800 random codes.
    for name in GGUF_FORMATS:
        if name.startswith(("gguf:iq1", "gguf:iq2", "gguf:iq3")):
            g = dequantized(SeededGraph(29), name, blocks=300)
            check.add(g, expected=specified(g), rtol=0, atol=0)
    check.run()


@pytest.mark.parametrize(
    ("shape", "fault"),
    [([2, 16], "a multiple of the block's 32"), ([2**40, 32], "18 bytes for each block")],
)
def test_a_shape_that_the_bytes_do_not_fill_is_refused(check, shape, fault):
    g = SeededGraph(29)
    g.output(g.DequantizePacked(g.input(np.zeros(18, np.uint8)), format="gguf:q4_0", shape=shape))
    check.refuses(g, fault)

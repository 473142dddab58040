"""MaxUnpool, Col2Im and CausalConvWithState."""

import numpy as np
import pytest
from oracle import specified
from seeded import SeededGraph
from streams import check_stream


def test_unpooling_puts_the_maxima_back(check):
    for seed in range(30):
        g = SeededGraph(seed=seed)
        kernel = g.sizes(g.pick(1, 2, 3), 1, 3)
        x = g.symbolic(g.random(2, 3, *np.multiply(kernel, g.sizes(len(kernel)))))
        attrs = {"kernel_shape": kernel, "strides": g.pick(None, kernel)}
        check.add(g.output(g.MaxUnpool(*g.MaxPool(x, outputs=2, **attrs), **attrs)))
    check.run()


@pytest.mark.parametrize("ceil_mode", [0, 1])
def test_indices_count_in_the_stated_output_shape(check, ceil_mode):
    g = SeededGraph()
    data = np.zeros((2, 3, 5, 7), np.float32)
    data[..., 1:4:2, 0:6:2] = abs(g.random(2, 3, 2, 3))
    x, attrs = g.symbolic(data), {"kernel_shape": [2, 2], "strides": [2, 2]}
    pooled = g.MaxPool(x, outputs=2, ceil_mode=ceil_mode, **attrs)
    check(g.output(g.MaxUnpool(*pooled, g.Shape(x), **attrs)), expected=[data])


def test_an_index_outside_the_output_is_refused(check):
    g = SeededGraph()
    g.output(g.MaxUnpool(g.input(g.random(1, 1, 1)), g.input([[[2]]]), kernel_shape=[2]))
    check.refuses(g, "the index 2 is outside")


def test_columns_add_up_where_blocks_overlap(check):
    for seed in range(60):
        g = SeededGraph(seed=seed)
        rank = g.pick(1, 2, 3)
        block, strides, dilations = (np.array(g.sizes(rank, 1, 3)) for _ in range(3))
        image, pads = np.array(g.sizes(rank, 7, 9)), g.sizes(2 * rank, 0, 2)
        blocks = (image + pads[:rank] + pads[rank:] - dilations * (block - 1) - 1) // strides + 1

        operands = map(g.operand, [g.random(2, 2 * block.prod(), blocks.prod()), image, block])
        g.output(g.Col2Im(*operands, strides=strides, dilations=dilations, pads=pads))

        # ONNX Runtime departs from the specification in other ranks.
        check.add(g, expected=None if rank == 2 else specified(g))
    check.run()


def test_columns_that_do_not_fit_the_image_are_refused(check):
    g = SeededGraph()
    g.output(g.Col2Im(g.input(g.random(1, 2, 5)), g.input([4]), [2]))
    check.refuses(g, "the number of columns")


def test_a_causal_convolution_takes_and_gives_its_state(check):
    for seed in range(40):
        g = SeededGraph((27, 29)[seed % 2], seed)
        batch, channels, taps, frames = g.sizes(4)
        dilation = g.pick(None, 2, 3) if g.opset > 28 else None
        operands = [
            g.random(batch, channels, frames),
            g.random(channels, 1, taps),
            g.random(channels),
            g.random(batch, channels, (taps - 1) * (dilation or 1)),
        ]
        activation = g.pick("none", "silu", "swish")
        g.output(
            *g.CausalConvWithState(
                *map(g.operand, operands[: g.pick(2, 3, 4)]),
                activation=activation,
                dilation=dilation,
                outputs=2,
            )
        )
        check.add(g, expected=specified(g))
    check.run()


@pytest.mark.parametrize("dilation", [1, 3])
def test_a_causal_convolution_streams(shell, dilation):
    g = SeededGraph(29)
    x = g.input(g.random(2, 3, 40), [2, 3, "time"])
    g.output(
        *g.CausalConvWithState(
            x, g.random(3, 1, 4), activation="silu", dilation=dilation, outputs=2
        )
    )
    check_stream(shell, g, expected=specified(g))

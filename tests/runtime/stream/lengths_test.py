"""Streams of models that compute with lengths: crops to match, and deep stacks."""

import numpy as np
import pytest
import stream_lengths as layers
from stream_graph import TO_THE_END, RandomGraph, Signal
from streams import check_stream, describe_stream, save_feeds

LONGEST = 230


def named(functions):
    return {"argvalues": functions, "ids": [function.__name__ for function in functions]}


def start():
    g = RandomGraph(0)
    name = g.input(g.random(g.batch, 3, LONGEST), ["batch", 3, "time"], "x")
    return g, Signal(name, 3, np.array([LONGEST]))


def signals_of(g, *lengths):
    return [{"x": g.feeds["x"][..., :length]} for length in lengths]


def flush_error(shell, g, length):
    feeds = save_feeds(shell, signals_of(g, length)[0])
    return shell.error("stream", shell.save_model(g), "-i", feeds, "--axis=time", "-o", "out.npz")


@pytest.mark.parametrize("crop", **named(layers.CROPS))
@pytest.mark.parametrize("stride", [1, 3])
def test_a_crop_to_match_streams(shell, crop, stride):
    g, x = start()
    x = x.then(layers.filtered(g, x, 1, strides=[stride]))
    for _ in range(12):
        x = layers.cropped_residual(g, x, crop)

    shortest = (LONGEST - int(x.lengths[0])) * stride + 1
    check_stream(shell, g.output(x.name), signals=signals_of(g, shortest, LONGEST))


def test_a_crop_at_the_front_takes_no_memory_of_its_own(shell):
    def state_bytes(crops):
        g, x = start()
        for _ in range(crops):
            x = x.then(g.Slice(x.name, [2], [TO_THE_END], [2]))
        return describe_stream(shell, g.output(x.name))["state_bytes"]

    assert state_bytes(20) == state_bytes(1)


def test_an_output_may_be_a_crop_of_an_input(shell):
    g, x = start()
    g.output(g.Slice(x.name, [100], [TO_THE_END], [2]), g.Neg(x.name))
    check_stream(shell, g, signals=signals_of(g, 1, 100, 101, LONGEST))


def test_minus_zero_takes_everything_and_so_fails_the_flush(shell):
    g, x = start()
    y = x.then(g.Slice(x.name, [3], [TO_THE_END], [2]))
    g.output(layers.from_the_end(g, x, y))

    check_stream(shell, g, signals=signals_of(g, 4, LONGEST))
    assert "too short" in flush_error(shell, g, 3)


def test_an_end_that_is_negative_for_a_short_signal_is_still_exact(shell):
    g, x = start()
    g.output(g.Slice(x.name, [0], g.Sub(g.length_of(x), 2), [2]))
    check_stream(shell, g, signals=signals_of(g, 1, 2, 3, LONGEST))


@pytest.mark.parametrize("block", **named(layers.BLOCKS))
@pytest.mark.parametrize(("depth", "stride"), [(8, 1), (30, 2), (100, 1)])
def test_a_deep_stack_streams_signals_of_every_length(shell, block, depth, stride):
    g, x = start()
    x = x.then(layers.filtered(g, x, 1, strides=[stride]))
    for _ in range(depth):
        x = block(g, x)
        x = x.then(g.Tanh(x.name))

    check_stream(shell, g.output(x.name), signals=signals_of(g, 1, 2, 7, LONGEST))


def test_a_long_chain_of_crops_and_changes_of_rate_streams(shell):
    g, x = start()
    for _ in range(20):
        halved = g.Slice(x.name, [1], [TO_THE_END], [2], [2])
        x = x.then(g.Resize(halved, None, [1.0, 1.0, 2.0]))
    check_stream(shell, g.output(x.name), signals=signals_of(g, LONGEST - 1, LONGEST))


def test_inputs_that_differ_in_length_fail_the_flush_even_where_the_sum_is_fused(shell):
    g, x = start()
    pairs = g.Resize(layers.filtered(g, x, 2, strides=[2]), None, [1.0, 1.0, 2.0])
    g.output(g.Add(layers.filtered(g, x.then(pairs), 3, pads=[2, 0]), x.name))

    check_stream(shell, g)
    assert "differ in length" in flush_error(shell, g, 21)

"""Streams of models that compute with lengths: crops, deep stacks and length inputs."""

import numpy as np
import pytest
import stream_lengths as layers
from onnx import TensorProto
from oracle import reference_session
from stream_graph import TO_THE_END, RandomGraph, Signal
from streams import assert_outputs_match, check_stream, describe_stream, save_feeds

LONGEST = 230


def named(functions):
    return {"argvalues": functions, "ids": [function.__name__ for function in functions]}


def start():
    g = RandomGraph(0)
    g.batch = 2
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


def in_floats(g, length):
    """As NeMo works out what a kernel of 3, pads of 1 and a stride of 2 leave."""
    steps = g.Div(g.Sub(g.Cast(length, to=TensorProto.FLOAT), 1.0), 2.0)
    return g.Cast(g.Floor(g.Add(steps, 1.0)), to=TensorProto.INT64)


def truncated(g, length):
    return g.Clip(g.Add(g.Div(g.Sub(length, 1), 2), 1), 0)


def floored(g, length):
    """As the TorchScript exporter writes a division that rounds down."""
    dividend = g.Sub(length, 1)
    is_rounded_up = g.And(g.Xor(g.Less(dividend, 0), False), g.Not(g.Equal(g.Mod(dividend, 2), 0)))
    quotient = g.Div(dividend, 2)
    return g.Add(g.Where(is_rounded_up, g.Sub(quotient, 1), quotient), 1)


def masked_model(halve=truncated, shortfall=0, comparison="Less"):
    g, x = start()
    length = g.input(np.full(g.batch, LONGEST), ["lengths"], "length")
    for _ in range(3):
        x = x.then(layers.filtered(g, x, 3, strides=[2], pads=[1, 1]))
        length = halve(g, length)
        positions = g.Range(0, g.ReduceMax(length, keepdims=0), 1)
        mask = g.node(comparison, positions, g.Unsqueeze(g.Sub(length, shortfall), [1, 2]))
        x = x.then(g.Where(mask, x.name, 0.5))

    count = g.ReduceSum(g.Cast(mask, to=TensorProto.INT64), [2], keepdims=0)
    seconds = g.Div(g.Cast(length, to=TensorProto.FLOAT), 100.0)
    return g.output(x.name, length, count, seconds)


def with_lengths(g, *lengths):
    return [
        {**feeds, "length": np.full(g.batch, length)}
        for feeds, length in zip(signals_of(g, *lengths), lengths, strict=True)
    ]


@pytest.mark.parametrize("halve", **named([in_floats, truncated, floored]))
@pytest.mark.parametrize("shortfall", [0, 2])
def test_masks_and_outputs_follow_a_length_input(shell, halve, shortfall):
    g = masked_model(halve, shortfall)
    check_stream(shell, g, "--length=length", signals=with_lengths(g, 1, 6, 41, LONGEST))


@pytest.mark.parametrize("comparison", ["LessOrEqual", "Greater", "GreaterOrEqual"])
def test_a_length_mask_may_be_any_comparison(shell, comparison):
    g = masked_model(shortfall=3, comparison=comparison)
    check_stream(shell, g, "--length=length", signals=with_lengths(g, 1, 41, LONGEST))


@pytest.mark.parametrize("shortfall", [0, 2])
def test_a_length_mask_may_take_its_positions_from_a_table(shell, shortfall):
    g, x = start()
    length = g.input(np.full(g.batch, LONGEST), ["batch"], "length")
    positions = g.Slice(np.arange(LONGEST), [0], g.length_of(x))
    mask = g.Less(positions, g.Unsqueeze(g.Sub(length, shortfall), [1, 2]))
    g.output(g.Where(mask, x.name, 0.0))
    check_stream(shell, g, "--length=length", signals=with_lengths(g, 1, 41, LONGEST))


def test_a_mask_may_be_made_from_a_length_that_stays_a_fraction(shell):
    g, x = start()
    length = g.input(np.full(g.batch, LONGEST), ["batch"], "length")
    x = x.then(layers.filtered(g, x, 1, strides=[4]))
    quarter = g.Mul(g.Cast(length, to=TensorProto.FLOAT), 0.25)
    ends = g.Unsqueeze(g.Sub(quarter, 0.5), [1, 2])
    mask = g.Less(g.Cast(g.positions(x), to=TensorProto.FLOAT), ends)
    g.output(g.Where(mask, x.name, 0.0), quarter)
    check_stream(shell, g, "--length=length", signals=with_lengths(g, 1, 42, 43, LONGEST))


def test_a_length_may_be_divided_as_dynamo_truncates(shell):
    def strided(size, stride):
        ratio = g.Cast(g.Sub(size, 1), to=TensorProto.FLOAT)
        ratio = g.Div(ratio, float(stride)) if stride > 1 else ratio
        truncated = g.Mul(g.Floor(g.Abs(ratio)), g.Sign(ratio))
        return g.Add(g.Cast(truncated, to=TensorProto.INT64), 1)

    g, x = start()
    length = g.input(np.full(g.batch, LONGEST), ["batch"], "length")
    positions = g.Range(0, g.Squeeze(strided(g.length_of(x), 2)), 1)
    x = x.then(layers.filtered(g, x, 1, strides=[2]))
    ends = g.Unsqueeze(strided(strided(length, 2), 1), [1, 2])
    masked = x.then(g.Where(g.Less(positions, ends), x.name, 0.0))
    g.output(g.Add(x.name, layers.filtered(g, masked, 3, pads=[1, 1])))
    check_stream(shell, g, "--length=length", signals=with_lengths(g, 1, 2, 41, LONGEST))


def test_only_a_mask_that_falls_short_waits(shell):
    def lookahead(shortfall):
        g, x = start()
        length = g.input(np.array([LONGEST]), [1], "length")
        g.output(g.Where(g.Less(g.positions(x), g.Sub(length, shortfall)), x.name, 0.0), length)
        return list(describe_stream(shell, g, "--length=length")["lookahead"].values())

    assert (lookahead(0), lookahead(2)) == ([0, None], [2, None])


def test_a_length_input_counts_at_its_rate(shell):
    g, x = start()
    samples = g.input(np.array([160 * LONGEST]), [1], "length")
    g.output(g.Where(g.Less(g.positions(x), g.Div(samples, 160)), x.name, 0.0), g.Neg(samples))
    check_stream(shell, g, "--length=length", "--rate=length=160")


def test_a_card_names_the_length_input(shell):
    g = masked_model()
    card = shell("info", shell.save_model(g), "--card", "--axis=time", "--length=length").stdout
    (shell.folder / "card.yaml").write_text(card)

    actual = shell.outputs("card.yaml", "-i", save_feeds(shell, {"x": g.feeds["x"]}))
    expected = reference_session(g.model()).run(None, g.feeds)
    assert_outputs_match(actual, dict(zip([y.name for y in g.outputs], expected, strict=True)))


def test_a_length_that_is_left_out_suggests_the_flag(shell):
    assert "--length" in flush_error(shell, masked_model(), 8)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--length=x"], "also has a time axis"),
        (["--length=length", "--window=4"], "runs in steps"),
        (["--length=size"], "size"),
    ],
)
def test_not_every_input_can_hold_the_length(shell, flags, reason):
    g = masked_model()
    words = [shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time"]
    assert reason in shell.error("stream", *words, *flags)


def test_a_centred_crop_behind_a_stride_needs_the_remainder(shell):
    g, x = start()
    y = x.then(g.Resize(layers.filtered(g, x, 4, strides=[4]), None, [1.0, 1.0, 4.0]))
    g.output(g.Add(layers.about_the_centre(g, x, y), y.name))

    assert "remainder" in describe_stream(shell, g)["obstacles"][0]["reason"]
    check_stream(shell, g, f"--remainder={LONGEST % 4}/4")

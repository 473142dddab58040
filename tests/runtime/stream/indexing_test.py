"""Gathers, scatters, Col2Im and Resize along time, against ONNX Runtime's whole run."""

import numpy as np
import pytest
import stream_indexing as ix
from graphs import Graph
from onnx import TensorProto
from streams import check_stream, describe_stream, save_feeds

CHANNELS = 6


def graph_of(layer, batch=2):
    g = Graph()
    return g.output(
        layer(g, g.input(g.random(batch, CHANNELS, 50), [batch, CHANNELS, "time"], "x"))
    )


def check(shell, layer, lengths=(50, 9), batch=2):
    g = graph_of(layer, batch)
    check_stream(shell, g, signals=[{"x": g.random(batch, CHANNELS, n)} for n in lengths])


def lookahead(shell, layer):
    (frames,) = describe_stream(shell, graph_of(layer))["lookahead"].values()
    return frames


def refusal(shell, layer):
    g = graph_of(layer)
    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds), "--axis=time", "-o", "out.npz"
    return shell.error("stream", *words)


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("is_flattened", [False, True])
def test_a_mask_that_is_read_at_every_position_is_a_view(shell, batch, is_flattened):
    def read(g, x):
        mask = g.ReduceSum(x, [1], keepdims=0)
        rows, keys = np.arange(batch).reshape(-1, 1, 1, 1), ix.arange(g, x)
        flat = g.Add(g.Mul(rows, ix.size_of(g, x)), keys)
        if is_flattened:
            return g.Gather(g.Reshape(mask, [-1]), flat)

        pairs = [g.Unsqueeze(g.Expand(axis, g.Shape(flat)), [-1]) for axis in (rows, keys)]
        return g.GatherND(mask, g.Concat(*pairs, axis=-1))

    check(shell, read, batch=batch)


@pytest.mark.parametrize("window", [(5, 1, 1), (4, 3, 2), (2, 7, 1), (1, 2, 1)])
def test_windows_slide_with_any_hop_and_dilation(shell, window):
    check(shell, lambda g, x: ix.unfold(g, x, *window))


INDICES = {
    "delayed": lambda g, x: g.Max(g.Sub(ix.arange(g, x), 3), 0),
    "ahead": lambda g, x: ix.clamped(g, x, g.Add(ix.arange(g, x), 4)),
    "repeated": lambda g, x: g.Div(g.Range(0, g.Mul(ix.size_of(g, x), 3), 1), 3),
    "held": lambda g, x: g.Mul(g.Div(ix.arange(g, x), 4), 4),
    "uneven taps": lambda g, x: g.Reshape(
        ix.clamped(g, x, ix.window_indices(g, ix.size_of(g, x), 1, [-8, -1, 0, 2])), [-1]
    ),
    "never the first two": lambda g, x: g.Min(
        g.Max(ix.arange(g, x), 2), g.Sub(ix.size_of(g, x), 1)
    ),
}


@pytest.mark.parametrize("take", ix.TAKES)
@pytest.mark.parametrize("name", INDICES)
def test_indices_that_advance_evenly_stream_in_every_gather(shell, name, take):
    check(shell, lambda g, x: take(g, x, INDICES[name](g, x)), lengths=(50, 2, 1))


def test_an_index_past_the_end_fails_as_in_a_whole_run(shell):
    message = refusal(shell, lambda g, x: ix.take_by_gather(g, x, g.Add(ix.arange(g, x), 1)))
    assert "past the end of the signal" in message


SLICES = {
    "later": (slice(2, None), slice(0, -2)),
    "earlier": (slice(0, -3), slice(3, None)),
    "every third": (slice(1, None, 3), slice(0, -1, 3)),
    "all": (slice(None), slice(None)),
    "first": (slice(0, 3), slice(2, 5)),
    "only the first": (slice(0, 1), slice(1, 2)),
    "last": (slice(-2, None), slice(0, 2)),
}


@pytest.mark.parametrize("put", ix.PUTS)
@pytest.mark.parametrize("name", SLICES)
def test_a_slice_of_time_is_assigned_by_every_scatter(shell, name, put):
    check(shell, lambda g, x: ix.assign(g, put, x, *SLICES[name]))


@pytest.mark.parametrize("reduction", ["add", "mul", "min"])
def test_an_assignment_may_reduce(shell, reduction):
    check(
        shell, lambda g, x: ix.assign(g, ix.put_by_rows, x, *SLICES["later"], reduction=reduction)
    )


def test_a_signal_shorter_than_a_shift_is_left_as_it_is(shell):
    check(shell, lambda g, x: ix.assign(g, ix.put_by_rows, x, *SLICES["later"]), lengths=(1, 2, 3))


@pytest.mark.parametrize("frames", [[0], [7, 2], [-1]])
def test_fixed_frames_take_constants(shell, frames):
    check(shell, lambda g, x: ix.put_by_rows(g, x, frames, g.random(2, CHANNELS, len(frames))))


def test_a_constant_grid_of_indices_names_fixed_frames(shell):
    grid = [[row, channel, 3] for row in range(2) for channel in range(CHANNELS)]
    check(shell, lambda g, x: g.ScatterND(x, np.reshape(grid, (2, -1, 3)), g.random(2, CHANNELS)))


@pytest.mark.parametrize("shift", [0, 1])
def test_a_grid_of_indices_may_pick_channels_too(shell, shift):
    def assign(g, x):
        frames = g.Range(shift, ix.size_of(g, x), 1)
        updates = g.Slice(x, [0, shift], [3, 2**62], [1, 2])
        return ix.put_by_grid(g, x, frames, updates, channels=[5, 0, 2])

    check(shell, assign)


def best_channel(g, x):
    return g.ArgMax(x, axis=1)


LEAVING_TIME_ALONE = {
    "ScatterElements": lambda g, x: g.ScatterElements(
        x, best_channel(g, x), g.ReduceMin(x, [1]), axis=1
    ),
    "ScatterND": lambda g, x: g.ScatterND(x, [[1, 4], [0, 2]], g.ReduceMax(x, [1], keepdims=0)),
    "GatherND": lambda g, x: g.GatherND(x, [[1, 4], [0, 2], [1, 4]]),
    "a table": lambda g, x: g.GatherND(g.random(CHANNELS, 3), g.Unsqueeze(best_channel(g, x), [3])),
    "batches": lambda g, x: g.GatherND(
        g.Transpose(x, perm=[0, 2, 1]),
        g.Transpose(best_channel(g, x), perm=[0, 2, 1]),
        batch_dims=2,
    ),
}


@pytest.mark.parametrize("name", LEAVING_TIME_ALONE)
def test_indices_that_leave_time_alone_go_frame_for_frame(shell, name):
    check(shell, LEAVING_TIME_ALONE[name])


@pytest.mark.parametrize("window", [(6, 2), (3, 5), (3, 2, 2, (3, 1)), (2, 2)])
def test_col2im_adds_overlapping_windows(shell, window):
    check(shell, lambda g, x: ix.add_by_col2im(g, x, *window), lengths=(50, 1))


@pytest.mark.parametrize("time", [0, 1])
def test_col2im_folds_the_other_axis_of_an_image_too(shell, time):
    def fold(g, x):
        blocks = [g.Unsqueeze(part, [3 - time]) for part in (x, g.Abs(x), g.Neg(x))]
        columns = g.Reshape(g.Concat(*blocks, axis=3 - time), [2, CHANNELS, -1])
        sizes = [g.Unsqueeze(ix.folded_length(g, x, 2, 3), [0]), [4]]
        order = 1 if time == 0 else -1
        return g.Col2Im(
            columns, g.Concat(*sizes[::order], axis=0), [3, 2][::order], strides=[2, 1][::order]
        )

    check(shell, fold)


def inverse_stft(g, put, x):
    window = np.hanning(CHANNELS + 2)[1:-1, None].astype(np.float32)
    squares = g.Expand(window**2, g.Shape(x))
    parts = [ix.add_by_scatter(g, put, part, CHANNELS, 2) for part in (g.Mul(x, window), squares)]
    return g.Div(*(g.Slice(part, [3], [-3], [2]) for part in parts))


@pytest.mark.parametrize("put", ix.PUTS)
def test_an_inverse_stft_divides_by_its_summed_window(shell, put):
    check(shell, lambda g, x: inverse_stft(g, put, x), lengths=(50, 2))


WAITS = {
    "a delay": (lambda g, x: ix.assign(g, ix.put_by_rows, x, *SLICES["later"]), 0),
    "an advance": (lambda g, x: ix.assign(g, ix.put_by_rows, x, *SLICES["earlier"]), 3),
    "windows": (lambda g, x: ix.unfold(g, x, 5), 4),
    "repeats": (lambda g, x: ix.take_by_gather(g, x, INDICES["repeated"](g, x)), 0),
    "Col2Im": (lambda g, x: ix.add_by_col2im(g, x, 6, 2), 0),
    "scattered sums": (lambda g, x: ix.add_by_scatter(g, ix.put_by_rows, x, CHANNELS, 2), 0),
}


@pytest.mark.parametrize("name", WAITS)
def test_a_frame_waits_only_for_what_it_reads(shell, name):
    layer, frames = WAITS[name]
    assert lookahead(shell, layer) == frames


def resize(g, x, scale, **attrs):
    return g.Resize(g.Unsqueeze(x, [2]), None, [1.0, 1.0, 1.0, scale], **attrs)


RESAMPLINGS = {
    "nearest": {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"},
    "linear": {"mode": "linear"},
    "cubic": {"mode": "cubic", "coordinate_transformation_mode": "pytorch_half_pixel"},
}


@pytest.mark.parametrize("name", RESAMPLINGS)
@pytest.mark.parametrize("scale", [1 / 3, 2 / 3, 160 / 147, 147 / 160, 0.7])
def test_resize_streams_at_any_fraction(shell, scale, name):
    check(shell, lambda g, x: resize(g, x, scale, **RESAMPLINGS[name]), lengths=(160, 147, 13))


@pytest.mark.parametrize(
    ("scale", "lengths"), [(1.3, (90, 100, 170, 180)), (2.1, (10, 30, 60, 90))]
)
def test_a_resize_has_the_length_that_float32_gives_and_not_the_fractions(shell, scale, lengths):
    assert any(int(np.float32(scale) * np.float32(n)) != round(scale * n) for n in lengths)
    check(shell, lambda g, x: g.Neg(resize(g, x, scale, mode="linear")), lengths=lengths)


def test_pytorch_half_pixel_takes_the_first_frame_for_an_output_of_one(shell):
    check(shell, lambda g, x: resize(g, x, 1 / 3, **RESAMPLINGS["cubic"]), lengths=(3, 5, 6))


@pytest.mark.parametrize("name", ["nearest", "linear"])
def test_a_long_resize_drifts_with_its_float32_scale_as_a_whole_run_does(shell, name):
    g = Graph()
    x = g.input(g.random(1, 1, 147 * 3000), [1, 1, "time"])
    g.output(resize(g, x, 160 / 147, **RESAMPLINGS[name]))

    words = shell.save_model(g), "-i", save_feeds(shell, g.feeds)
    (whole,) = shell.outputs(*words).values()
    (streamed,) = shell.outputs(*words, "--axis=time", "--chunk=random", command="stream").values()
    np.testing.assert_allclose(streamed, whole, atol=1e-5, strict=True)


def written_out_interpolation(g, x, count, spacing):
    """F.interpolate(mode="linear") as PyTorch's exporter writes it."""
    centres = g.Add(g.Cast(g.Range(0, count, 1), to=TensorProto.FLOAT), 0.5)
    place = g.Reshape(g.Clip(g.Sub(g.Mul(centres, spacing), 0.5), 0.0), [-1])
    left = g.Cast(place, to=TensorProto.INT64)
    right = g.Clip(g.Add(left, 1), None, g.Sub(ix.size_of(g, x), 1))

    rows = g.Transpose(x, perm=[2, 0, 1])
    low, high = (
        g.Transpose(g.GatherND(rows, g.Unsqueeze(side, [-1])), perm=[1, 2, 0])
        for side in (left, right)
    )
    weight = g.Clip(g.Sub(place, g.Cast(left, to=TensorProto.FLOAT)), 0.0, 1.0)
    return g.Add(low, g.Mul(g.Sub(high, low), weight))


@pytest.mark.parametrize("form", ["a whole scale", "a fraction", "a size"])
def test_interpolation_that_is_written_out_streams(shell, form):
    def interpolate(g, x):
        length = g.Cast(ix.size_of(g, x), to=TensorProto.FLOAT)
        if form == "a fraction":
            count = g.Cast(g.Mul(length, 2 / 3), to=TensorProto.INT64)
            return written_out_interpolation(g, x, count, 1.5)

        count = g.Mul(ix.size_of(g, x), 3)
        spacing = g.Div(length, g.Cast(count, to=TensorProto.FLOAT)) if form == "a size" else 1 / 3
        return written_out_interpolation(g, x, count, spacing)

    check(shell, interpolate, lengths=(50, 2))


def backwards(g, x):
    return g.Sub(g.Sub(ix.size_of(g, x), 1), ix.arange(g, x))


def from_data(g, x):
    return g.Cast(g.ReduceMax(g.Abs(x), [0, 1], keepdims=0), to=TensorProto.INT64)


REFUSED_INDICES = {
    "backwards": (backwards, "advance evenly"),
    "wrapping round": (lambda g, x: g.Sub(ix.arange(g, x), 1), "advance evenly"),
    "falling behind": (lambda g, x: g.Div(ix.arange(g, x), 2), "advance evenly"),
    "from data": (from_data, "come from data"),
}


@pytest.mark.parametrize("name", REFUSED_INDICES)
def test_other_indices_along_time_are_refused_with_their_reason(shell, name):
    indices, reason = REFUSED_INDICES[name]
    assert reason in refusal(shell, lambda g, x: ix.take_by_gather_nd(g, x, indices(g, x)))
    assert reason in refusal(shell, lambda g, x: ix.put_by_rows(g, x, indices(g, x), g.Neg(x)))

"""Random layers that can stream. Each takes a RandomGraph and a Signal, and gives a Signal."""

import numpy as np
import stream_attention as parts
import stream_indexing as indexing
from onnx import TensorProto
from stream_graph import TO_THE_END, Signal
from stream_lengths import cropped_residual, deep_stack


def slide(x, extent, stride, pads):
    return (x.lengths + sum(pads) - extent) // stride + 1


def conv(g, x, keeps_length=False):
    kernel, dilation = g.between(1, 5), g.pick(1, 1, 2, 3)
    extent = (kernel - 1) * dilation + 1
    stride = 1 if keeps_length else g.pick(1, 1, 2, 3, 5)
    before = g.between(0, extent - keeps_length)
    pads = [before, extent - 1 - before if keeps_length else g.between(0, extent)]

    channels = x.channels if keeps_length else g.width()
    group = g.pick(1, int(np.gcd(x.channels, channels)))
    weights = g.weight(channels, x.channels // group, kernel, fan_in=x.channels * kernel / group)
    attrs = {"dilations": [dilation], "strides": [stride], "pads": pads, "group": group}
    y = g.Conv(x.name, weights, g.random(channels), **attrs)
    return Signal(y, channels, slide(x, extent, stride, pads))


def same_length_conv(g, x):
    return conv(g, x, keeps_length=True)


def auto_padded(g, x):
    kernel, padding = g.between(1, 4), g.pick("SAME_UPPER", "SAME_LOWER")
    if g.between(0, 1):
        op = g.pick("MaxPool", "AveragePool", "LpPool")
        return x.then(g.node(op, x.name, kernel_shape=[kernel], auto_pad=padding))

    weights = g.weight(x.channels, x.channels, kernel, fan_in=x.channels * kernel)
    return x.then(g.Conv(x.name, weights, auto_pad=padding))


def chomped_conv(g, x):
    """A causal convolution as PyTorch code often has it."""
    pad = g.between(1, 4)
    weights = g.weight(x.channels, x.channels, pad + 1, fan_in=x.channels * pad)
    return x.then(g.Slice(g.Conv(x.name, weights, pads=[pad, pad]), [0], [-pad], [2]))


def image_conv(g, x):
    """Two spatial axes, with the channels as one of them."""
    kernel, stride = g.between(1, 3), g.between(1, 2)
    pads = [g.between(0, 2), g.between(0, 2)]
    planes = g.between(1, 3)

    weights = g.weight(planes, 1, 3, kernel, fan_in=3 * kernel)
    y = g.Conv(
        g.Unsqueeze(x.name, [1]), weights, pads=[1, pads[0], 1, pads[1]], strides=[1, stride]
    )
    y = g.Reshape(y, [0, planes * x.channels, -1])
    return Signal(y, planes * x.channels, slide(x, kernel, stride, pads))


def pool(g, x):
    kernel, stride, ceil_mode = g.between(1, 4), g.between(1, 5), g.between(0, 1)
    pads = [g.between(0, kernel - 1), g.between(0, kernel - 1)]
    x.require(kernel - sum(pads))

    op, extra = g.pick(
        ("MaxPool", {}),
        ("AveragePool", {"count_include_pad": 0}),
        ("AveragePool", {"count_include_pad": 1}),
    )
    y = g.node(
        op, x.name, kernel_shape=[kernel], strides=[stride], pads=pads, ceil_mode=ceil_mode, **extra
    )

    # A window that ceil_mode adds must start before the padding at the end.
    lengths = slide(x, kernel - ceil_mode * (stride - 1), stride, pads)
    lengths -= ceil_mode * ((lengths - 1) * stride >= x.lengths + pads[0])
    return x.then(y, lengths=lengths)


def stft(g, x):
    size, step = g.pick(2, 4, 6, 8), g.between(1, 9)
    signal = g.Unsqueeze(g.ReduceMean(x.name, [1], keepdims=0), [2])
    spectrum = g.STFT(signal, step, g.weight(size, fan_in=size), size)
    y = g.swapped(g.Reshape(spectrum, [0, 0, size + 2]))
    return Signal(y, size + 2, slide(x, size, step, [0, 0]))


def conv_transpose(g, x):
    kernel, stride, dilation = g.between(1, 5), g.between(1, 3), g.pick(1, 1, 2)
    pads = [g.between(0, kernel - 1), g.between(0, kernel - 1)]
    extra, channels = g.between(0, stride - 1), g.width()

    weights = g.weight(x.channels, channels, kernel, fan_in=x.channels * kernel)
    attrs = {"strides": [stride], "dilations": [dilation], "pads": pads, "output_padding": [extra]}
    y = g.ConvTranspose(x.name, weights, g.random(channels), **attrs)
    extent = (kernel - 1) * dilation + 1
    return Signal(y, channels, (x.lengths - 1) * stride + extent - sum(pads) + extra)


def recurrence(g, sequence, size, hidden, direction, batch=None):
    """The outputs of a random cell. With a batch size, its states may start from constants."""
    op, gates, states = g.pick(("RNN", 1, 1), ("GRU", 3, 1), ("LSTM", 4, 2))
    ways = 2 if direction == "bidirectional" else 1

    operands = [
        g.weight(ways, gates * hidden, size, fan_in=size),
        g.weight(ways, gates * hidden, hidden, fan_in=8 * hidden),
        g.random(ways, 2 * gates * hidden),
    ]
    if batch and g.between(0, 1):
        operands += [None, *[g.random(ways, batch, hidden) for _ in range(states)]]

    attrs = {"linear_before_reset": g.between(0, 1)} if op == "GRU" else {}
    return g.node(
        op, sequence, *operands, outputs=2, hidden_size=hidden, direction=direction, **attrs
    )


def recurrent(g, x):
    steps = g.Transpose(x.name, perm=[2, 0, 1])
    y, last = recurrence(g, steps, x.channels, x.channels, "forward", g.batch)
    if g.between(0, 3) == 0:
        g.output(last)
    return x.then(g.Transpose(g.Squeeze(y, [1]), perm=[1, 2, 0]))


def recurrent_over_channels(g, x):
    """Time and the batch together are the cell's batch, as in dual-path networks."""
    steps = g.Reshape(g.Transpose(x.name, perm=[1, 0, 2]), [x.channels, -1, 1])
    y, _ = recurrence(g, steps, 1, g.between(1, 3), g.pick("bidirectional", "reverse"))
    y = g.Reshape(g.ReduceSum(y, [1, 3], keepdims=0), [x.channels, g.batch, -1])
    return x.then(g.Transpose(y, perm=[1, 0, 2]))


def scan(g, x):
    body = g.body()
    state, frame = [body.input(g.random(g.batch, x.channels)) for _ in range(2)]
    following = body.Tanh(body.Add(body.Mul(state, 0.5), frame))
    body.output(following, body.Sub(following, state))

    attrs = {"num_scan_inputs": 1, "scan_input_axes": [2], "scan_output_axes": [2]}
    _, y = g.Scan(g.random(g.batch, x.channels), x.name, body=body, outputs=2, **attrs)
    return x.then(y)


def running_sum(g, x):
    axis = g.pick(2, -1, 1)
    y = g.CumSum(x.name, axis, exclusive=g.between(0, 1), reverse=int(axis == 1))
    return x.then(g.Div(y, np.float32(x.lengths.max())))


def pad(g, x):
    mode = g.pick("constant", "reflect", "edge")
    before, after = g.between(-2, 4), g.between(-2, 4)
    cropped = -min(before, 0) - min(after, 0)
    x.require(cropped + 1 + (max(before, after, 0) if mode == "reflect" else 0))

    y = g.Pad(x.name, [0, 0, before, 0, 0, after], g.pick(0.0, 0.5), mode=mode)
    return x.then(y, lengths=x.lengths + before + after)


def delay(g, x):
    """Shifts the signal either way."""
    frames = g.pick(-3, -1, 1, 2, 40)
    if frames < 0:
        return x.then(
            g.Slice(g.Pad(x.name, [0, 0, 0, 0, 0, -frames]), [-frames], [TO_THE_END], [2])
        )
    return x.then(g.Slice(g.Pad(x.name, [0, 0, frames, 0, 0, 0]), [0], [-frames], [2]))


def concat_constants(g, x):
    before, after = g.pick((2, 0), (0, 3), (1, 1), (5, 2))
    head, tail = [[g.random(g.batch, x.channels, n)] if n else [] for n in (before, after)]
    return x.then(g.Concat(*head, x.name, *tail, axis=2), lengths=x.lengths + before + after)


def cut(g, x):
    start, end, step = g.between(0, 3), g.pick(TO_THE_END, TO_THE_END, -1, -3), g.between(1, 3)
    lengths = np.array([len(range(length)[start:end:step]) for length in x.lengths])
    return x.then(g.Slice(x.name, [start], [end], [2], [step]), lengths=lengths)


def resize(g, x):
    mode = g.pick("nearest", "linear")

    # ONNX Runtime's float32 coordinates are too coarse to interpolate at thirds of a late frame.
    scale = g.pick(2, 4, 0.5, 0.25, *([3, 1.5] if mode == "nearest" else []))
    attrs = {
        "mode": mode,
        "coordinate_transformation_mode": g.pick("asymmetric", "half_pixel"),
        "nearest_mode": g.pick("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"),
    }

    # ONNX Runtime copies a signal whose length stays the same, whatever the scale.
    lengths = (x.lengths * scale).astype(int)
    x.require(2 if scale == 1.5 else 1)
    return x.then(g.Resize(x.name, None, [1.0, 1.0, float(scale)], **attrs), lengths=lengths)


def spread_channels(g, x):
    """Sub-pixel upsampling: each frame becomes two."""
    weights = g.weight(x.channels, 2 * x.channels, fan_in=x.channels)
    y = g.Reshape(g.MatMul(g.swapped(x.name), weights), [0, -1, x.channels])
    return x.then(g.swapped(y), lengths=2 * x.lengths)


def repeat_frames(g, x):
    times = g.between(2, 3)
    y = g.node(g.pick("Tile", "Expand"), g.Unsqueeze(x.name, [3]), [1, 1, 1, times])
    return x.then(g.Reshape(y, [0, 0, -1]), lengths=times * x.lengths)


def stack_frames(g, x):
    """Rounds the length down or up to whole groups, each of which becomes one frame."""
    group = g.between(2, 3)
    if g.between(0, 1):
        y = g.Slice(x.name, [0], g.Mul(g.Div(g.length_of(x), group), group), [2])
        lengths = x.lengths // group
    else:
        missing = g.Mod(g.Sub(group, g.Mod(g.length_of(x), group)), group)
        y = g.Pad(x.name, g.Concat([0, 0, 0, 0, 0], missing, axis=0))
        lengths = -(-x.lengths // group)

    y = g.swapped(g.Reshape(g.swapped(y), [0, -1, group * x.channels]))
    return Signal(y, group * x.channels, lengths)


def resize_to_sizes(g, x):
    """As PyTorch exports interpolation by a size."""
    factor = g.pick(2, 4)
    sizes = g.Concat(g.Shape(x.name, end=2), g.Mul(g.length_of(x), factor), axis=0)
    transform = g.pick("asymmetric", "pytorch_half_pixel")
    y = g.Resize(x.name, None, None, sizes, mode="linear", coordinate_transformation_mode=transform)
    return x.then(y, lengths=factor * x.lengths)


def difference(g, x):
    """A join of two cuts of one signal."""
    lag = g.between(1, 3)
    y = g.Sub(g.Slice(x.name, [lag], [TO_THE_END], [2]), g.Slice(x.name, [0], [-lag], [2]))
    return x.then(y, lengths=x.lengths - lag)


def subtract_first_frame(g, x):
    first = g.Slice(x.name, [0], [1], [2]) if g.between(0, 1) else g.Gather(x.name, [0], axis=2)
    return x.then(g.Sub(x.name, first))


def gated_unit(g, x):
    doubled = g.Conv(x.name, g.weight(2 * x.channels, x.channels, 1, fan_in=x.channels))
    value, gate = g.Split(doubled, axis=1, num_outputs=2, outputs=2)
    return x.then(g.Mul(value, g.Sigmoid(gate)))


def down_and_up(g, x):
    """The waist of a U-Net, cut back to the length of its skip connection."""
    stride = g.between(2, 3)
    down, up = [g.weight(x.channels, x.channels, 3, fan_in=3 * x.channels) for _ in range(2)]
    y = g.ConvTranspose(g.Conv(x.name, down, strides=[stride], pads=[1, 1]), up, strides=[stride])
    return x.then(g.Slice(y, [0], g.length_of(x), [2]))


def activation(g, x):
    return x.then(g.node(g.pick("Relu", "Tanh", "Sigmoid", "Elu", "Gelu", "Abs"), x.name))


def product(g, x):
    weights = g.weight(x.channels, x.channels, fan_in=x.channels)
    match g.between(0, 3):
        case 0:
            return x.then(g.MatMul(weights, x.name))
        case 1:
            return x.then(g.swapped(g.Add(g.MatMul(g.swapped(x.name), weights), weights[0])))
        case 2:
            return x.then(g.Einsum(x.name, weights, equation="bct,cd->bdt"))
        case _:
            rows = g.Gemm(g.Reshape(g.swapped(x.name), [-1, x.channels]), weights, weights[0])
            return x.then(g.swapped(g.Reshape(rows, [g.batch, -1, x.channels])))


def gather_channels(g, x):
    indices = g.rng.integers(-x.channels, x.channels, g.width())
    return x.then(g.Gather(x.name, indices, axis=1), channels=len(indices))


def subtract_reduction(g, x):
    op = g.pick("ReduceMean", "ReduceMax", "ReduceSum", "ReduceL2")
    return x.then(g.Sub(x.name, g.Tanh(g.node(op, x.name, g.pick([1], [0], [0, 1])))))


def normalize(g, x):
    scale, bias, mean, spread = g.random(4, x.channels)
    match g.between(0, 2):
        case 0:
            return x.then(g.node(g.pick("Softmax", "LogSoftmax"), x.name, axis=1))
        case 1:
            return x.then(g.BatchNormalization(x.name, scale, bias, mean, 1 + spread**2))
        case _:
            y = g.LayerNormalization(g.swapped(x.name), scale, bias, epsilon=0.1)
            return x.then(g.swapped(y))


def add_positions(g, x):
    table = g.random(int(x.lengths.max()), x.channels)
    match g.between(0, 2):
        case 0:
            code = g.Sin(g.Mul(g.Cast(g.positions(x), to=TensorProto.FLOAT), 0.25))
        case 1:
            code = g.Transpose(g.Gather(table, g.positions(x)))
        case _:
            code = g.Slice(table.T, [0], g.length_of(x), [1])
    return x.then(g.Add(x.name, code))


def attention_mask(g, x, band):
    """True where a query may see a key."""
    if band is None and g.between(0, 1):
        length = g.length_of(x)
        ones = g.Expand(1.0, g.Concat(length, length, axis=0))
        return g.Cast(g.Trilu(ones, upper=0), to=TensorProto.BOOL)

    keys = g.positions(x)
    queries = g.Unsqueeze(keys, [1])
    causal = g.LessOrEqual(keys, queries)
    return causal if band is None else g.And(causal, g.Less(g.Sub(queries, keys), band))


def attention(g, x):
    frames = g.swapped(x.name)
    query, value = [
        g.MatMul(frames, g.weight(x.channels, x.channels, fan_in=4 * x.channels)) for _ in range(2)
    ]

    scores = g.Mul(g.MatMul(query, g.Tanh(x.name)), x.channels**-0.5)
    scores = g.Where(attention_mask(g, x, g.pick(None, None, 1, 3, 20)), scores, -np.inf)
    return x.then(g.swapped(g.MatMul(g.Softmax(scores, axis=-1), value)))


def limited_attention(g, x):
    behind, ahead, chunk = g.pick(None, 0, 2, 9), g.between(0, 3), g.between(2, 5)
    mask = g.pick(
        parts.band(behind, ahead),
        parts.triangles(g.between(0, 9), ahead),
        parts.chunks(chunk, behind),
        parts.chunk_ends(chunk, ahead),
    )

    a = parts.Attention(g, g.swapped(x.name), x.channels, longest=max(int(x.lengths.max()), 20))
    weights = g.pick(*parts.WEIGHTINGS)(g, g.pick(*parts.SCORINGS)(a), mask(a))
    return x.then(g.swapped(a.mix(weights)))


# These keep a signal's channels and length, so that it can be joined with what it came from.
KEEPERS = (
    same_length_conv,
    auto_padded,
    chomped_conv,
    subtract_first_frame,
    gated_unit,
    recurrent,
    recurrent_over_channels,
    scan,
    running_sum,
    delay,
    down_and_up,
    deep_stack,
    activation,
    product,
    subtract_reduction,
    normalize,
    add_positions,
    attention,
    limited_attention,
    indexing.assign_slice,
    indexing.clamped_shift,
)

CHANGERS = (
    conv,
    image_conv,
    pool,
    stft,
    conv_transpose,
    pad,
    concat_constants,
    cut,
    resize,
    resize_to_sizes,
    spread_channels,
    repeat_frames,
    stack_frames,
    difference,
    cropped_residual,
    gather_channels,
    indexing.sliding_windows,
    indexing.overlap_add,
    indexing.resize_by_fraction,
)

"""Gathers and scatters along time as PyTorch's exporters write them, and random layers of them."""

import numpy as np
from stream_graph import TO_THE_END, Signal

TIME = 2


def size_of(g, x, axis=TIME):
    return g.Gather(g.Shape(x), axis)


def arange(g, x, axis=TIME):
    return g.Range(0, size_of(g, x, axis), 1)


def window_indices(g, count, hop, offsets):
    """[count, taps]"""
    return g.Add(g.Unsqueeze(g.Mul(g.Range(0, count, 1), hop), [1]), [list(offsets)])


def unfold(g, x, taps, hop=1, dilation=1):
    """[batch, channels, windows, taps]"""
    starts = g.Range(0, g.Sub(size_of(g, x), (taps - 1) * dilation), hop)
    return g.Gather(x, g.Add(g.Unsqueeze(starts, [1]), [np.arange(taps) * dilation]), axis=TIME)


def clamped(g, x, indices):
    return g.Clip(indices, 0, g.Sub(size_of(g, x), 1))


def time_first(g, x):
    """It is its own inverse."""
    return g.Transpose(x, perm=[2, 1, 0])


def take_by_gather(g, x, indices):
    return g.Gather(x, indices, axis=TIME)


def take_by_gather_nd(g, x, indices):
    return time_first(g, g.GatherND(time_first(g, x), g.Unsqueeze(indices, [1])))


def take_by_gather_elements(g, x, indices):
    shape = g.Concat(g.Shape(x, end=TIME), [1], axis=0)
    return g.GatherElements(x, g.Expand(indices, shape), axis=TIME)


def put_by_rows(g, x, indices, updates, **attrs):
    rows = g.Unsqueeze(indices, [1])
    return time_first(g, g.ScatterND(time_first(g, x), rows, time_first(g, updates), **attrs))


def put_by_grid(g, x, indices, updates, channels=None, **attrs):
    """With all three coordinates of every element."""
    channels = arange(g, x, 1) if channels is None else channels
    axes = g.Reshape(arange(g, x, 0), [-1, 1, 1]), g.Reshape(channels, [-1, 1]), indices
    grid = [g.Unsqueeze(g.Expand(axis, g.Shape(updates)), [-1]) for axis in axes]
    return g.ScatterND(x, g.Concat(*grid, axis=-1), updates, **attrs)


def put_by_elements(g, x, indices, updates, **attrs):
    return g.ScatterElements(x, g.Expand(indices, g.Shape(updates)), updates, axis=TIME, **attrs)


TAKES = (take_by_gather, take_by_gather_nd, take_by_gather_elements)
PUTS = (put_by_rows, put_by_grid, put_by_elements)


def assign(g, put, x, target, source, **attrs):
    """x[..., target] = -x[..., source], for two slices."""

    def cut(value, bounds, axis):
        stop = TO_THE_END if bounds.stop is None else bounds.stop
        return g.Slice(value, [bounds.start or 0], [stop], [axis], [bounds.step or 1])

    return put(g, x, cut(arange(g, x), target, 0), g.Neg(cut(x, source, TIME)), **attrs)


def folded_length(g, windows, hop, extent):
    return g.Add(g.Mul(size_of(g, windows), hop), extent - hop)


def add_by_col2im(g, columns, taps, hop, dilation=1, pads=(0, 0)):
    """The columns are [batch, channels * taps, windows]."""
    length = folded_length(g, columns, hop, (taps - 1) * dilation + 1 - sum(pads))
    sizes = g.Concat([1], g.Unsqueeze(length, [0]), axis=0)
    attrs = {"strides": [1, hop], "dilations": [1, dilation], "pads": [0, pads[0], 0, pads[1]]}
    return g.Squeeze(g.Col2Im(columns, sizes, [1, taps], **attrs), [2])


def add_by_scatter(g, put, columns, taps, hop):
    """The same for one channel, as in torch.istft."""
    length = g.Unsqueeze(folded_length(g, columns, hop, taps), [0])
    zeros = g.ConstantOfShape(g.Concat(g.Shape(columns, end=1), [1], length, axis=0))
    indices = g.Reshape(window_indices(g, size_of(g, columns), hop, range(taps)), [-1])
    updates = g.Reshape(g.Transpose(columns, perm=[0, 2, 1]), [0, 1, -1])
    return put(g, zeros, indices, updates, reduction="add")


def assign_slice(g, x):
    shift, step = g.between(1, 3), g.between(1, 3)
    x.require(shift + 1)

    slices = slice(shift, None, step), slice(0, -shift, step)
    target, source = g.pick(slices, slices[::-1], (slice(0, shift), slice(1, shift + 1)))
    reduction = g.pick("none", "none", "add", "max")
    return x.then(assign(g, g.pick(*PUTS), x.name, target, source, reduction=reduction))


def clamped_shift(g, x):
    indices = clamped(g, x.name, g.Add(arange(g, x.name), g.between(-4, 4)))
    return x.then(g.pick(*TAKES)(g, x.name, indices))


def sliding_windows(g, x):
    taps, hop, dilation = g.between(1, 4), g.between(1, 5), g.between(1, 2)
    windows = g.Transpose(unfold(g, x.name, taps, hop, dilation), perm=[0, 1, 3, 2])
    lengths = (x.lengths - (taps - 1) * dilation - 1) // hop + 1
    return Signal(g.Reshape(windows, [0, x.channels * taps, -1]), x.channels * taps, lengths)


def overlap_add(g, x):
    hop = g.between(1, 4)
    if g.between(0, 1):
        y = add_by_scatter(g, g.pick(*PUTS), x.name, x.channels, hop)
        return Signal(y, 1, (x.lengths - 1) * hop + x.channels)

    taps = g.pick(*(size for size in range(1, 9) if x.channels % size == 0))
    dilation, pads = g.between(1, 2), (g.between(0, 2), g.between(0, 2))
    lengths = (x.lengths - 1) * hop + (taps - 1) * dilation + 1 - sum(pads)
    return Signal(add_by_col2im(g, x.name, taps, hop, dilation, pads), x.channels // taps, lengths)


def resize_by_fraction(g, x):
    up, down = g.pick((1, 3), (2, 3), (4, 3), (6, 5))

    # ONNX Runtime copies a signal that is so short that the scale leaves its length as it is.
    x.require(down)

    # Its float32 coordinates are too coarse to interpolate by, far into a signal.
    attrs = {"mode": "linear" if x.lengths.max() < 100 else "nearest"}
    attrs["coordinate_transformation_mode"] = g.pick("half_pixel", "asymmetric")
    y = g.Resize(g.Unsqueeze(x.name, [2]), None, [1.0, 1.0, 1.0, up / down], **attrs)
    return x.then(g.Squeeze(y, [2]), lengths=x.lengths * up // down)

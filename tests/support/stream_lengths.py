"""Random layers that compute with lengths: crops to match, and deep residual stacks."""

from stream_graph import TO_THE_END


def filtered(g, x, kernel, **attrs):
    weights = g.weight(x.channels, x.channels, kernel, fan_in=2 * x.channels * kernel)
    return g.Conv(x.name, weights, **attrs)


def from_the_end(g, x, y):
    return g.Slice(x.name, g.Neg(g.length_of(y)), [TO_THE_END], [2])


def from_the_start(g, x, y):
    return g.Slice(x.name, [0], g.length_of(y), [2])


def by_the_difference(g, x, y):
    return g.Slice(x.name, g.Sub(g.length_of(x), g.length_of(y)), [TO_THE_END], [2])


def about_the_centre(g, x, y):
    start = g.Div(g.Sub(g.length_of(x), g.length_of(y)), 2)
    return g.Slice(x.name, start, g.Add(start, g.length_of(y)), [2])


def to_the_shorter(g, x, y):
    return g.Slice(x.name, [0], g.Min(g.length_of(x), g.length_of(y)), [2])


CROPS = (from_the_end, from_the_start, by_the_difference, about_the_centre, to_the_shorter)


def cropped_residual(g, x, crop=None):
    """A convolution without padding, and its input cropped to match."""
    kernel, dilation = g.between(2, 3), g.between(1, 2)
    y = g.Tanh(filtered(g, x, kernel, dilations=[dilation]))
    y = x.then(y, lengths=x.lengths - (kernel - 1) * dilation)
    return y.then(g.Add((crop or g.pick(*CROPS))(g, x, y), y.name))


def memory_block(g, x):
    """FSMN's look to the right: drop a frame, pad, and filter."""
    later = g.Pad(g.Slice(x.name, [1], [TO_THE_END], [2]), [0, 0, 0, 0, 0, 2])
    return x.then(g.Add(filtered(g, x.then(later), 2), x.name))


def shifted_block(g, x):
    earlier = g.Pad(g.Slice(x.name, [0], [-1], [2]), [0, 0, 1, 0, 0, 0])
    return x.then(g.Add(x.name, g.Tanh(filtered(g, x.then(earlier), 1))))


def chomped_block(g, x):
    y = g.Slice(filtered(g, x, 3, pads=[2, 2]), [0], [-2], [2])
    return x.then(g.Add(g.Tanh(y), x.name))


def waist_block(g, x):
    """Down and up again, with both paths cropped to the shorter."""
    up = g.weight(x.channels, x.channels, 2, fan_in=4 * x.channels)
    y = x.then(g.ConvTranspose(filtered(g, x, 3, strides=[2], pads=[1, 1]), up, strides=[2]))
    return x.then(g.Add(to_the_shorter(g, y, x), to_the_shorter(g, x, y)))


BLOCKS = (memory_block, shifted_block, chomped_block, waist_block)


def deep_stack(g, x):
    for _ in range(g.between(8, 12)):
        x = g.pick(*BLOCKS)(g, x)
    return x.then(g.Tanh(x.name))

"""DynamicQuantizeLSTM, against ONNX Runtime."""

import numpy as np
import onnx
from graphs import Graph
from microsoft import Converted, microsoft, typed_model
from movement import Case, check_cases
from onnxruntime import quantization

BYTES = {"opsets": [17], "dtypes": [np.uint8, np.int8]}


def quantized_weights(g, directions, rows, hidden):
    """Weights, scales and zero points. ONNX Runtime takes zero points by column only if alike."""
    shape = g.pick([(directions,), (directions, 4 * hidden)])
    dtype, middle = g.dtype, 0 if g.dtype == np.int8 else 120
    weights = np.asarray(middle + g.rng.integers(-60, 60, (directions, rows, 4 * hidden)), dtype)
    scales = np.float32(g.rng.uniform(0.5, 1.5, shape) / (40 * rows**0.5))
    return weights, [scales, np.full(shape, middle, dtype)]


def layer(g, steps, batch, hidden, lengths=None, feeds_weights=False):
    direction = g.pick(["forward", "reverse", "bidirectional"])
    directions, width = 2 if direction == "bidirectional" else 1, g.between(1, 9)
    (from_input, input_scaling), (from_state, state_scaling) = (
        quantized_weights(g, directions, rows, hidden) for rows in (width, hidden)
    )

    if feeds_weights:
        from_input, from_state = g.input(from_input), g.input(from_state)

    def optional(*shape):
        return g.input(g.random(directions, *shape) / 2) if g.chance() else None

    operands = [g.input(g.random(steps, batch, width), ["steps", "batch", width])]
    operands += [from_input, from_state, optional(8 * hidden), lengths]
    operands += [optional(batch, hidden), optional(batch, hidden), optional(3 * hidden)]
    attrs = {"direction": direction, "hidden_size": hidden, "outputs": 3}
    g.result(
        *microsoft(g, "DynamicQuantizeLSTM", *operands, *input_scaling, *state_scaling, **attrs)
    )


def test_the_state_is_rounded_at_each_step_as_onnx_runtime_rounds_it(check):
    """Leaving out that rounding would move the results by more than 10^-3."""
    check_cases(
        check, lambda g: layer(g, g.between(1, 4), g.between(1, 3), g.between(1, 7)), 30, **BYTES
    )


def test_weights_may_be_inputs(check):
    check_cases(check, lambda g: layer(g, 3, 2, 5, feeds_weights=True), 8, **BYTES)


def test_long_wide_and_unequal_sequences_are_within_the_noise_of_rounding(check):
    for seed, (steps, batch, hidden) in enumerate([(200, 1, 96), (7, 60, 20), (9, 5, 33)] * 2):
        g = Case(seed, **BYTES)
        lengths = np.int32(g.rng.integers(1, steps + 1, batch)) if seed > 2 else None
        layer(g, steps, batch, hidden, lengths)
        check.add(g, rtol=0, atol=0.03)
    check.run()


def test_a_layer_from_the_dynamic_quantizer(check, tmp_path):
    g, path = Graph(opset=14), tmp_path / "quantized.onnx"
    weights = g.random(2, 24, 5) / 2, g.random(2, 24, 6) / 2, g.random(2, 48)
    x = g.input(g.random(4, 1, 5), ["steps", 1, 5])
    g.output(g.LSTM(x, *weights, hidden_size=6, direction="bidirectional"))
    quantization.quantize_dynamic(typed_model(g), path, per_channel=True, reduce_range=True)

    quantized = Converted(onnx.load(path), g.feeds)
    check.optimizes(quantized, {"DynamicQuantizeLSTM": 1})

"""DFT, the windows and MelWeightMatrix."""

import numpy as np
import pytest
from onnx import TensorProto
from oracle import specified
from seeded import SeededGraph
from streams import check_stream


def test_transforms_of_any_length_match_numpy(check):
    for seed in range(150):
        g = SeededGraph((17, 20)[seed % 2], seed)
        inverse, onesided = g.pick(0, 1), g.pick(0, 1)
        shape = [*g.sizes(3, 2, 4), 1 + inverse if onesided else g.pick(1, 2)]
        axis = g.pick(None, 0, 1, 2, -2, -3)
        shape[axis if axis is not None else 1 if g.opset == 17 else -2] = g.pick(2, 9, 64, 101, 400)

        x = g.operand(g.random(*shape, dtype=np.float64))
        length = g.pick(None, *(g.operand(np.int64(n)) for n in g.sizes(1, 1, 130)))
        attrs = {"inverse": inverse, "onesided": onesided}
        if g.opset == 17:
            g.output(g.DFT(x, length, axis=axis, **attrs))
        else:
            g.output(g.DFT(x, length, *([] if axis is None else [g.operand(axis)]), **attrs))
        check.add(g, expected=specified(g), rtol=1e-10, atol=1e-10)
    check.run()


def test_frames_are_transformed_as_they_come(shell):
    g = SeededGraph(20)
    spectrum = g.DFT(g.input(g.random(1, 30, 16, 1), [1, "time", 16, 1]), onesided=1)
    check_stream(shell, g.output(spectrum))


def test_windows_have_any_size(check):
    for size in (2, 7, 400):
        g = SeededGraph()
        for op in ("HannWindow", "HammingWindow", "BlackmanWindow"):
            for periodic in (0, 1):
                g.output(
                    g.node(op, g.input(size), periodic=periodic, output_datatype=TensorProto.DOUBLE)
                )
        check.add(g, expected=specified(g), rtol=0, atol=1e-12)
    check.run()


def test_mel_filters_are_triangles_between_the_edges(check):
    for seed in range(30):
        g = SeededGraph(seed=seed)
        counts = [g.pick(1, 8, 80), g.pick(16, 401, 1024), g.pick(16000, 44100)]
        edges = np.float32([g.pick(0, 20, 300), g.pick(3400, 7600)])
        check.add(g.output(g.MelWeightMatrix(*map(g.operand, [*counts, *edges]))))
    check.run()


def test_an_edge_past_half_the_sample_rate_is_refused(check):
    g = SeededGraph()
    g.output(g.MelWeightMatrix(8, 16, g.input(8000), 0.0, 16000.0))
    check.refuses(g, "half the sample rate")


def test_an_empty_transform_is_refused(check):
    g = SeededGraph()
    check.refuses(g.output(g.DFT(g.input(g.random(1, 4, 1)), g.input(0))), "must be positive")


@pytest.mark.parametrize(("opset", "edge"), [(17, 4 / 46), (28, 4 / 46), (29, 0.08)])
def test_the_hamming_window_has_the_coefficients_of_its_opset(check, opset, edge):
    g = SeededGraph(opset)
    check(g.output(g.HammingWindow(g.input(2))), expected=[np.float32([edge, 1])])

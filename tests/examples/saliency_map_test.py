"""The saliency example prints the gradient of each class's score, for a model built in C."""

import subprocess

import numpy as np

FLAT = np.array([[-1, -1, -1], [2, 2, 2], [-1, -1, -1]])
BIAS = -1.5


def score_and_gradient(image, taps):
    """Each window that the Relu lets through adds the filter to the pixels under it."""
    windows = np.lib.stride_tricks.sliding_window_view(image, taps.shape)
    sums = np.tensordot(windows, taps) + BIAS

    gradient = np.zeros(image.shape, int)
    for row, column in np.argwhere(sums > 0):
        gradient[row : row + 3, column : column + 3] += taps
    return sums.clip(0).sum(), gradient


def test_the_example_prints_a_map_for_each_class(runnel):
    program = runnel.parent / "examples/saliency_map"
    lines = subprocess.run(
        [program], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    half = len(lines) // 2

    for name, taps, (title, *rows) in (
        ("flat", FLAT, lines[:half]),
        ("upright", FLAT.T, lines[half:]),
    ):
        _, drawing, shades = zip(*(row.split("|") for row in rows), strict=True)
        image = np.array([[letter == "#" for letter in row] for row in drawing], int)
        printed = [[int(letter) for letter in row.strip().replace(".", "0")] for row in shades]

        score, gradient = score_and_gradient(image, taps)
        assert title == f"{name} scores {score:g}"
        np.testing.assert_array_equal(printed, 9 * np.abs(gradient) // np.abs(gradient).max())

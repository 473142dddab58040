"""The image classifier's pre- and post-processing, around a small model with seeded weights."""

import subprocess

import numpy as np
import pytest
from graphs import Graph
from PIL import Image

SIDE, CLASSES = 14, 9
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


@pytest.fixture
def weights(shell):
    g = Graph()
    weights = g.random(3 * SIDE * SIDE, CLASSES) / 4
    image = g.input(g.random(1, 3, SIDE, SIDE), ["batch", 3, SIDE, SIDE])
    scores = g.MatMul(g.Flatten(image), weights)
    shell.save_model(g.output(scores))

    picture = {"fit": "crop", "shorter_edge": 16, "mean": MEAN, "std": DEVIATION}
    labels = {"file": "labels.txt", "activation": "softmax"}
    shell.save_card(
        "model.onnx",
        inputs={image: {"image": picture}},
        outputs={scores: {"labels": labels}},
    )
    return weights


def classify(shell, *files):
    command = [shell.runnel.parent / "examples/classify_image", "card.yaml", *files]
    return subprocess.run(command, cwd=shell.folder, capture_output=True, text=True, check=False)


def test_the_example_prints_the_likeliest_classes(shell, weights):
    pixels = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    (shell.folder / "in.ppm").write_bytes(
        b"P6\n# An editor's note\n48 32\n255\n" + pixels.tobytes()
    )
    (shell.folder / "labels.txt").write_text("".join(f"kind {i}\r\n" for i in range(CLASSES)))

    square = np.asarray(Image.fromarray(pixels).resize((24, 16), Image.BILINEAR))[1:15, 5:19] / 255
    standard = (square - MEAN) / DEVIATION
    powers = np.exp(standard.transpose(2, 0, 1).ravel() @ weights)
    best = np.argsort(-powers)[:5]

    result = classify(shell, "in.ppm")
    assert result.returncode == 0, result.stderr

    rows = [line.split(maxsplit=2) for line in result.stdout.splitlines()]
    assert [row[1:] for row in rows] == [[f"{i}", f"kind {i}"] for i in best]
    np.testing.assert_allclose(
        [float(row[0]) for row in rows], powers[best] / powers.sum(), atol=2e-5
    )


def test_the_example_reports_a_picture_that_is_cut_short(shell, weights):
    (shell.folder / "in.ppm").write_bytes(b"P6 4 4 255\nabc")
    result = classify(shell, "in.ppm")

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == "cannot read in.ppm as an 8-bit binary PPM\n"

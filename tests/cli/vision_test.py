"""Boxes and masks, from the command and from Python, against NumPy and Pillow."""

import importlib
import json

import numpy as np
import pytest
from build_folder import IS_SANITIZED
from graphs import Graph
from numpy.testing import assert_allclose, assert_array_equal
from pictures import answering, noise
from PIL import Image

NAMES = ["cat", "dog", "café table"]
CORNERS = ["left", "top", "right", "bottom"]
WIDTH, HEIGHT = 200, 100

# How each fit brings that picture to 64 by 64: its scales and its offsets, across and down.
FITS = {
    "stretch": ([0.32, 0.64], [0, 0]),
    "letterbox": ([0.32, 0.32], [0, 16]),
    "crop": ([0.64, 0.64], [-32, 0]),
}


def save_job(shell, outputs, fit="stretch", **section):
    """A card for the first of the outputs, and a photograph."""
    (shell.folder / "model.onnx").write_bytes(answering(outputs).SerializeToString())
    noise(WIDTH, HEIGHT).save(shell.folder / "a.png")
    inputs = {"x": {"image": {"fit": fit}}}
    return shell.save_card(inputs=inputs, outputs={next(iter(outputs)): section})


def boxes_of(shell, card, *words):
    """Rows of the corners, the score and the class."""
    found = json.loads(shell("run", card, "-i", "a.png", "--json", *words).stdout)["boxes"]
    return np.reshape(
        [[box[key] for key in [*CORNERS, "score", "index"]] for box in found], (-1, 6)
    )


def session_of(shell, card):
    if IS_SANITIZED:
        pytest.skip("Python cannot load a sanitized library")
    return importlib.import_module("runnel").InferenceSession(shell.folder / card)


def mask_of(shell, card, **options):
    session = session_of(shell, card)
    (mask,) = session.predict(Image.open(shell.folder / "a.png"), **options)
    return mask


def corners_of(centres):
    return np.hstack([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2])


def mapped(corners, fit):
    scale, offset = np.tile(FITS[fit], 2)
    return (corners - offset) / scale


def suppress(rows, max_overlap):
    rows, kept = rows[np.argsort(-rows[:, 4], kind="stable")], []
    while len(rows):
        best, rows = rows[0], rows[1:]
        sides = np.minimum(best[2:4], rows[:, 2:4]) - np.maximum(best[:2], rows[:, :2])
        shared = sides.clip(0).prod(1)
        union = (best[2:4] - best[:2]).prod() + (rows[:, 2:4] - rows[:, :2]).prod(1) - shared
        rows = rows[(shared / union <= max_overlap) | (rows[:, 5] != best[5])]
        kept.append(best)
    return np.array(kept)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("version", [5, 8])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_yolo_boxes_are_suppressed_and_mapped_back(shell, fit, version, is_transposed):
    random = np.random.default_rng(version)
    centres = np.hstack([random.uniform(0, 64, (300, 2)), random.uniform(10, 40, (300, 2))])
    objectness = random.random((300, 1 if version == 5 else 0))
    scores = random.random((300, 3))
    table = np.hstack([centres, objectness, scores]).astype(np.float32)

    scores *= objectness.prod(1, keepdims=True)
    rows = np.column_stack([corners_of(centres), scores.max(1), scores.argmax(1)])
    rows = rows[rows[:, 4] > 0.25]
    expected = suppress(rows, 0.45)
    assert 10 < len(expected) < 0.8 * len(rows)
    expected[:, :4] = mapped(expected[:, :4], fit).clip(0, [WIDTH, HEIGHT] * 2)

    outputs = {"y": (table.T if is_transposed else table)[None]}
    card = save_job(shell, outputs, fit, boxes={"format": f"yolov{version}"})
    assert_allclose(boxes_of(shell, card), expected, atol=1e-3)
    assert_allclose(boxes_of(shell, card, "--top-k", 3), expected[:3], atol=1e-3)
    sure = expected[expected[:, 4] > 0.7]
    assert_allclose(boxes_of(shell, card, "--threshold", 0.7), sure, atol=1e-3)


def test_labels_tell_the_axes_of_fewer_boxes_than_fields(shell):
    table = np.float32([[[0.5], [0.5], [0.5], [0.5], [0], [0.9], [0]]])
    boxes = {"format": "yolov8", "names": NAMES, "units": "fractions"}
    card = save_job(shell, {"y": table}, boxes=boxes)
    assert shell("run", card, "-i", "a.png").stdout == "0.9000\t50.00\t25.00\t150.00\t75.00\tdog\n"


ROWS = np.float32([[8, 24, 32, 40, 0.5, 2], [8, 24, 32, 41, 0.75, 2], [0, 0, 0, 0, 0, -1]])


@pytest.mark.parametrize(
    "table", [ROWS[None], np.hstack([0 * ROWS[:, :1], ROWS[:, [0, 1, 2, 3, 5, 4]]]).astype("f2")]
)
def test_rows_are_suppressed_only_on_request(shell, table):
    expected = [[25, 25, 100, 78.125, 0.75, 2], [25, 25, 100, 75, 0.5, 2]]
    card = save_job(shell, {"y": table}, "letterbox", boxes={"format": "rows", "names": NAMES})
    assert_allclose(boxes_of(shell, card), expected)

    card = save_job(shell, {"y": table}, "letterbox", boxes={"format": "rows", "max_overlap": 0.9})
    assert_allclose(boxes_of(shell, card), expected[:1])


def test_no_rows_are_no_boxes(shell):
    card = save_job(shell, {"y": np.zeros((0, 7), np.float32)}, boxes={"format": "rows"})
    assert len(boxes_of(shell, card)) == 0
    shell("run", card, "-i", "a.png", "-o", "b.png")
    assert_array_equal(Image.open(shell.folder / "b.png"), noise(WIDTH, HEIGHT))


@pytest.mark.parametrize("activation", ["softmax", "sigmoid"])
def test_detr_boxes_take_their_scores_from_another_output(shell, activation):
    random = np.random.default_rng(1)
    centres = random.random((1, 20, 4), np.float32)
    logits = 3 * random.standard_normal((1, 20, 4), np.float32)
    corners = mapped(64 * corners_of(centres[0]), "letterbox")

    if activation == "softmax":
        chances = (np.exp(logits[0]) / np.exp(logits[0]).sum(1, keepdims=True))[:, :-1]
        pairs = enumerate(chances.argmax(1))
    else:
        chances = 1 / (1 + np.exp(-logits[0]))
        pairs = np.ndindex(20, 4)
    rows = [[*corners[box], chances[box, index], index] for box, index in pairs]
    expected = sorted((row for row in rows if row[4] > 0.5), key=lambda row: -row[4])

    boxes = {"format": "detr", "scores": "logits", "activation": activation}
    card = save_job(shell, {"y": centres, "logits": logits}, "letterbox", boxes=boxes)
    assert_allclose(boxes_of(shell, card), expected, atol=1e-3)

    found = session_of(shell, card).predict(noise(WIDTH, HEIGHT), threshold=0.9)
    rows = [[getattr(box, key) for key in [*CORNERS, "score", "index"]] for box in found]
    assert_allclose(rows, [row for row in expected if row[4] > 0.9], atol=1e-3)


@pytest.mark.parametrize(
    ("values", "section", "cause"),
    [
        (np.ones((1, 9, 50)), {"boxes": {"format": "yolov8", "names": NAMES}}, "has 5 classes"),
        (np.ones((1, 4, 50)), {"boxes": {"format": "yolov8"}}, "[1, 4 + classes, boxes]"),
        (np.ones((2, 9, 50)), {"boxes": {"format": "yolov8"}}, "for one picture"),
        (np.full((1, 9, 50), np.nan), {"boxes": {"format": "yolov5"}}, "holds NaN"),
        (np.full((1, 9, 50), np.inf), {"boxes": {"format": "yolov5"}}, "holds infinity"),
        (np.ones((1, 5, 8)), {"boxes": {"format": "rows"}}, "[1, boxes, 6]"),
        (np.full((1, 5, 6), 0.5), {"boxes": {"format": "rows"}}, "0.5 where a class"),
        (np.full((1, 5, 6), 3), {"boxes": {"format": "rows", "names": NAMES}}, "only 3 labels"),
        (np.ones((1, 5, 4)), {"boxes": {"format": "detr"}}, 'needs "scores"'),
        (np.ones((1, 5, 4)), {"boxes": {"format": "detr", "scores": "z"}}, 'no output "z"'),
        (np.ones((1, 5, 6)), {"boxes": {"format": "rows", "scores": "y"}}, '"format: detr"'),
        (np.ones((1, 4, 8, 8)), {"mask": {"names": NAMES}}, "has 4 classes"),
        (np.ones((1, 0, 8, 8)), {"mask": {"layout": "nchw"}}, "has 0 classes"),
        (np.full((1, 8, 8), -1), {"mask": {}}, "-1 where a class"),
        (np.ones(8), {"mask": {}}, "not that of a mask"),
    ],
)
def test_an_output_that_does_not_suit_its_card_is_refused(shell, values, section, cause):
    assert cause in shell.error("run", save_job(shell, {"y": values}, **section), "-i", "a.png")


def test_more_boxes_than_the_limit_are_refused(shell):
    card = save_job(shell, {"y": ROWS}, boxes={"format": "rows"})
    assert "limit of 10000" in shell.error("run", card, "-i", "a.png", "--top-k", 10001)


def enlarged(plane, size):
    return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BILINEAR))


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0)])
@pytest.mark.parametrize("names", [{}, {"names": NAMES}])
def test_a_mask_has_the_best_of_the_interpolated_scores(shell, axes, names):
    scores = np.random.default_rng(2).standard_normal((3, 8, 8), np.float32)

    def classes(size):
        return np.argmax([enlarged(plane, size) for plane in scores], 0)

    expected = {
        "stretch": classes((200, 100)),
        "letterbox": classes((200, 200))[50:150],
        "crop": np.pad(classes((100, 100)), [(0, 0), (50, 50)], constant_values=-1),
    }
    for fit in FITS:
        card = save_job(shell, {"y": scores.transpose(axes)[None]}, fit, mask=names)
        assert_array_equal(mask_of(shell, card).classes, expected[fit])


def test_a_mask_of_classes_is_not_interpolated(shell):
    classes = np.int64([[[0, 2], [2, 2]]])
    card = save_job(shell, {"y": classes}, mask={"names": NAMES})
    mask = mask_of(shell, card)

    assert_array_equal(mask.classes, classes[0].repeat(50, 0).repeat(100, 1))
    assert [(item.name, item.share) for item in mask.shares] == [(NAMES[2], 0.75), ("cat", 0.25)]
    assert shell("run", card, "-i", "a.png").stdout == "0.7500\tcafé table\n0.2500\tcat\n"


def test_a_single_score_is_held_against_the_threshold(shell):
    scores = np.random.default_rng(3).standard_normal((8, 8), np.float32)
    chances = 1 / (1 + np.exp(-enlarged(scores, (WIDTH, HEIGHT))))
    card = save_job(
        shell, {"y": scores[None, None]}, mask={"activation": "sigmoid", "names": "cat"}
    )

    assert_array_equal(mask_of(shell, card).classes, chances > 0.5)
    mask = mask_of(shell, card, threshold=0.7)
    assert_array_equal(mask.classes, chances > 0.7)
    assert [item.name for item in mask.shares] == ["background", "cat"]


def drawn(shell, card):
    """What the command draws on a black picture, which Python must draw too."""
    black = Image.new("RGB", (WIDTH, HEIGHT))
    black.save(shell.folder / "a.png")
    shell("run", card, "-i", "a.png", "-o", "b.png")

    pixels = np.asarray(Image.open(shell.folder / "b.png"))
    assert_array_equal(session_of(shell, card).draw(black), pixels)
    return pixels


def test_a_box_is_drawn_where_it_is_under_its_label(shell):
    def draw(name):
        rows = np.float32([[16, 32, 48, 48, 0.9, 0]])
        return drawn(shell, save_job(shell, {"y": rows}, boxes={"format": "rows", "names": [name]}))

    pixels = draw("cafe")
    is_painted = pixels.any(2)
    assert_array_equal(np.flatnonzero(is_painted[62]), [49, 50, 149, 150])
    assert_array_equal(np.flatnonzero(is_painted[:, 140]), [49, 50, 74, 75])
    assert is_painted[36:49, 53:90].all()

    assert_array_equal(draw("café"), pixels)
    assert_array_equal(draw("猫"), draw("#0"))
    assert (draw("cafa") != pixels).any()


def test_boxes_of_any_size_and_any_letters_are_drawn_inside_the_picture(shell):
    letters = "".join(map(chr, range(32, 127)))
    names = [letters[:30], letters[30:60], letters[60:90], letters[90:] * 50]
    corners = np.random.default_rng(4).choice([-1e30, -5, 0, 0.2, 0.5, 1, 7, 1e30], (1, 50, 4))
    outputs = {"y": np.float32(corners), "scores": np.ones((1, 50, 4), np.float32)}
    boxes = {"format": "detr", "scores": "scores", "activation": "none", "names": names}

    card = save_job(shell, outputs, boxes=boxes)
    assert drawn(shell, card).any()
    assert session_of(shell, card).draw(noise(1, 1)).shape == (1, 1, 3)


def test_an_overlay_leaves_the_background_alone(shell):
    card = save_job(shell, {"y": np.uint8([[0, 1], [2, 2]])}, mask={"background": 0})
    pixels = drawn(shell, card)

    assert not pixels[:50, :100].any()
    assert pixels[:50, 100:].any(2).all()
    assert pixels[50:].any(2).all()
    assert (pixels[0, -1] != pixels[-1, -1]).any()


def test_a_drawing_can_be_saved_as_a_jpeg(shell):
    card = save_job(shell, {"y": ROWS}, boxes={"format": "rows"})
    pixels = drawn(shell, card).astype(int)
    shell("run", card, "-i", "a.png", "-o", "b.JPG")

    saved = Image.open(shell.folder / "b.JPG")
    assert saved.format == "JPEG"
    assert np.abs(pixels - saved).mean() < 1 < pixels.mean()
    assert "cannot write b.mp4" in shell.error("run", card, "-i", "a.png", "-o", "b.mp4")


def test_other_files_still_get_the_numbers(shell):
    card = save_job(shell, {"y": ROWS}, boxes={"format": "rows"})
    assert_array_equal(shell.output(card, "-i", "a.png"), ROWS)

    prepared = shell.save_array("x.npy", np.zeros((1, 3, 64, 64), np.float32))
    assert shell("run", card, "-i", prepared).stdout.startswith("0.7500\t8.00\t24.00\t32.00\t41.00")
    assert "no picture to draw on" in shell.error("run", card, "-i", prepared, "-o", "b.png")
    assert "--json is for" in shell.error("run", "model.onnx", "-i", prepared, "--json")


@pytest.mark.parametrize(("shape", "covered"), [(["h", "w"], 64 * 32), ([8, 8], 8 * 4)])
def test_a_mask_input_is_told_where_the_picture_lies(shell, shape, covered):
    g = Graph()
    marks = g.input(np.zeros((), np.int64), [1, *shape], "marks")
    g.input(np.zeros((), np.float32), [1, 3, 64, 64], "x")
    total = g.ReduceSum(marks)
    shell.save_model(g.output(total))

    image = {"fit": "letterbox", "mask_input": "marks"}
    card = shell.save_card(inputs={"x": {"image": image}}, outputs={total: {"labels": {}}})
    noise(WIDTH, HEIGHT).save(shell.folder / "a.png")
    noise(10, 10).save(shell.folder / "b.png")

    lines = shell("run", card, "-i", "a.png", "b.png", "--json").stdout.splitlines()
    assert [json.loads(line)["labels"][0]["score"] for line in lines] == [covered, 2 * covered]
    session = session_of(shell, card)
    assert session.predict(noise(WIDTH, HEIGHT))[0].score == covered

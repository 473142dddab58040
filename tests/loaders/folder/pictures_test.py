"""What a picture folder's settings become. tests/jobs compares them with transformers itself."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pictures import answering, echo, noise, save_picture_folder
from PIL import Image

BILINEAR, BICUBIC, LANCZOS = (Image.Resampling(number) for number in (2, 3, 1))
PLAIN = {"do_normalize": False, "do_rescale": False}


@pytest.mark.parametrize(
    ("kind", "settings", "size", "resample", "crop"),
    [
        ("ViT", {"size": 32}, (32, 32), BILINEAR, None),
        ("ViT", {"size": {"height": 20, "width": 30}, "resample": 1}, (30, 20), LANCZOS, None),
        ("ViT", {"do_resize": False}, (100, 61), BILINEAR, None),
        ("DeiT", {"size": 35, "crop_size": 32}, (35, 35), BICUBIC, (1, 1, 33, 33)),
        ("ConvNext", {"size": 32, "crop_pct": 0.9}, (57, 35), BILINEAR, (12, 1, 44, 33)),
        ("ConvNext", {"size": 384}, (384, 384), BILINEAR, None),
        ("CLIP", {"size": 32, "crop_size": 32}, (52, 32), BICUBIC, (10, 0, 42, 32)),
        ("Detr", {"size": 40, "max_size": 50}, (50, 30), BILINEAR, None),
        ("Detr", {"size": {"shortest_edge": 40, "longest_edge": 70}}, (65, 40), BILINEAR, None),
        ("Yolos", {"size": {"shortest_edge": 40, "longest_edge": 70}}, (64, 32), BILINEAR, None),
    ],
)
def test_a_size_means_what_it_does_to_its_processor(shell, kind, settings, size, resample, crop):
    processor = {"image_processor_type": f"{kind}ImageProcessor", **PLAIN, **settings}
    save_picture_folder(shell.folder, echo(), "AnyForImageClassification", processor)
    picture = noise(100, 61)
    picture.save(shell.folder / "a.png")

    expected = picture.resize(size, resample).crop(crop)
    assert_allclose(shell.output(".", "-i", "a.png")[0].transpose(1, 2, 0), expected)


def test_a_segmenter_gives_a_mask(shell):
    processor = {"feature_extractor_type": "SegformerFeatureExtractor", "size": 8}
    names = dict(enumerate(["red", "green", "blue"]))
    save_picture_folder(
        shell.folder, echo(), "AnyForSemanticSegmentation", processor, id2label=names
    )
    Image.new("RGB", (30, 20), (0, 255, 0)).save(shell.folder / "a.png")

    assert shell("run", ".", "-i", "a.png").stdout == "1.0000\tgreen\n"
    levels = shell.output(".", "-i", "a.png")[0, :, 0, 0]
    assert_allclose(levels, [-0.485 / 0.229, 0.544 / 0.224, -0.406 / 0.225], rtol=1e-6)


def test_a_detector_gives_boxes(shell):
    outputs = {
        "logits": np.log(np.float32([[[1, 8, 1], [1, 1, 8]]])),
        "pred_boxes": np.float32([[[0.5, 0.5, 0.5, 0.2], [0.5, 0.5, 1, 1]]]),
    }
    model = answering(outputs, [1, 3, "h", "w"], "pixel_values")
    processor = {"image_processor_type": "DetrImageProcessor", "size": 20}
    names = {0: "cat", 1: "dog"}
    save_picture_folder(shell.folder, model, "DetrForObjectDetection", processor, id2label=names)
    noise(100, 50).save(shell.folder / "a.png")

    (box,) = json.loads(shell("run", ".", "-i", "a.png", "--json").stdout)["boxes"]
    expected = {"output": "pred_boxes", "name": "dog", "index": 1, "score": 0.8}
    assert box == pytest.approx({**expected, "left": 25, "top": 20, "right": 75, "bottom": 30})


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"image_processor_type": "NewImageProcessor"}, 'lacks the processor "NewImageProcessor"'),
        ({"resample": 0}, 'the filter that "resample": 0 names'),
        ({"size": {"max_height": 8, "max_width": 8}}, "neither a shortest edge nor"),
        ({"size": "large"}, '"size" must be a number'),
        ({"size": 1e9}, "must be from 1 to 16384"),
        ({"do_resize": "no"}, "must be true or false"),
    ],
)
def test_a_setting_that_is_not_understood_is_refused(shell, settings, cause):
    processor = {"image_processor_type": "ViTImageProcessor", **settings}
    save_picture_folder(shell.folder, echo(), "ViTForImageClassification", processor)

    message = shell.error("info", ".")
    assert "preprocessor_config.json" in message
    assert cause in message

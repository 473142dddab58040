"""Models of pictures give what transformers and its processors give."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn.datasets
import torch
import transformers
from folders import downloaded, exported
from numpy.testing import assert_allclose, assert_array_equal
from pictures import answering, echo, noise, save_picture_folder
from PIL import Image

import runnel

DETR = "facebook/detr-resnet-50"
CLASSIFIERS = ["microsoft/resnet-50", "google/vit-base-patch16-224"]
CORNERS = ["left", "top", "right", "bottom"]
PROCESSORS = [
    *["Beit", "Bit", "CLIP", "ConditionalDetr", "ConvNext", "DeformableDetr", "DeiT", "Detr"],
    *["MobileNetV1", "MobileNetV2", "MobileViT", "RTDetr", "Segformer", "Siglip", "ViT", "Yolos"],
]


@pytest.fixture
def photos(shell):
    """By their files' names. The second is tall enough for a longest edge to count."""
    temple, flower = map(Image.fromarray, sklearn.datasets.load_sample_images().images)
    pictures = {"temple.png": temple, "flower.png": flower.crop((200, 0, 431, 427))}
    for name, picture in pictures.items():
        picture.save(shell.folder / name)
    return pictures


def findings(shell, folder, photos, *words):
    lines = shell("run", folder, "-i", *photos, "--json", *words).stdout.splitlines()
    return zip(photos.values(), map(json.loads, lines), strict=True)


def reference(folder, kind):
    """The processor, and a function from a picture to the model's outputs."""
    processor = transformers.AutoImageProcessor.from_pretrained(folder, use_fast=False)
    model = kind.from_pretrained(folder).requires_grad_(False)
    return processor, model.config, lambda picture: model(**processor(picture, return_tensors="pt"))


def seeded(folder, model, processor, task):
    """Saves and exports a model whose weights are random."""
    model.save_pretrained(folder / "saved")
    processor.save_pretrained(folder / "saved")
    command = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "onnx"]
    words = ["--task", task, "--model", folder / "saved", folder / "exported"]
    subprocess.run([*command, *words], check=True)
    return folder / "saved", folder / "exported"


@pytest.mark.filterwarnings("ignore:.*non-meta parameter")
def test_detr_gives_the_boxes_of_its_processor(shell, photos):
    processor, config, run = reference(downloaded(DETR), transformers.AutoModelForObjectDetection)
    folder = exported(DETR, "object-detection")

    for photo, line in findings(shell, folder, photos, "--threshold", 0):
        (expected,) = processor.post_process_object_detection(run(photo), 0, [photo.size[::-1]])
        corners = np.array([[box[key] for key in CORNERS] for box in line["boxes"]])
        assert len(corners) == len(expected["scores"]) > 0

        # Boxes whose scores are nearly the same may come in either order.
        for box, score, label in zip(
            *(expected[key] for key in ["boxes", "scores", "labels"]), strict=True
        ):
            is_near = np.abs(corners - box.numpy()).max(1) < 0.01
            assert any(
                found["name"] == config.id2label[label.item()]
                and abs(found["score"] - score) < 1e-4
                for found in np.array(line["boxes"])[is_near]
            )


def test_rt_detr_gives_the_boxes_of_its_processor(shell, photos):
    """Its real weights are not needed: a model that gives seeded outputs stands in."""
    random = np.random.default_rng(0)
    outputs = {
        "logits": random.standard_normal((1, 30, 5), np.float32),
        "pred_boxes": random.random((1, 30, 4), np.float32),
    }
    processor = transformers.RTDetrImageProcessor()
    model = answering(outputs, [1, 3, 640, 640], "pixel_values")
    save_picture_folder(
        shell.folder, model, "RTDetrForObjectDetection", processor.to_dict(), num_queries=30
    )

    tensors = SimpleNamespace(**{name: torch.tensor(array) for name, array in outputs.items()})
    for photo, line in findings(shell, ".", photos):
        (expected,) = processor.post_process_object_detection(tensors, 0.5, [photo.size[::-1]])
        corners = [[box[key] for key in CORNERS] for box in line["boxes"]]
        assert_allclose(corners, expected["boxes"], atol=1e-3)
        assert_array_equal([box["index"] for box in line["boxes"]], expected["labels"])


@pytest.mark.parametrize("repository", CLASSIFIERS)
def test_a_classifier_gives_the_labels_of_transformers(shell, photos, repository):
    _, config, run = reference(downloaded(repository), transformers.AutoModelForImageClassification)

    for photo, line in findings(shell, exported(repository, "image-classification"), photos):
        best = run(photo).logits[0].softmax(0).topk(5)
        names = [config.id2label[index] for index in best.indices.tolist()]
        assert [label["name"] for label in line["labels"]] == names
        assert_allclose([label["score"] for label in line["labels"]], best.values, atol=1e-5)


def test_a_segformer_gives_the_mask_of_its_processor(shell, photos):
    torch.manual_seed(0)
    model = transformers.SegformerForSemanticSegmentation(
        transformers.SegformerConfig(num_labels=7)
    )
    processor = transformers.SegformerImageProcessor(size=128)
    source, folder = seeded(shell.folder, model, processor, "semantic-segmentation")
    _, _, run = reference(source, transformers.AutoModelForSemanticSegmentation)

    session = runnel.InferenceSession(folder)
    for photo in photos.values():
        (expected,) = processor.post_process_semantic_segmentation(run(photo), [photo.size[::-1]])
        (mask,) = session.predict(photo)
        assert len(mask.shares) > 1

        # Where two scores are equal but for rounding, either class may win.
        assert np.mean(mask.classes != expected.numpy()) < 1e-4


@pytest.mark.parametrize("kind", PROCESSORS)
def test_each_processor_gives_the_same_tensor(shell, kind):
    """With its defaults left out of the file, and with them written."""
    settings = {"size": 300} if kind == "MobileViT" else {}
    processor = getattr(transformers, f"{kind}ImageProcessor")(**settings)
    pictures = {
        f"{i}.png": noise(*size)
        for i, size in enumerate([(333, 250), (301, 97), (90, 131), (230, 700)])
    }
    for name, picture in pictures.items():
        picture.save(shell.folder / name)

    for written in (
        processor.to_dict(),
        {"image_processor_type": f"{kind}ImageProcessor", **settings},
    ):
        save_picture_folder(shell.folder, echo(), "AnyForImageClassification", written)
        shell("run", ".", "-i", *pictures, "-o", "{}.npy")

        for i, picture in enumerate(pictures.values()):
            expected = processor(picture, return_tensors="np").pixel_values
            assert_allclose(np.load(shell.folder / f"{i}.npy"), expected, atol=1e-6)

"""Fetches, exports or draws the files that the programs read: python make_files.py FOLDER"""

import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from huggingface_hub import hf_hub_download
from optimum.exporters.onnx import main_export, onnx_export_from_model
from PIL import Image, ImageDraw, ImageFont
from skimage import data
from transformers import LlamaConfig, LlamaForCausalLM
from ultralytics import YOLO

ROOT = Path(__file__).parents[3]
TOKENIZER = [
    *["config.json", "special_tokens_map.json", "tokenizer.json", "tokenizer_config.json"],
    "vocab.txt",
]
PARAGRAPH = "Small streams run down the hill after rain,\nand meet in the valley by the old mill."


def fetch(repository, name, path):
    path.parent.mkdir(exist_ok=True)
    shutil.copyfile(hf_hub_download(repository, name), path)


def make_minilm(folder):
    """Some packages want the tokenizer beside the model, and some above it."""
    for name in "onnx/model.onnx", *TOKENIZER:
        fetch("Xenova/all-MiniLM-L6-v2", name, folder / name)
    for name in TOKENIZER:
        shutil.copy(folder / name, folder / "onnx")


def make_ranker(folder):
    main_export(
        "cross-encoder/ms-marco-MiniLM-L6-v2", folder, "text-classification", do_validation=False
    )


def make_flashrank(folder):
    """Another ranker, under the name of its default one."""
    model = folder / "ms-marco-TinyBERT-L-2-v2"
    shutil.copytree(folder.parent / "ranker", model)
    (model / "model.onnx").rename(model / "flashrank-TinyBERT-L-2-v2.onnx")


def make_whisper(folder):
    task = "automatic-speech-recognition-with-past"
    main_export("openai/whisper-tiny", folder, task, do_validation=False)


def make_llama(folder):
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "vocab_size": 99}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = LlamaConfig(**sizes, **heads, initializer_range=0.2, pad_token_id=0)
    model = LlamaForCausalLM(config).eval()
    onnx_export_from_model(model, folder, task="text-generation-with-past", do_validation=False)


def make_piper(folder):
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium"
    for suffix in ".onnx", ".onnx.json":
        fetch("rhasspy/piper-voices", voice + suffix, folder / f"voice{suffix}")


def make_kokoro(folder):
    fetch("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx", folder / "model.onnx")
    style = np.random.default_rng(0).normal(0, 0.1, (1, 1, 256)).astype(np.float32)
    np.savez(folder / "voices.npz", seeded=style.repeat(510, axis=0))


def make_yolo(folder):
    """Seeded weights, with the norms' statistics of one picture, so that scores differ."""
    detector = YOLO("yolo11n.yaml")
    for module in detector.model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
            torch.nn.init.constant_(module.weight, 0.3)
    with torch.no_grad():
        detector.model.train()(
            torch.from_numpy(data.astronaut() / np.float32(255)).permute(2, 0, 1)[None]
        )

    detector.save(folder / "detector.pt")
    YOLO(folder / "detector.pt").export(format="onnx", imgsz=320, simplify=False)


def make_matte(folder):
    """A seeded network with the input and the first output of U²-Net."""
    nn = torch.nn
    down = [nn.Conv2d(3, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
    up = [nn.Conv2d(8, 8, 3, padding=2, dilation=2), nn.Upsample(scale_factor=2, mode="bilinear")]
    network = nn.Sequential(*down, *up, nn.Conv2d(8, 1, 3, padding=1), nn.Sigmoid())
    torch.onnx.export(network, torch.zeros(1, 3, 320, 320), folder / "model.onnx", dynamo=False)


def draw(path, size, texts):
    picture = Image.new("RGB", size, "white")
    for place, height, words in texts:
        ImageDraw.Draw(picture).text(place, words, "black", ImageFont.load_default(height))
    picture.save(path)


def make_media(folder):
    paragraphs = [((60, top), 26, PARAGRAPH) for top in (160, 280)]
    draw(folder / "page.png", (700, 900), [((60, 60), 44, "On running water"), *paragraphs])
    draw(folder / "word.png", (160, 60), [((12, 8), 38, "k7wp3")])
    Image.fromarray(data.astronaut()).save(folder / "astronaut.png")
    shutil.copy(ROOT / "models/vad/clip.wav", folder)

    time = np.arange(8000) / 16000
    notes = [
        sum(np.sin(2 * np.pi * n * hz * time) / n for n in (1, 2, 3)) for hz in (220, 277, 330)
    ]
    soundfile.write(folder / "tune.wav", 0.3 * np.concatenate(notes), 16000)


def main(files):
    files.mkdir(parents=True, exist_ok=True)
    make_media(files)

    makers = [make_minilm, make_ranker, make_flashrank, make_whisper, make_llama]
    for make in [*makers, make_piper, make_kokoro, make_yolo, make_matte]:
        folder = files / make.__name__.removeprefix("make_")
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            torch.manual_seed(0)
            make(folder)
            (folder / "done").touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())

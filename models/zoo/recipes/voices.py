"""Speech synthesizers, as their publishers exported them."""

import json
import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from models.zoo.catalog import Entry
from models.zoo.reference import Arrays
from models.zoo.samples import SENTENCES
from models.zoo.voice import phonemes, voice_inputs

STYLE_SIZE = 256
STYLE_SPREAD = 0.1


def download_piper(entry: Entry, path: Path, file: str) -> list[Arrays]:
    """The data sets are a sentence of 15 words and one of 5."""
    shutil.copyfile(hf_hub_download(entry.source, file), path)
    return [voice_inputs(text) for text in SENTENCES[:2]]


def download_kokoro(entry: Entry, path: Path, file: str, seed: int) -> list[Arrays]:
    """Two short sentences, with a seeded style vector in place of one of the voices."""
    shutil.copyfile(hf_hub_download(entry.source, file), path)
    tokenizer = json.loads(Path(hf_hub_download(entry.source, "tokenizer.json")).read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    style = np.random.default_rng(seed).normal(0, STYLE_SPREAD, (1, STYLE_SIZE)).astype(np.float32)

    return [
        {
            "input_ids": np.array([[vocabulary[symbol] for symbol in ["$", *phonemes(text), "$"]]]),
            "style": style,
            "speed": np.ones(1, np.float32),
        }
        for text in (SENTENCES[1], "Hello.")
    ]

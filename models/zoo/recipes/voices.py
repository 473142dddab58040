"""Speech synthesizers, as their publishers exported them."""

import shutil
from pathlib import Path

from huggingface_hub import hf_hub_download

from models.zoo.catalog import Entry
from models.zoo.reference import Arrays
from models.zoo.samples import SENTENCES
from models.zoo.voice import voice_inputs


def piper(entry: Entry, path: Path, file: str) -> list[Arrays]:
    """The data sets are a sentence of 15 words and one of 5."""
    shutil.copyfile(hf_hub_download(entry.source, file), path)
    return [voice_inputs(text) for text in SENTENCES[:2]]

"""Text encoders, and T5."""

import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from models.zoo.catalog import Entry
from models.zoo.export import export, pick
from models.zoo.reference import Arrays
from models.zoo.samples import PASSAGE, SENTENCES

TOKEN_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
TOKEN_AXES = {0: "batch", 1: "sequence"}
LENGTHS = (16, 128)


def download(
    entry: Entry, path: Path, file: str, lengths: tuple[int, ...] = LENGTHS
) -> list[Arrays]:
    """A BERT-like encoder that its publisher exported, unchanged."""
    shutil.copyfile(hf_hub_download(entry.source, file), path)
    return _tokenize(entry.source, lengths)


def encoder(entry: Entry, path: Path) -> list[Arrays]:
    model = AutoModel.from_pretrained(entry.source)
    data_sets = _tokenize(entry.source, LENGTHS)

    axes = dict.fromkeys(TOKEN_INPUTS, TOKEN_AXES)
    export(entry, path, model, pick("last_hidden_state"), data_sets, axes)
    return data_sets


def translator(entry: Entry, path: Path) -> list[Arrays]:
    """T5's encoder and decoder in one graph, which scores a given translation."""
    model = AutoModelForSeq2SeqLM.from_pretrained(entry.source, use_cache=False)
    tokenizer = AutoTokenizer.from_pretrained(entry.source)

    def pair(english: list[str], german: list[str]) -> Arrays:
        prompts = [f"translate English to German: {text}" for text in english]
        source = tokenizer(prompts, padding=True, return_tensors="np")
        target = tokenizer(german, padding=True, return_tensors="pt").input_ids
        return {
            "input_ids": source.input_ids,
            "attention_mask": source.attention_mask,
            "decoder_input_ids": model.prepare_decoder_input_ids_from_labels(target).numpy(),
        }

    data_sets = [
        pair([PASSAGE], ["Ein kleiner Bach floss den Hügel hinab und mündete in den Fluss."]),
        pair(SENTENCES[1::2], ["Wo ist der nächste Bahnhof?", "Morgen wird Regen erwartet."]),
    ]
    axes = {
        "input_ids": TOKEN_AXES,
        "attention_mask": TOKEN_AXES,
        "decoder_input_ids": {0: "batch", 1: "target"},
    }
    export(entry, path, model, pick("logits"), data_sets, axes)
    return data_sets


def _tokenize(repository: str, lengths: tuple[int, ...]) -> list[Arrays]:
    """A passage cut to each length, and then a padded batch of sentences."""
    tokenizer = AutoTokenizer.from_pretrained(repository)
    batches = [
        tokenizer([PASSAGE], truncation=True, max_length=length, return_token_type_ids=True)
        for length in lengths
    ]
    batches.append(tokenizer(SENTENCES, padding=True, return_token_type_ids=True))
    return [{name: np.array(batch[name], np.int64) for name in TOKEN_INPUTS} for batch in batches]

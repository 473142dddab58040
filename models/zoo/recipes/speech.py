"""Speech recognizers, which listen to the zoo's Piper voice."""

from pathlib import Path
from typing import Any

import numpy as np
from transformers import (
    AutoFeatureExtractor,
    AutoModelForCTC,
    AutoModelForSpeechSeq2Seq,
    AutoTokenizer,
)

from models.zoo.catalog import Entry, prepared_case
from models.zoo.export import Tensors, export, pick
from models.zoo.reference import Arrays
from models.zoo.samples import SENTENCES
from models.zoo.voice import RECOGNIZER_RATE, speak

# What each data set of Whisper's encoder hears, and its decoder reads.
WHISPER_TEXTS = [SENTENCES[:1], SENTENCES[1:3]]


def whisper_encoder(entry: Entry, path: Path) -> list[Arrays]:
    """Every clip is padded to 30 s, so the two sizes are one clip and two."""
    model = AutoModelForSpeechSeq2Seq.from_pretrained(entry.source).get_encoder()
    data_sets = [_listen(entry, texts, "input_features") for texts in WHISPER_TEXTS]

    axes = {"input_features": {0: "batch"}}
    export(entry, path, model, pick("last_hidden_state"), data_sets, axes)
    return data_sets


def whisper_decoder(entry: Entry, path: Path, encoder: str) -> list[Arrays]:
    model = AutoModelForSpeechSeq2Seq.from_pretrained(entry.source)
    tokenizer = AutoTokenizer.from_pretrained(entry.source, language="en", task="transcribe")
    heard = prepared_case(encoder)

    data_sets = [
        {
            "input_ids": np.array(tokenizer(texts, padding=True).input_ids, np.int64),
            "encoder_hidden_states": heard.outputs(number)["last_hidden_state"],
        }
        for number, texts in enumerate(WHISPER_TEXTS)
    ]
    axes = {"input_ids": {0: "batch", 1: "sequence"}, "encoder_hidden_states": {0: "batch"}}
    export(entry, path, model, _decode, data_sets, axes)
    return data_sets


def wav2vec2(entry: Entry, path: Path) -> list[Arrays]:
    """The data sets are a long sentence and a short one."""
    model = AutoModelForCTC.from_pretrained(entry.source)
    data_sets = [_listen(entry, [text], "input_values") for text in SENTENCES[:2]]

    export(entry, path, model, pick("logits"), data_sets, {"input_values": {1: "samples"}})
    return data_sets


def _listen(entry: Entry, texts: list[str], name: str) -> Arrays:
    extractor = AutoFeatureExtractor.from_pretrained(entry.source)
    clips = [speak(text) for text in texts]
    return {name: extractor(clips, sampling_rate=RECOGNIZER_RATE, return_tensors="np")[name]}


def _decode(model: Any, inputs: Tensors) -> Tensors:
    states = model.get_decoder()(**inputs, use_cache=False).last_hidden_state
    return {"logits": model.get_output_embeddings()(states)}

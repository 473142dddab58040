"""Turns text into a Piper voice's inputs, and its output into sound that recognizers can take."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice
from scipy.signal import resample_poly

from models.zoo.catalog import find_entry, prepared_case
from models.zoo.reference import Array, Arrays, Reference

RECOGNIZER_RATE = 16000

# The noise of the sound, the length of the phonemes, and the noise of their lengths.
NOISELESS_SCALES = np.array([0, 1, 0], np.float32)


def voice_config() -> PiperConfig:
    entry = find_entry("piper")
    path = hf_hub_download(entry.source, entry.options["file"] + ".json")
    return PiperConfig.from_dict(json.loads(Path(path).read_bytes()))


def phonemes(text: str) -> list[str]:
    return [phoneme for sentence in _front_end().phonemize(text) for phoneme in sentence]


def voice_inputs(text: str) -> Arrays:
    ids = _front_end().phonemes_to_ids(phonemes(text))
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": NOISELESS_SCALES,
    }


def to_recognizer_rate(samples: Array, rate: int) -> Array:
    return resample_poly(samples, RECOGNIZER_RATE, rate).astype(np.float32)


def speak(text: str) -> Array:
    """The text as the reference reads it aloud, at the recognizers' rate."""
    sound = Reference(prepared_case("piper").model).run(voice_inputs(text))["output"]
    return to_recognizer_rate(sound.ravel(), voice_config().sample_rate)


def _front_end() -> PiperVoice:
    return PiperVoice(session=None, config=voice_config())

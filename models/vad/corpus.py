"""Synthesizes and caches the clean utterances for training, validation and testing."""

import hashlib
import io
import json
import subprocess
import wave
from pathlib import Path

import numpy as np
import onnxruntime
from frames import SAMPLE_RATE, Signal
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice
from scipy.signal import resample_poly

CACHE = Path.home() / ".cache" / "runnel" / "vad"
SEED = 1

SENTENCES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
TRAINING_SENTENCES = SENTENCES[:60]
UNSEEN_SENTENCES = SENTENCES[60:]

TRAINING_VOICES = ["espeak-ng", "en_US-ljspeech-medium", "en_US-john-medium"]
HELD_OUT_VOICE = "en_GB-cori-high"

ESPEAK_READINGS = 4
ESPEAK_ACCENTS = ["en-gb", "en-us", "en-gb-scotland", "en-gb-x-rp", "en-029", "de", "es", "it"]
ESPEAK_VARIANTS = [
    *(f"m{number}" for number in range(1, 8)),
    *(f"f{number}" for number in range(1, 6)),
    *("klatt", "klatt2", "klatt3", "Andy", "Annie", "linda", "steph", "grandma", "grandpa"),
]


def speak_with_espeak(text: str, voice: str, words_per_minute: int, pitch: int) -> Signal:
    """Returns one espeak-ng utterance at the detector's sample rate."""
    command = ["espeak-ng", "--stdout", "-v", voice, "-s", str(words_per_minute), "-p", str(pitch)]
    output = subprocess.run([*command, text], check=True, capture_output=True).stdout

    with wave.open(io.BytesIO(output)) as reader:
        rate = reader.getframerate()
        samples = np.frombuffer(reader.readframes(len(output)), dtype="<i2")

    return resample_poly(samples / 32768, SAMPLE_RATE, rate).astype(np.float32)


def read_with_espeak(sentences: list[str]) -> list[Signal]:
    """Reads each sentence several times, with a random voice, speed and pitch."""
    rng = np.random.default_rng(SEED)
    return [
        speak_with_espeak(
            sentence,
            voice=f"{rng.choice(ESPEAK_ACCENTS)}+{rng.choice(ESPEAK_VARIANTS)}",
            words_per_minute=int(rng.integers(130, 210)),
            pitch=int(rng.integers(20, 80)),
        )
        for sentence in sentences * ESPEAK_READINGS
    ]


def load_piper(name: str) -> PiperVoice:
    """Downloads a Piper voice and loads it seeded, on one thread."""
    locale, speaker, quality = name.split("-")
    stem = f"{locale[:2]}/{locale}/{speaker}/{quality}/{name}"
    model, config = (
        hf_hub_download("rhasspy/piper-voices", stem + suffix, cache_dir=CACHE / "voices")
        for suffix in (".onnx", ".onnx.json")
    )

    # Piper draws its randomness inside the graph.
    onnxruntime.set_seed(SEED)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options),
        config=PiperConfig.from_dict(json.loads(Path(config).read_bytes())),
    )


def read_with_piper(name: str, sentences: list[str]) -> list[Signal]:
    """Reads each sentence once with a Piper voice."""
    voice = load_piper(name)
    return [
        resample_poly(chunk.audio_float_array, SAMPLE_RATE, chunk.sample_rate).astype(np.float32)
        for sentence in sentences
        for chunk in voice.synthesize(sentence)
    ]


def utterances(voice: str, sentences: list[str]) -> list[Signal]:
    """Returns the sentences as read by "espeak-ng" or a Piper voice, synthesizing them once."""
    digest = hashlib.sha256("\n".join(sentences).encode()).hexdigest()[:8]
    path = CACHE / f"{voice}-{digest}.npz"

    if not path.exists():
        if voice == "espeak-ng":
            signals = read_with_espeak(sentences)
        else:
            signals = read_with_piper(voice, sentences)

        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, *signals)
        partial.replace(path)

    with np.load(path) as archive:
        return list(archive.values())

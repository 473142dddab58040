"""The bundled voice detector and its clip, and what ONNX Runtime makes of them."""

import wave
from pathlib import Path

import numpy as np
import onnx
from oracle import reference_session

FOLDER = Path(__file__).parents[2] / "models/vad"
MODEL = FOLDER / "vad.onnx"
CLIP = FOLDER / "clip.wav"


def clip_pcm():
    with wave.open(str(CLIP)) as sound:
        return np.frombuffer(sound.readframes(sound.getnframes()), "<i2")


def clip_samples():
    return clip_pcm() / np.float32(32768)


def reference_speech(samples):
    return reference_session(onnx.load(MODEL)).run(None, {"audio": samples[None]})[0]
